package cli

import (
	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
)

type handoverCommand struct {
	To    events.GUID `arg:"" optional:"" help:"The GUID of the standby's port. The default is the standby of highest rank."`
	Force bool        `help:"Hand over even if drains or quarantines stay behind in this log."`
}

func (h handoverCommand) Run(c *call) error {
	r, err := api.Handover.Call(c.ctx, c.client, events.Handover{To: h.To, Force: h.Force, User: operator()})
	if err != nil {
		return err
	}
	return c.print(handoverReport(r))
}

type handoverReport api.HandoverResult

func (r handoverReport) rows() []row {
	return []row{{"handed over", "to the manager at port " + r.Master.String()}}
}
