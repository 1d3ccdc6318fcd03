package router

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// Preview is what the router would do about an event.
type Preview struct {
	LoadBefore int      `json:"max_load_before"` // pairs of hosts on the busiest channel, when all talk to all
	LoadAfter  int      `json:"max_load_after"`
	Entries    int      `json:"entries"` // written, in all waves together
	Waves      int      `json:"waves"`
	Notes      []string `json:"notes,omitempty"`
}

// PreviewOf rehearses an event. It uses up the state.
func PreviewOf(state *projector.State, body events.Body) (Preview, error) {
	if state.Observed == 0 || state.Master != 0 {
		return Preview{}, errors.New("there are no routes of ours yet: the manager waits for " + state.Status().Waiting)
	}
	before, rehearsal := maxLoad(state), RehearseFrom(state)
	rehearsal.Feed(body)
	plan, err := rehearsal.Settle()
	return Preview{before, maxLoad(state), plan.Entries(), len(plan.Waves), plan.Notes}, err
}

func maxLoad(state *projector.State) int {
	graph := fabric.NewGraph(state.Topology, fabric.HeldLID)
	return verify.MaxLoad(graph, graph.Routes(state.Tables))
}
