package cli

import (
	"fmt"

	"github.com/fabricctl/fabricctl/cli/internal/api"
)

type rebalanceCommand struct {
	Apply bool `help:"Write the new routes, if they are better. This moves healthy traffic."`
}

type rebalanceReport api.RebalanceResult

func (r rebalanceCommand) Run(c *call) error {
	var result api.RebalanceResult
	var err error
	if r.Apply {
		result, err = api.Rebalance.Call(c.ctx, c.client, api.UserRequest{User: operator()})
	} else {
		result, err = api.PreviewRebalance.Call(c.ctx, c.client, api.AtRequest{})
	}
	if err != nil {
		return err
	}
	return c.print(rebalanceReport(result))
}

func (r rebalanceReport) rows() []row {
	outcome := "this is a preview; --apply writes it"
	switch {
	case r.Kept:
		outcome = "nothing is written, with --apply or without"
	case r.Applied:
		outcome = "applied"
	case r.Entries == 0:
		outcome = "this is a preview; --apply would change no route"
	}
	return append([]row{
		{"busiest link", fmt.Sprintf("%s pairs of hosts before, %s after", count(r.LoadBefore), count(r.LoadAfter))},
		{"change", counted(r.Entries, "entry", "entries") + " in " + counted(r.Waves, "wave", "waves")},
	}, append(listed("notes", r.Notes), row{"outcome", outcome})...)
}
