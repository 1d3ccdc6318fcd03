package router

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/multicast"
)

// A cache is what the last plan left behind, and what has happened since. With it the next plan reads only that.
// The zero value knows nothing, and has the whole state read.
type cache struct {
	basis   events.Seq
	live    *fabric.Graph
	smLID   events.LID
	lftSize int // of the smallest LFT
	touched touched

	// These know the LFTs as the plan would leave them. Either may be nil.
	gate   *verify.Gate
	memory engine.Memory
	drift  drift
}

// before takes note of an event that is about to be folded.
func (c *cache) before(s *projector.State, event events.Event) {
	if c.live == nil {
		return
	}
	switch body := event.Body.(type) {
	case *events.Observation:
		c.touched.observe(s, body)
		c.drift.observe(c.live, body.Tables)
	case *events.Applied:
		if s.Plan.Plan != nil && s.Plan.Basis != c.basis {
			*c = cache{}
		}
	}
}

// after takes note of an event that was folded.
func (c *cache) after(s *projector.State, event events.Event) {
	if c.live == nil {
		return
	}
	switch body := event.Body.(type) {
	case *events.Observation:
		if body.Unknown != nil {
			c.touched.addUnknown(s)
		}
	case *events.Plan, *events.Applied:
		switch {
		case s.Plan.Seq == event.Seq && s.Plan.Basis != c.basis:
			*c = cache{}
		case s.Marks.SettledOn(c.basis) && s.LastObservation() <= c.basis:
			c.touched, c.drift.waves, c.drift.planned = touched{}, nil, 0
		}
	}
}

// unicast returns the LFTs for multicast's proofs, if the cache has those of the converged fabric.
func (c *cache) unicast(s *projector.State) multicast.Unicast {
	if c.gate == nil || !s.Marks.SettledOn(c.basis) || s.LastObservation() > c.basis {
		return multicast.Unicast{}
	}
	return multicast.Unicast{Graph: c.live, Gate: c.gate}
}

// touched is the nodes that were observed since the last completed plan, and their peers. That plan has left nothing
// to do at any other.
type touched struct {
	all   bool
	nodes map[events.GUID]bool
}

// localReasons are those for a plan that concern no nodes but the touched ones.
const localReasons = projector.News | projector.SwitchBack | projector.UnfinishedPlan | projector.NewCables |
	projector.Drain | projector.Undrain | projector.Quarantine | projector.Release

// observe takes an observation that is about to be folded.
func (d *touched) observe(s *projector.State, seen *events.Observation) {
	t := s.Topology
	d.all = d.all || seen.Origin != (events.PortID{}) && seen.Origin != t.Origin
	if seen.Unknown != nil {
		d.addUnknown(s)
	}
	for _, guid := range seen.Gone {
		d.addWithPeers(t.Nodes[guid])
	}
	for _, node := range seen.Nodes {
		d.add(node.GUID)
		d.addWithPeers(t.Nodes[node.GUID])
	}
	for _, port := range seen.Ports {
		d.addPort(t, port.PortID)
		d.add(port.Peer.Node)
	}
	for _, reading := range seen.PKeys {
		for _, port := range reading.Ports {
			d.addPort(t, port)
		}
	}
}

func (d *touched) add(guid events.GUID) {
	if d.nodes == nil {
		d.nodes = map[events.GUID]bool{}
	}
	d.nodes[guid] = true
}

func (d *touched) addPort(t *fabric.Topology, id events.PortID) {
	d.add(id.Node)
	port := t.Port(id)
	if port != nil {
		d.add(port.Peer.Node)
	}
}

func (d *touched) addWithPeers(node *fabric.Node) {
	if node == nil {
		return
	}
	d.add(node.GUID)
	for i := range node.Ports {
		d.add(node.Ports[i].Peer.Node)
	}
}

func (d *touched) addUnknown(s *projector.State) {
	for _, node := range s.Unknown.Nodes {
		d.addWithPeers(node)
	}
}

// list returns their GUIDs, rising, and those nodes that are here.
func (d *touched) list(t *fabric.Topology) (guids []events.GUID, nodes []*fabric.Node) {
	if d.all {
		guids = slices.Sorted(maps.Keys(t.Nodes))
	} else {
		guids = slices.Sorted(maps.Keys(d.nodes))
	}
	for _, guid := range guids {
		if t.Nodes[guid] != nil {
			nodes = append(nodes, t.Nodes[guid])
		}
	}
	return guids, nodes
}
