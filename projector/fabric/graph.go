package fabric

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Switch is an index into Graph.Switches.
type Switch int32

// NoSwitch is where a port leads that has a host, or nothing, behind it.
const NoSwitch Switch = -1

// Graph is a topology in the dense form that routing and verifying need. Switches are in GUID order, so it
// does not depend on the order of discovery. It may have several parts.
type Graph struct {
	Switches []Vertex
	Homes    []Home // by LID, up to the highest in use
}

// Vertex is one switch.
type Vertex struct {
	GUID         events.GUID
	LID          events.LID
	LMC          uint8
	Links        []Link   // to other switches, by rising port
	Hosts        []Host   // by rising port
	Far          []Switch // by port: the switch behind it, which is this one on a looped cable
	Unresponsive bool     // it has an unresponsive port, behind which a host may still be sending
}

// Link is a cable between two switches, seen from one of them.
type Link struct {
	To     Switch
	Port   events.Port
	ToPort events.Port
	Rate   Rate // 0 if unknown
}

// Host is a host's port, seen from its switch.
type Host struct {
	events.PortID
	GUID       events.GUID // of the port
	LID        events.LID
	LMC        uint8
	SwitchPort events.Port
	Rate       Rate
	// InSwitch marks a SHARP aggregation node. It must be reachable and can deadlock, but carries no load.
	InSwitch bool
}

// Home is where a LID's packets leave the switches: at Port, which is 0 for the switch's own LID.
// Switch is NoSwitch for a LID that is not in use.
type Home struct {
	Switch Switch
	Port   events.Port
}

// IsHost says whether the LID is a host's.
func (h Home) IsHost() bool { return h.Switch != NoSwitch && h.Port != 0 }

// IsAlias says whether a LID is one of a port's range, but not the first.
func (g *Graph) IsAlias(lid events.LID) bool {
	return lid > 0 && g.Homes[lid].Switch != NoSwitch && g.Homes[lid] == g.Homes[lid-1]
}

// Range returns the host's LIDs.
func (h Host) Range() Range { return Range{h.LID, h.LMC} }

// Range returns the switch's own LIDs.
func (v *Vertex) Range() Range { return Range{v.LID, v.LMC} }

// NewGraph returns the dense form of a topology. Hosts without a valid LID are left out.
func NewGraph(t *Topology, lidOf Addresses) *Graph {
	return buildGraph(t, t.SwitchGUIDs(), lidOf, anyCable)
}

// ActiveGraph returns the links between switches that carry data, with no hosts or LIDs. It has a vertex for each
// of the GUIDs, which must be sorted, so that the graphs of several moments can share their indexes.
func ActiveGraph(t *Topology, switches []events.GUID) *Graph {
	return buildGraph(t, switches, noLIDs, carriesData)
}

// A cableFilter says which cables belong in a graph.
type cableFilter func(near, far *events.PortStatus) bool

func anyCable(_, _ *events.PortStatus) bool { return true }

func reportedByBoth(near, far *events.PortStatus) bool { return far.Peer == near.PortID }

func carriesData(near, far *events.PortStatus) bool {
	return near.State == events.Active && far.State == events.Active
}

func noLIDs(*events.PortStatus) Range { return Range{} }

func buildGraph(t *Topology, switches []events.GUID, lidOf Addresses, counts cableFilter) *Graph {
	g := &Graph{Switches: make([]Vertex, len(switches)), Homes: []Home{{Switch: NoSwitch}}}
	for s, guid := range switches {
		g.Switches[s].GUID = guid
	}
	for s, guid := range switches {
		if node := t.Nodes[guid]; node != nil {
			g.describe(Switch(s), node, t, lidOf, counts)
		}
	}
	return g
}

func (g *Graph) describe(s Switch, node *Node, t *Topology, lidOf Addresses, counts cableFilter) {
	v := Vertex{GUID: node.GUID, Far: slices.Repeat([]Switch{NoSwitch}, len(node.Ports))}
	if own := lidOf(&node.Ports[0]).Aligned(); own.Valid() {
		v.LID, v.LMC = own.LID, own.LMC
		g.setHome(own, Home{s, 0})
	}
	for i := range node.Ports {
		port := &node.Ports[i]
		v.Unresponsive = v.Unresponsive || port.State == events.Unresponsive
		peer := t.Nodes[port.Peer.Node]
		if peer == nil || int(port.Peer.Port) >= len(peer.Ports) {
			continue
		}
		far := &peer.Ports[port.Peer.Port]
		if !counts(port, far) {
			continue
		}
		if peer.IsSwitch() {
			to := g.Find(peer.GUID)
			v.Far[i] = to
			if to != s {
				v.Links = append(v.Links, Link{to, port.Port, far.Port, RateOf(port)})
			}
		} else if lids := lidOf(far).Aligned(); lids.Valid() {
			inSwitch := peer.IsAggregationNode()
			v.Hosts = append(v.Hosts, Host{far.PortID, far.GUID, lids.LID, lids.LMC, port.Port, RateOf(port), inSwitch})
			g.setHome(lids, Home{s, port.Port})
		}
	}
	g.Switches[s] = v
}

func (g *Graph) setHome(lids Range, home Home) {
	for lid := range lids.All() {
		g.Widen(int(lid) + 1)
		g.Homes[lid] = home
	}
}

// Find returns the switch with this GUID, or NoSwitch.
func (g *Graph) Find(guid events.GUID) Switch {
	low, high := 0, len(g.Switches)
	for low < high {
		if mid := (low + high) / 2; g.Switches[mid].GUID < guid {
			low = mid + 1
		} else {
			high = mid
		}
	}
	if low == len(g.Switches) || g.Switches[low].GUID != guid {
		return NoSwitch
	}
	return Switch(low)
}

// Next returns the switch that a port leads to, or NoSwitch. Any LFT entry may be passed.
func (g *Graph) Next(s Switch, port events.Port) Switch {
	if far := g.Switches[s].Far; int(port) < len(far) {
		return far[port]
	}
	return NoSwitch
}

// Sends says whether traffic may start at the switch.
func (v *Vertex) Sends() bool { return len(v.Hosts) > 0 || v.Unresponsive }

// Servers counts the switch's hosts that carry load.
func (v *Vertex) Servers() (count int) {
	for _, host := range v.Hosts {
		if !host.InSwitch {
			count++
		}
	}
	return count
}

// PortsIn returns the switch ports that are in one state.
func (g *Graph) PortsIn(t *Topology, state events.PortState) PortSet {
	var set PortSet
	for s, v := range g.Switches {
		for i := 1; i < len(v.Far); i++ {
			if t.Nodes[v.GUID].Ports[i].State == state {
				set = set.With(g, Switch(s), events.Port(i))
			}
		}
	}
	return set
}
