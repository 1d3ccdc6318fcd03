package router

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/policy"
)

// Status is the state's own, with the reason for its engine as that stands now. The log has the reason of the day
// on which the engine was chosen, and cables and settings change without a new choice.
func Status(s *projector.State) projector.Status {
	status := s.Status()
	if status.Engine == events.LASH && policy.GivesSLs(s.QoS.InForce, s) {
		status.QoS += "; LASH overrides its SLs"
	}
	if status.Engine == "" || s.Routing.Found || !s.Converged() {
		return status
	}
	g := fabric.NewGraph(s.Topology, s.DecidedLID)
	if len(g.Switches) == 0 {
		status.Why = ""
		return status
	}
	best := Engines.chooseFreely(g, s)
	if best.name == status.Engine {
		status.Why = best.Why
	} else if s.Routing.Why != couldNotRoute(best.name) {
		status.Why = fmt.Sprintf("it was chosen earlier; `rebalance` would now try %s (%s)", best.name, best.Why)
	}
	return status
}

func couldNotRoute(name events.Engine) string {
	return fmt.Sprintf("%s could not route the fabric", name)
}
