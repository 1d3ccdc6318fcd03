package api

import (
	"context"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// SimSwap puts a device with another GUID in the place of one of the built-in fabric.
var SimSwap = simCommand("sim.swap", simSwap)

// SwapRequest names a node, and the node GUID of the new one. With Wait the answer comes once the manager has seen it.
type SwapRequest struct {
	Node string      `json:"node"`
	GUID events.GUID `json:"guid"`
	Wait bool        `json:"wait,omitzero"`
}

func simSwap(ctx context.Context, m *Manager, r SwapRequest) (SimResult, error) {
	if err := m.Sim.Swap(r.Node, r.GUID); err != nil {
		return SimResult{}, err
	}
	result := SimResult{fmt.Sprintf("%s is now %v", r.Node, r.GUID)}
	cables, err := m.Sim.Cables(r.GUID.String())
	if err != nil || !r.Wait {
		return result, err
	}
	seen := func(state *projector.State) bool { return hasJust(state.Topology, m.Sim.SMPort.Reachable(cables)) }
	_, err = m.settle(ctx, seen)
	return result, err
}
