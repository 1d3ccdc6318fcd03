package fabric

import "github.com/fabricctl/fabricctl/events"

// PortSet is some ports of a graph's switches. The nil set is empty.
type PortSet [][4]uint64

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

// At returns the ports of one switch.
func (set PortSet) At(s Switch) events.PortMask {
	if set == nil {
		return events.PortMask{}
	}
	return events.PortMask(set[s])
}
