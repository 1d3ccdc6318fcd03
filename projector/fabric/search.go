package fabric

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Unreached is the distance to a switch that no cables lead to.
const Unreached = -1

// NoDistances returns Unreached for each switch, for BreadthFirst to fill in.
func (g *Graph) NoDistances() []int32 { return slices.Repeat([]int32{Unreached}, len(g.Switches)) }

// BreadthFirst returns the switches that cables join to the given ones, nearest first and then by port, and writes
// their distances into hops. It passes through no switch that has a distance already, so a caller can fence some
// off, or go on with another connected part.
func (g *Graph) BreadthFirst(hops []int32, from ...Switch) (order []Switch) {
	return g.appendBreadthFirst(nil, hops, from...)
}

func (g *Graph) appendBreadthFirst(order []Switch, hops []int32, from ...Switch) []Switch {
	next := len(order)
	for _, s := range from {
		if hops[s] == Unreached {
			hops[s], order = 0, append(order, s)
		}
	}
	for ; next < len(order); next++ {
		s := order[next]
		for _, link := range g.Switches[s].Links {
			if hops[link.To] == Unreached {
				hops[link.To], order = hops[s]+1, append(order, link.To)
			}
		}
	}
	return order
}

// Distances returns the hops from the nearest of the given switches to every switch.
func (g *Graph) Distances(from ...Switch) []int32 {
	hops := g.NoDistances()
	g.appendBreadthFirst(make([]Switch, 0, len(hops)), hops, from...)
	return hops
}

// Parts finds the connected components: it labels each switch with the lowest one that it can reach.
func (g *Graph) Parts() []Switch {
	parts, hops := make([]Switch, len(g.Switches)), g.NoDistances()
	members := make([]Switch, 0, len(parts))
	for first := range Switch(len(parts)) {
		for _, s := range g.appendBreadthFirst(members, hops, first) {
			parts[s] = first
		}
	}
	return parts
}

// findAll returns the switches among some nodes.
func (g *Graph) findAll(nodes ...events.GUID) (switches []Switch) {
	for _, guid := range nodes {
		if s := g.Find(guid); s != NoSwitch {
			switches = append(switches, s)
		}
	}
	return switches
}
