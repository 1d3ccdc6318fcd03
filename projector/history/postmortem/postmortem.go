// Package postmortem writes incidents as one HTML file, which has no script and fetches nothing.
package postmortem

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Subject is what was asked about.
type Subject struct {
	Fabric       events.Fabric
	Filter       history.Filter
	Hosts, Peers string // as they were typed
	Job          events.Name
	Zone         *time.Location
	Incomplete   string // where the history ends, if the log is damaged
	FindGrid     drawing.GridFinder
}

// mostDrawn keeps the file for a busy period small. Every incident is listed all the same.
const mostDrawn = 8

//go:embed page.html
var pageText string

var page = template.Must(template.New("").Funcs(template.FuncMap{
	"count": func(n int) string { return humanize.Comma(int64(n)) },
	"style": func() template.CSS { return template.CSS(drawing.Style) },
	"add":   func(a, b int) int { return a + b },
	"time":  func(t time.Time) string { return t.Format(history.TimeLayout) },
	"after": func(began, t time.Time) string { return history.Span(t.Sub(began)) },
}).Parse(pageText))

type document struct {
	Subject
	Incidents []history.Incident
	Chapters  []chapter
	Drawn     map[events.Seq]bool
}

// A chapter tells one incident.
type chapter struct {
	history.Incident
	Drawing drawing.Drawing
	Routes  []route
	Load    loadChart
}

// A route is one pair's path before and after.
type route struct {
	history.Pair
	Old, New way
}

// A way is a path on either kind of fabric.
type way struct {
	Exits []string // each switch with the port by which packets left it
	Broke string
	stops []drawing.Stop
}

// Write lists incidents, which are oldest first, and tells the worst in full.
func Write(w io.Writer, log history.Log, subject Subject, incidents []history.Incident) error {
	mostAffected := func(a, b history.Incident) int { return cmp.Compare(b.Affected, a.Affected) }
	byID := func(a, b history.Incident) int { return cmp.Compare(a.ID, b.ID) }
	worst := slices.SortedStableFunc(slices.Values(incidents), mostAffected)
	worst = worst[:min(len(worst), mostDrawn)]
	slices.SortFunc(worst, byID)
	d := document{Subject: subject, Incidents: incidents, Drawn: map[events.Seq]bool{}}
	for _, oneFabric := range history.ByFabric(worst) {
		for record, err := range history.Replay(log, oneFabric) {
			if err != nil {
				return err
			}
			at := slices.IndexFunc(worst, func(i history.Incident) bool { return i.ID == record.ID })
			c := chapter{Incident: worst[at].In(subject.Zone)}
			if !record.Ethernet {
				c.tellInfiniBand(record, subject.FindGrid)
			} else if err := c.tellEthernet(log, record, subject.Job); err != nil {
				return err
			}
			d.Chapters, d.Drawn[record.ID] = append(d.Chapters, c), true
		}
	}
	slices.SortFunc(d.Chapters, func(a, b chapter) int { return byID(a.Incident, b.Incident) })
	return page.Execute(w, d)
}

func (c *chapter) tellInfiniBand(record *history.Record, findGrid drawing.GridFinder) {
	before, after := record.Frames[0], record.Frames[len(record.Frames)-1]
	for _, pair := range c.Examples {
		c.Routes = append(c.Routes, route{pair, wayOf(before.Trace(pair)), wayOf(after.Trace(pair))})
	}
	c.Drawing = draw(before, after, c.Changes, c.Routes, findGrid)
	c.Load = chartLoad(before.Loads(), after.Loads(), events.PortID.Compare, func(id events.PortID) (from, to string) {
		return after.Topology.PortName(id), after.Topology.PortName(after.Topology.Port(id).Peer)
	})
}

func wayOf(path history.Path) way {
	w := way{stops: drawing.StopsOf(path)}
	for _, hop := range path.Hops {
		w.Exits = append(w.Exits, fmt.Sprintf("%s:%d", hop.Name, hop.Out))
	}
	if !path.Arrives {
		w.Broke = path.Broke
	}
	return w
}
