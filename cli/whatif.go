package cli

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/cli/internal/api"
)

type whatifCommand struct {
	Places []string `arg:"" name:"place" predictor:"node" help:"NODE:PORT for one cable, or NODE for all that it has. They fail together."`
	atFlag
	focusFlags
}

type whatifReport api.WhatIfResult

func (w whatifCommand) Run(c *call) error {
	request := api.WhatIfRequest{Places: w.Places, At: w.At.point(), Focus: api.Focus(w.focusFlags)}
	r, err := api.WhatIf.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	r.Time = r.Time.Local()
	return c.print(whatifReport(r))
}

func (r whatifReport) rows() []row {
	losing := counted(len(r.Cables), "cable", "cables")
	if len(r.Cables) <= 3 {
		losing = api.Some(r.Cables)
	}
	return slices.Concat(
		[]row{{"as of", asOf(r.AsOf)}, {"losing", losing}, {"hosts cut off", r.Hosts.List}},
		impactRows(r.Impact, "", lftEntries(r.Impact.Entries)),
		[]row{{"busiest link", fmt.Sprintf("%s before, %s after", pairs(r.LoadBefore), count(r.LoadAfter))}},
		listed("notes", r.Notes),
	)
}
