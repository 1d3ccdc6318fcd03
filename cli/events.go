package cli

import "github.com/fabricctl/fabricctl/events"

type eventsCommand struct {
	Follow bool       `short:"f" help:"Wait for more."`
	After  events.Seq `placeholder:"SEQ" help:"Begin behind this event."`
}

func (e eventsCommand) Run(c *call) error {
	source, err := c.read()
	if err != nil {
		return err
	}
	defer source.close()
	log := source.History(c.ctx, e.After)
	if e.Follow {
		log = source.follow(e.After)
	}
	for event, err := range log {
		if err == nil {
			err = printLine(c.out, event)
		}
		if err != nil {
			return c.untilStopped(err)
		}
	}
	return nil
}
