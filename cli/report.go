package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/fabricctl/fabricctl/projector/history/postmortem"
)

type reportCommand struct {
	incidentFlags
	Out string `short:"o" placeholder:"FILE" predictor:"file" help:"The file to write (default: incident-ID.html, or incidents.html)."`
}

type writtenReport struct {
	File      string `json:"file"`
	Incidents int    `json:"incidents"`
}

func (r reportCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		incidents, _, err := r.find(s)
		if err != nil {
			return err
		}
		filter, _ := r.filter() // find has checked it
		subject := postmortem.Subject{Fabric: s.Log.Fabric(), Filter: filter, Hosts: r.Hosts, Peers: r.Peers, Zone: time.Local}
		subject.Incomplete = c.salvage.limit()
		written := writtenReport{cmp.Or(r.Out, "incidents.html"), len(incidents)}
		if r.Out == "" && r.ID != 0 && len(incidents) > 0 {
			written.File = fmt.Sprintf("incident-%d.html", incidents[0].ID)
		}
		if err := writeFile(written.File, func(w io.Writer) error { return postmortem.Write(w, s, subject, incidents) }); err != nil {
			return err
		}
		return c.print(written)
	})
}

func (r writtenReport) rows() []row {
	return []row{{"wrote", r.File + ", about " + counted(r.Incidents, "incident", "incidents")}}
}
