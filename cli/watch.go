package cli

import (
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
	if err := w.checkKinds(); err != nil {
		return err
	}
	return c.reading(func(s *source) (err error) {
		var watch history.Watch
		watch.Nodes, watch.Devices, err = s.nodes(w.Node)
		if err != nil {
			return err
		}
		watch.State, err = w.start(s)
		if err != nil {
			return err
		}
		if w.State {
			if err := c.printRoutes(watch.Whole()); err != nil {
				return err
			}
		}
		return w.each(s, watch.State.Seq, true, func(event events.Event) error {
			if change := watch.Apply(event); !change.Empty() && w.admits(event) {
				return c.printRoutes(change)
			}
			return nil
		})
	})
}

func (w watchCommand) start(s *source) (*projector.State, error) {
	if w.After == nil && w.periodFlags == (periodFlags{}) && (s.running || w.State) {
		return s.state(projector.When{})
	}
	after, err := w.before(s)
	if err != nil {
		return nil, err
	}
	if w.After != nil {
		after = max(after, *w.After)
	}
	return s.State(after)
}

func (c *call) printRoutes(change history.RouteChange) error {
	change.Time = change.Time.Local()
	return printLine(c.out, change)
}
