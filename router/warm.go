package router

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// warmth is what the last plan left behind. It holds while that plan was applied in full and the fabric has only
// lost things since, which is the case that must be quick: then a repair reads nothing but the damage.
type warmth struct {
	basis   events.Seq
	graph   *fabric.Graph
	shunned []trunk
	held    fabric.Routes
	gate    *verify.Gate
	mender  mender

	touched []fabric.Switch // have lost cables since
}

// follows takes note of an observation that is about to be folded, and says whether the warmth still holds.
func (w *warmth) follows(s *projector.State, seen *events.Observation) bool {
	t := s.Topology
	if w == nil || s.Settled != w.basis || len(seen.Nodes)+len(seen.Tables) > 0 || seen.Origin != (events.PortID{}) && seen.Origin != t.Origin {
		return false
	}
	if seen.Unknown != nil {
		return false
	}
	lost := map[events.PortID]events.PortID{} // the former peer of each end
	for _, status := range seen.Ports {
		switch known := t.Port(status.PortID); {
		case known == nil || *known == status:
		case status.Port == 0 || status.State != events.Down || status.Cabled():
			return false
		case known.Cabled():
			lost[known.PortID] = known.Peer
		}
	}
	for _, guid := range seen.Gone {
		if node := t.Nodes[guid]; node != nil {
			w.touch(guid)
			for _, port := range node.Ports {
				if port.Cabled() {
					lost[port.PortID] = port.Peer
				}
			}
		}
	}
	for end, peer := range lost {
		if lost[peer] != end {
			return false
		}
		w.touch(end.Node)
	}
	return true
}

func (w *warmth) touch(guid events.GUID) {
	if s := w.graph.Find(guid); s != fabric.NoSwitch {
		if at, found := slices.BinarySearch(w.touched, s); !found {
			w.touched = slices.Insert(w.touched, at, s)
		}
	}
}

// decideWarm returns the plan that decideCold would, or nil if it has no quick way to it.
func (r *Router) decideWarm(w *warmth) *events.Plan {
	s := r.state
	if w == nil || s.Settled != w.basis || max(s.Started, s.Configured, s.Redrained) > s.Settled || freshDue(s) {
		return nil
	}
	j := &job{state: s, Start: waves.Start{Held: w.held}}
	j.shun(w.graph.Without(w.touched, s.Topology, s.DecidedLID))
	if !slices.Equal(j.shunned, w.shunned) {
		return nil
	}
	r.enter(PhaseRoute)
	d := w.mender.mend(j, w.touched)
	if d == nil {
		return nil
	}
	r.enter(PhaseVerify)
	w.gate.Recable(j.Start.Graph)
	plan, err := r.prove(j, d, w.gate)
	if err != nil {
		return nil
	}
	return plan
}
