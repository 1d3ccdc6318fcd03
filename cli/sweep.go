package cli

import (
	"cmp"

	"github.com/fabricctl/fabricctl/cli/internal/api"
)

type sweepCommand struct{}

func (sweepCommand) Run(c *call) error {
	r, err := api.Sweep.Call(c.ctx, c.client, api.UserRequest{User: operator()})
	if err != nil {
		return err
	}
	return cmp.Or(c.print(sweepReport(r)), api.RequireConverged(r.Status))
}

type sweepReport api.SweepResult

func (r sweepReport) rows() []row {
	found := "nothing that the log did not have"
	if r.Changed {
		found = "changes, which `fabricctl incidents` lists"
	}
	read := counted(r.Switches, "switch", "switches") + " and " + counted(r.Hosts, "host", "hosts")
	return []row{{"read", read}, {"found", found}}
}
