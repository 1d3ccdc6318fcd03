// Package postmortem writes incidents as one HTML file, which has no script and fetches nothing.
package postmortem

import (
	"cmp"
	_ "embed"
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
type route struct{ Old, New history.Path }

// Write lists incidents, which are oldest first, and tells the worst of those on InfiniBand in full.
func Write(w io.Writer, log history.Log, subject Subject, incidents []history.Incident) error {
	mostAffected := func(a, b history.Incident) int { return cmp.Compare(b.Affected, a.Affected) }
	worst := slices.SortedStableFunc(slices.Values(history.OnInfiniBand(incidents)), mostAffected)
	worst = worst[:min(len(worst), mostDrawn)]
	slices.SortFunc(worst, func(a, b history.Incident) int { return cmp.Compare(a.ID, b.ID) })
	d := document{Subject: subject, Incidents: incidents, Drawn: map[events.Seq]bool{}}
	for record, err := range history.Replay(log, worst) {
		if err != nil {
			return err
		}
		at := slices.IndexFunc(worst, func(i history.Incident) bool { return i.ID == record.ID })
		d.Chapters, d.Drawn[record.ID] = append(d.Chapters, subject.tell(record, worst[at].In(subject.Zone))), true
	}
	return page.Execute(w, d)
}

func (s Subject) tell(record *history.Record, incident history.Incident) chapter {
	c := chapter{Incident: incident}
	before, after := record.Frames[0], record.Frames[len(record.Frames)-1]
	for _, pair := range c.Examples {
		c.Routes = append(c.Routes, route{before.Trace(pair), after.Trace(pair)})
	}
	c.Drawing, c.Load = draw(before, after, c.Changes, c.Routes, s.FindGrid), chartLoad(before, after)
	return c
}
