package cli

import (
	"cmp"
	"fmt"

	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// flows traces the flows between two Ethernet hosts. The error says why there are none.
func (p pathCommand) flows(state *ethernet.State) ([]ethernet.Route, error) {
	from, badFrom := state.Address(p.From)
	to, badTo := state.Address(p.To)
	if err := cmp.Or(badFrom, badTo); err != nil {
		return nil, err
	}
	routes := state.Routes(from, to)
	if len(routes) == 0 {
		return nil, fmt.Errorf("no flow was registered between %s and %s, and on Ethernet each flow has its own path: `fabricctl roce flows` lists them", p.From, p.To)
	}
	return routes, nil
}

func writeRoute(s *sheet, route ethernet.Route) {
	from, to := hostsOf(route.Entry)
	s.line()
	s.line(fmt.Sprintf("%s to %s, flow %d of job %v, from UDP port %d", from, to, route.Flow, route.Job, route.Way.Port))
	for _, hop := range route.Way.Hops {
		s.line("", hop.Switch.String(), "in "+dash(hop.In.String()), "out "+dash(hop.Out.String()))
	}
	if route.Way.Broke != "" {
		s.line("  BROKEN: " + route.Way.Broke)
	}
	if route.Way.Unknown != "" {
		s.line("  unknown: " + route.Way.Unknown)
	}
}
