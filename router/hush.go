package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

func (j *job) newGate(levels fabric.SLs) *verify.Gate {
	return verify.NewGate(j.Start.Graph, j.Graph.Routes(j.state.LFTs), levels)
}

// beside runs a proof beside the multicast trees that the switches hold. Unicast never gives way to those: if the
// proof holds only without them, the plan hushes them first. It returns the gate that the proof went through.
func (j *job) beside(gate *verify.Gate, levels fabric.SLs, proof func(*verify.Gate) error) (*verify.Gate, error) {
	if gate == nil {
		gate = j.newGate(levels)
	}
	gate.SetMFTs(j.Start.Graph, j.state.Multicast.Trees, j.state.Multicast.SL)
	err := proof(gate)
	hush := err != nil && gate.HasMulticast()
	if hush {
		gate = j.newGate(levels)
		err = proof(gate)
	}
	if err == nil {
		j.hush = hush
	}
	return gate, err
}

// hushes says whether a plan must begin by stopping multicast between switches. Trees that move to another lane
// were not proved there.
func (j *job) hushes(d *draft) bool {
	s := j.state
	moves := d.routing != nil && d.routing.GroupLevel != s.Multicast.SL
	return j.hush || moves && len(s.PausedEntries(events.PauseMulticast)) > 0
}

// trims says whether a tree leads into a silent port. No proof sees the turns that it may make behind that.
func (j *job) trims() bool {
	return j.Silent != nil && len(j.state.PausedEntries(events.TrimMulticast)) > 0
}

// realTraffic makes a gate follow what hosts really send, on one lane, and not every entry.
var realTraffic = fabric.SLs{}

// portLanes is the fewest lanes that any link has, or 0 for a topology file, which does not say.
func portLanes(t *fabric.Topology) (fewest int) {
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if lanes := int(node.Ports[i].Lanes); lanes > 0 && (fewest == 0 || lanes < fewest) {
				fewest = lanes
			}
		}
	}
	return fewest
}

// groupLevel returns the level that LASH leaves to multicast when it takes so many lanes, or 0 if it leaves none.
// A tree makes turns against the order of a torus's axes, so it seldom fits on a lane of LASH's. The level is the
// last that all links have, and stays while it can, since members have to join again when it changes.
func (j *job) groupLevel(taken int) events.SL {
	s, lanes := j.state, portLanes(j.state.Topology)
	if was := int(s.Routing.GroupLevel); was >= taken && was < lanes && s.Rebalance <= s.Settled {
		return s.Routing.GroupLevel
	}
	if taken >= lanes {
		return 0
	}
	return events.SL(lanes - 1)
}
