package cli

import (
	"fmt"
	"strconv"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
)

type whyCommand struct {
	Subject string `arg:"" name:"event-or-switch" predictor:"node" help:"An event's sequence number, or a switch."`
	To      string `arg:"" optional:"" name:"destination" predictor:"node" help:"With a switch: the node or LID whose entry is meant."`
	atFlag
}

type chains []api.Chain

func (w whyCommand) Run(c *call) error {
	request := api.WhyRequest{Switch: w.Subject, Destination: w.To, At: w.At.point()}
	if w.To == "" {
		seq, err := strconv.ParseUint(w.Subject, 10, 64)
		if err != nil || seq == 0 || w.At != (moment{}) {
			const usage = "give an event's number alone, or a switch and a destination: `fabricctl why %s HOST`"
			return fmt.Errorf(usage, quoted(w.Subject))
		}
		request = api.WhyRequest{Event: events.Seq(seq)}
	}
	found, err := api.Why.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	for _, chain := range found {
		for n, step := range chain.Steps {
			chain.Steps[n].Time = step.Time.Local()
		}
	}
	return c.show(chains(found))
}

func (found chains) write(s *sheet) {
	for n, one := range found {
		if n > 0 {
			s.line()
		}
		if one.Entry != "" {
			s.line(one.Entry)
		}
		if len(one.Steps) == 0 {
			s.line("That entry was never written.")
		} else {
			writeSteps(s, one.Steps)
		}
	}
}
