package cli

import (
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

type watchCommand struct {
	After *events.Seq `placeholder:"SEQ" help:"Begin behind this event; 0 gives all. The default is now, or 0 if no server is running."`
	State bool        `help:"Begin with a line that has the whole LFTs."`
	streamFlags
}

func (w watchCommand) Run(c *call) error {
	source, nodes, err := w.open(c)
	if err != nil {
		return err
	}
	defer source.Close()
	watch := history.Watch{Nodes: nodes.GUIDs, Devices: nodes.Devices}
	watch.State, err = w.start(c, source)
	if err != nil {
		return err
	}
	if w.State {
		if err := printRoutes(c, watch.Whole()); err != nil {
			return err
		}
	}
	wanted := client.Range{After: watch.State.Seq, Until: w.Until.When, Follow: true}
	return c.client.Each(c.ctx, source, wanted, func(event events.Event) error {
		change := watch.Apply(event)
		if change.Empty() || !w.admits(event) {
			return nil
		}
		return printRoutes(c, change)
	})
}

func (w watchCommand) start(c *call, source *client.Source) (*projector.State, error) {
	if w.After == nil && w.periodFlags == (periodFlags{}) && (source.Running || w.State) {
		return source.State(c.ctx, projector.When{})
	}
	after, err := source.Before(c.ctx, w.Since.When)
	if w.After != nil {
		after = max(after, *w.After)
	}
	if err != nil || after == 0 {
		return projector.NewState(), err
	}
	return source.State(c.ctx, projector.When{Seq: after})
}

func printRoutes(c *call, change history.RouteChange) error {
	change.Time = change.Time.Local()
	return printLine(c.out, change)
}
