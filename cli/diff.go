package cli

import (
	"fmt"

	"github.com/fabricctl/fabricctl/cli/internal/api"
)

type diffCommand struct {
	From moment `arg:"" help:"A sequence number, a time such as 03:12, or an age such as 2h."`
	To   moment `arg:"" optional:"" help:"Another. The default is now."`
	Full bool   `help:"List every change and every switch, not just the first few."`
}

type diffReport struct {
	api.DiffResult
	full bool
}

func (d diffCommand) Run(c *call) error {
	r, err := api.Diff.Call(c.ctx, c.client, api.DiffRequest{From: d.From.point(), To: d.To.point()})
	if err != nil {
		return err
	}
	r.From.Time, r.To.Time = r.From.Time.Local(), r.To.Time.Local()
	return c.show(diffReport{r, d.Full})
}

func (r diffReport) write(s *sheet) {
	var major, minor, lfts []string
	for _, change := range r.Changes {
		if change.Minor {
			minor = append(minor, change.String())
		} else {
			major = append(major, change.String())
		}
	}
	for _, rewrite := range r.Switches {
		lfts = append(lfts, rewrite.Name+": "+count(rewrite.Entries))
	}
	if len(r.Changes) == 0 {
		major = []string{"the same nodes, cables and LIDs"}
	}
	s.rows(row{"from", asOf(r.From)}, row{"to", asOf(r.To)})
	s.rows(listed("fabric", r.first(40, major))...)
	s.rows(listed("with that", r.first(5, minor))...)
	s.rows(row{"pairs", fmt.Sprintf("%s moved, %s lost their path", count(r.Moved), count(r.Lost))})
	switches := counted(len(r.Switches), "switch", "switches")
	s.rows(row{"routes", counted(r.Entries, "entry", "entries") + " in " + switches})
	s.rows(listed("", r.first(10, lfts))...)
}

func (r diffReport) first(most int, lines []string) []string {
	if r.full || len(lines) <= most {
		return lines
	}
	return append(lines[:most], fmt.Sprintf("and %s more, which --full lists", count(len(lines)-most)))
}
