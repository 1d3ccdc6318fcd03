package fabric

import "github.com/fabricctl/fabricctl/events"

// PortSet is some ports of a graph's switches. The nil set is empty.
type PortSet [][4]uint64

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

// With adds a port in place, and returns the set, which is new if it was nil.
func (set PortSet) With(g *Graph, s Switch, port events.Port) PortSet {
	if set == nil {
		set = make(PortSet, len(g.Switches))
	}
	set[s][port/64] |= 1 << (port % 64)
	return set
}

// Has says whether a port is in the set. Any LFT entry may be passed.
func (set PortSet) Has(s Switch, port events.Port) bool {
	return set != nil && set[s][port/64]&(1<<(port%64)) != 0
}
