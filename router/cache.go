package router

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/multicast"
	"github.com/fabricctl/fabricctl/router/policy"
)

// A cache is what the last plan left behind. It holds while that plan was applied in full and the fabric has only
// lost things since, which is the case that must be quick: then a repair reads nothing but the damage.
type cache struct {
	basis     events.Seq
	live      *fabric.Graph
	exclusion policy.Exclusion
	held      fabric.Routes
	gate      *verify.Gate
	repairer  engine.QuickRepairer

	touched []fabric.Switch // have lost cables since
}

func newCache(j *job, gate *verify.Gate, repairer engine.QuickRepairer) *cache {
	return &cache{
		basis: j.State.Seq, live: j.Live, exclusion: j.exclusion, held: j.Held, gate: gate, repairer: repairer,
	}
}

// follows takes note of an observation that is about to be folded, and says whether the cache still holds.
func (c *cache) follows(s *projector.State, seen *events.Observation) bool {
	t := s.Topology
	if c == nil || !s.Marks.SettledOn(c.basis) {
		return false
	}
	managerMoved := seen.Origin != (events.PortID{}) && seen.Origin != t.Origin
	if len(seen.Nodes)+len(seen.Tables)+len(seen.PKeys) > 0 || managerMoved || seen.Unknown != nil {
		return false
	}
	lost := map[events.PortID]events.PortID{} // the former peer of each port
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
			c.touch(guid)
			for _, port := range node.Ports {
				if port.Cabled() {
					lost[port.PortID] = port.Peer
				}
			}
		}
	}
	for id, peer := range lost {
		if lost[peer] != id {
			return false
		}
		c.touch(id.Node)
	}
	return true
}

func (c *cache) touch(guid events.GUID) {
	s := c.live.Find(guid)
	if s != fabric.NoSwitch {
		at, found := slices.BinarySearch(c.touched, s)
		if !found {
			c.touched = slices.Insert(c.touched, at, s)
		}
	}
}

// unicast returns the LFTs for multicast's proofs, if the cache has those of the converged fabric.
func (c *cache) unicast(s *projector.State) multicast.Unicast {
	if c == nil || !s.Marks.SettledOn(c.basis) || len(c.touched) > 0 {
		return multicast.Unicast{}
	}
	return multicast.Unicast{Graph: c.live, Gate: c.gate}
}
