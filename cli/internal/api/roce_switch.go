package api

import (
	"context"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// RoCESwitch gives a switch's bridge its own last report, so that it need not read the log.
var RoCESwitch = query("roce.switch", roceSwitch)

// SwitchRequest names an Ethernet switch.
type SwitchRequest struct {
	Name events.Name `json:"name"`
}

func roceSwitch(ctx context.Context, s *Service, r SwitchRequest) (logged events.EthernetSwitch, err error) {
	logged.Links = []events.Link{}
	err = s.Projection.Read(ctx, projector.When{}, func(state *projector.State) {
		if sw := state.Ethernet.Switches[r.Name]; sw != nil && sw.Bridged {
			logged = sw.EthernetSwitch
		}
	})
	return logged, err
}
