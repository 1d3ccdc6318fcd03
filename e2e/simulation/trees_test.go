package simulation

import (
	"maps"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// requireSafeTrees holds after every write: the devices' trees make no loop, alone or with hosts' unicast.
// Those that the log does not know yet are someone else's.
func (w *world) requireSafeTrees() {
	trees, state := w.devices.MFTs(), w.bridge.State
	if len(trees) == 0 || w.planted && !state.Converged() {
		return
	}
	graph, tables := w.answerable()
	routes, levels := graph.Routes(tables), state.SLsIn(graph)
	for lid, home := range graph.Homes {
		for s := 0; s < len(routes) && !home.IsHost(); s++ {
			routes[s][lid] = events.NoRoute
		}
	}
	if levels == nil {
		levels = fabric.SLs{}
	}
	gate := verify.NewGate(graph, routes, levels)
	gate.SetMFTs(graph, trees, state.Multicast.SL)
	if err := gate.Safe(); err != nil {
		w.t.Fatalf("after request %d the trees make %v:\n%s", w.sent, err, tail(w.said.String()))
	}
}

// requireSoundTrees holds at rest: the log says what the devices hold, and in that a packet from any member
// reaches each other receiver once.
func (w *world) requireSoundTrees() {
	state, held := w.bridge.State, w.devices.MFTs()
	for mlid, tree := range held {
		maps.DeleteFunc(tree, func(guid events.GUID, _ events.PortMask) bool { return state.Topology.Nodes[guid] == nil })
		if len(tree) == 0 {
			delete(held, mlid)
		}
	}
	if trees := state.Multicast.Trees; !maps.EqualFunc(trees, held, maps.Equal) || state.Multicast.Pending.Live() {
		w.t.Fatalf("the switches hold\n%v, but the state has\n%v:\n%s", held, trees, tail(w.said.String()))
	}
	w.requireReplayable()
	if state.Config.Observe {
		return
	}
	if level := state.Multicast.SL; !w.devices.Carries(state.Topology, int(level)+1) {
		w.t.Fatalf("the switches do not keep multicast's level %d apart", level)
	}
	for _, group := range state.Multicast.Groups {
		var receivers []events.PortID
		for end, join := range group.Members {
			if _, attached := state.Topology.Attachment(end); !attached {
				return // hosts that are cabled to each other need no tree
			} else if join.Receives() {
				receivers = append(receivers, end)
			}
		}
		for end := range group.Members {
			w.requireCopies(end, group.MLID, receivers)
		}
		delete(held, group.MLID)
	}
	if len(held) > 0 {
		w.t.Fatalf("the switches hold entries of no group: %v", held)
	}
}
