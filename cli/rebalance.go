package cli

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/router/whatif"
)

type rebalanceCommand struct {
	Apply bool `help:"Write the new routes, if they are better. This moves healthy traffic."`
}

type rebalanceReport struct {
	whatif.Preview
	Kept    bool `json:"kept"` // the routes in place stay, since fresh ones differ and are no better
	Applied bool `json:"applied"`
}

func (r rebalanceCommand) Run(c *call) error {
	open := c.read
	if r.Apply {
		open = func() (*source, error) { return c.connect(embedded.Operator) }
	}
	source, err := open()
	if err != nil {
		return err
	}
	defer source.close()
	state, err := source.state(projector.When{})
	if err != nil {
		return err
	}
	request := events.Rebalance{User: operator()}
	preview, err := whatif.PreviewOf(state, &request)
	if err != nil {
		return fault{err}
	}
	kept := state.Routing.Renewed < state.Marks.Latest(projector.Rebalance)
	if r.Apply && !kept {
		status, err := rebalanceRequest.Ask(c.ctx, source.conn, source.Log.Fabric(), request)
		if err != nil {
			return err
		}
		if err := requireConverged(status); err != nil {
			return err
		}
	}
	return c.print(rebalanceReport{Preview: preview, Kept: kept, Applied: r.Apply && !kept})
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
