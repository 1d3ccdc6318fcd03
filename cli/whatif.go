package cli

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/whatif"
)

type whatifCommand struct {
	Places []string `arg:"" name:"place" predictor:"node" help:"NODE:PORT for one cable, or NODE for all that it has. They fail together."`
	atFlag
	focusFlags
}

type whatifReport struct {
	asOf
	Cables []string `json:"cables"`
	whatif.Preview
}

func (w whatifCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		state, err := s.fabricAt(w.At)
		if err != nil {
			return err
		}
		focus, err := w.focus(s)
		if err != nil {
			return err
		}
		r := whatifReport{asOf: asOfState(state), Cables: []string{}}
		known := state.LastKnown()
		var cables []fabric.Cable
		for _, place := range w.Places {
			more, err := known.Cables(place)
			if err != nil {
				return err
			}
			for _, cable := range more {
				if !slices.Contains(cables, cable) {
					cables, r.Cables = append(cables, cable), append(r.Cables, known.CableName(cable))
				}
			}
		}
		seen := known.Severing(cables)
		r.Preview, err = whatif.PreviewFor(focus, state, seen)
		if err != nil {
			return fault{err}
		}
		if r.Unknown > 0 {
			r.Notes = append(r.Notes, "the manager would lose sight of hosts that keep their paths: nobody would repair those")
		}
		if state.Config.Source == history.Imported {
			r.Notes = append(r.Notes, "another manager made these routes, so the repair is fabricctl's own routing from scratch")
		}
		return c.print(r)
	})
}

func (r whatifReport) rows() []row {
	losing := counted(len(r.Cables), "cable", "cables")
	if len(r.Cables) <= 3 {
		losing = some(r.Cables)
	}
	return slices.Concat(
		[]row{{"as of", r.asOf.String()}, {"losing", losing}},
		impactRows(r.Impact, "", tableEntries(r.Impact.Entries)),
		[]row{{"busiest link", fmt.Sprintf("%s before, %s after", pairs(r.LoadBefore), count(r.LoadAfter))}},
		listed("notes", r.Notes),
	)
}
