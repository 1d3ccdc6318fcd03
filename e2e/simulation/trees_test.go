package simulation

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// requireSoundTrees holds at rest: the log says what the devices hold, and in that a packet from any member
// reaches each other receiver once.
func requireSoundTrees(w *world) {
	state, held := w.bridge.State, w.devices.MFTs()
	for mlid, tree := range held {
		unknown := func(guid events.GUID, _ events.PortMask) bool { return state.Topology.Nodes[guid] == nil }
		maps.DeleteFunc(tree, unknown)
		if len(tree) == 0 {
			delete(held, mlid)
		}
	}
	if trees := state.Multicast.Trees; !maps.EqualFunc(trees, held, maps.Equal) || state.MFTPlan.Live {
		w.fail("the switches hold\n%v, but the state has\n%v", held, trees)
	}
	if state.Config.Observe {
		return
	}
	if sl := state.Multicast.SL; !state.QoS.InForce.On() && !w.devices.Carries(state.Topology, int(sl)+1) {
		w.t.Fatalf("the switches do not keep multicast's SL %d apart", sl)
	}
	for _, group := range state.Multicast.Groups {
		var receivers []events.PortID
		for id, join := range group.Members {
			_, attached := state.Topology.Attachment(id)
			if !attached {
				return // hosts that are cabled to each other need no tree
			} else if join.Receives() {
				receivers = append(receivers, id)
			}
		}
		if w.now.Before(state.Multicast.Grace) { // ports that the MFTs reached at a start have so long to join again
			for _, member := range state.Multicast.InheritedMembers(state.Topology, group.MLID) {
				receivers = append(receivers, state.Topology.Port(member.PortID).Peer)
			}
		}
		for _, id := range distinctSenders(w, slices.SortedFunc(maps.Keys(group.Members), events.PortID.Compare)) {
			requireCopies(w, id, group.MLID, receivers)
		}
		delete(held, group.MLID)
	}
	if len(held) > 0 {
		w.t.Fatalf("the switches hold entries of no group: %v", held)
	}
}

// distinctSenders keeps one member of each switch, since the packets of the others go the same ways. It keeps the
// first two in any case, so that each member is sent to.
func distinctSenders(w *world, members []events.PortID) (senders []events.PortID) {
	sent := map[events.GUID]bool{}
	for _, id := range members {
		at, _ := w.bridge.State.Topology.Attachment(id)
		if len(senders) < 2 || !sent[at.Node] {
			senders, sent[at.Node] = append(senders, id), true
		}
	}
	return senders
}
