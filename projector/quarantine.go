package projector

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Quarantined is the cables that the router keeps routes off, since they flap or keep counting errors.
type Quarantined map[fabric.Cable]Hold

// A Hold is one cable's quarantine.
type Hold struct {
	Seq    events.Seq // that decided it
	Failed time.Time  // when the cable last did
	Errors bool       // it is for errors, and not for flapping
}

// Cables returns them in order.
func (q Quarantined) Cables() []fabric.Cable {
	return slices.SortedFunc(maps.Keys(q), fabric.Cable.Compare)
}

// extend starts the time again for those that failed once more.
func (q Quarantined) extend(failed []fabric.Cable, now time.Time) {
	for _, cable := range failed {
		if hold, held := q[cable]; held {
			hold.Failed = now
			q[cable] = hold
		}
	}
}

// ErrorBudget returns how many cables are quarantined for errors, and how many may be: one in 50 of those between
// switches, but at least 2. Errors on more are likelier to have a common cause than to be the cables' fault.
func ErrorBudget(s *State) (spent, most int) {
	for _, hold := range s.Quarantined {
		if hold.Errors {
			spent++
		}
	}
	ports := 0
	for _, node := range s.Topology.Nodes {
		trunks, _ := trunksOf(s, node)
		ports += trunks
	}
	return spent, max(2, ports/2/50)
}

// CanSpare says whether both switches of a cable would still use half of their cables to other switches without it.
// A host's cable can never be spared.
func CanSpare(s *State, cable fabric.Cable) bool {
	for _, id := range cable {
		trunks, unused := trunksOf(s, s.Topology.Nodes[id.Node])
		if 2*(unused+1) > trunks {
			return false
		}
	}
	return true
}

// trunksOf counts a switch's cables to other switches, and those of them that are drained or quarantined.
func trunksOf(s *State, node *fabric.Node) (trunks, unused int) {
	if node == nil || !node.IsSwitch() {
		return 0, 0
	}
	for i := range node.Ports {
		port := &node.Ports[i]
		if far := s.Topology.Nodes[port.Peer.Node]; far == nil || !far.IsSwitch() {
			continue
		}
		trunks++
		if isAvoided(s, port) {
			unused++
		}
	}
	return trunks, unused
}

// isAvoided says whether the cable in a port is drained or quarantined.
func isAvoided(s *State, port *events.PortStatus) bool {
	return IsDrained(s, port.PortID) || IsDrained(s, port.Peer) || s.Quarantined[fabric.CableAt(port)].Seq != 0
}

// WithQuarantine returns a state to read, in which one more cable is quarantined.
func WithQuarantine(s *State, cable fabric.Cable) *State {
	after := *s
	after.Seq++
	after.Quarantined = maps.Clone(s.Quarantined)
	after.Quarantined[cable] = Hold{Seq: after.Seq, Errors: true}
	after.Marks.raise(Quarantine, after.Seq)
	return &after
}
