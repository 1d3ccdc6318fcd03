package cli

import (
	"fmt"

	"github.com/fabricctl/fabricctl/projector/history"
)

type diffCommand struct {
	From moment `arg:"" help:"A sequence number, a time such as 03:12, or an age such as 2h."`
	To   moment `arg:"" optional:"" help:"Another. The default is now."`
	Full bool   `help:"List every change and every switch, not just the first few."`
}

type diffReport struct {
	From     asOf              `json:"from"`
	To       asOf              `json:"to"`
	Changes  []history.Change  `json:"changes"`
	Switches []history.Rewrite `json:"switches"`
	Entries  int               `json:"entries"`
	Lost     int               `json:"pairs_lost"`
	Moved    int               `json:"pairs_moved"`
	full     bool
}

func (d diffCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		from, err := s.fabricAt(d.From)
		if err != nil {
			return err
		}
		to, err := s.fabricAt(d.To)
		if err != nil {
			return err
		}
		before, after := history.FrameOf(from), history.FrameOf(to)
		impact := history.Measure([]history.Frame{before, after}, nil)
		changes := append([]history.Change{}, history.CompareStates(from, to)...)
		return c.show(diffReport{asOfState(from), asOfState(to), changes, history.Rewrites(before, after), impact.Entries, impact.Lost, impact.Moved, d.Full})
	})
}

func (r diffReport) write(s *sheet) {
	var major, minor, tables []string
	for _, change := range r.Changes {
		if change.Minor {
			minor = append(minor, change.String())
		} else {
			major = append(major, change.String())
		}
	}
	for _, rewrite := range r.Switches {
		tables = append(tables, rewrite.Name+": "+count(rewrite.Entries))
	}
	if len(r.Changes) == 0 {
		major = []string{"the same nodes, cables and LIDs"}
	}
	s.rows(row{"from", r.From.String()}, row{"to", r.To.String()})
	s.rows(listed("fabric", r.first(40, major))...)
	s.rows(listed("with that", r.first(5, minor))...)
	s.rows(row{"pairs", fmt.Sprintf("%s moved, %s lost their path", count(r.Moved), count(r.Lost))})
	s.rows(row{"routes", counted(r.Entries, "entry", "entries") + " in " + counted(len(r.Switches), "switch", "switches")})
	s.rows(listed("", r.first(10, tables))...)
}

func (r diffReport) first(most int, lines []string) []string {
	if r.full || len(lines) <= most {
		return lines
	}
	return append(lines[:most], fmt.Sprintf("and %s more, which --full lists", count(len(lines)-most)))
}
