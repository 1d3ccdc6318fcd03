package order

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
)

// Depths says how far below the top of the fabric each switch is. Only their order means anything.
type Depths []int64

// Below returns the ranks of one breadth-first search from all the roots at once.
// In a part that has no root, all switches are equally deep.
func Below(g *fabric.Graph, roots []fabric.Switch) Depths {
	depths := make(Depths, len(g.Switches))
	for s, hops := range g.Distances(roots...) {
		depths[s] = int64(hops)
	}
	return depths
}

// Above puts a switch higher the farther it is from the nearest leaf.
func Above(g *fabric.Graph, leaves []fabric.Switch) Depths {
	depths := Below(g, leaves)
	for s := range depths {
		depths[s] = -depths[s]
	}
	return depths
}

// Central puts a switch higher the smaller its summed distance to the servers is, which a few hosts on upper
// switches cannot upset. Of two with the same sum, the one farther from its nearest server is higher.
func Central(g *fabric.Graph) Depths {
	var homes []fabric.Switch
	for s := range g.Switches {
		if g.Switches[s].Servers() > 0 {
			homes = append(homes, fabric.Switch(s))
		}
	}
	depths := make(Depths, len(g.Switches))
	for _, sums := range cores.Split(len(homes), func(from, to int) []int64 { return summed(g, homes[from:to]) }) {
		for s, sum := range sums {
			depths[s] += sum * int64(len(depths))
		}
	}
	for s, hops := range g.Distances(homes...) {
		depths[s] -= int64(hops)
	}
	return depths
}

func summed(g *fabric.Graph, homes []fabric.Switch) []int64 {
	sums := make([]int64, len(g.Switches))
	for _, home := range homes {
		servers := int64(g.Switches[home].Servers())
		for s, hops := range g.Distances(home) {
			sums[s] += servers * int64(max(hops, 0))
		}
	}
	return sums
}

// Highest returns all switches from the top down.
func (d Depths) Highest() []fabric.Switch {
	switches := make([]fabric.Switch, len(d))
	for s := range switches {
		switches[s] = fabric.Switch(s)
	}
	slices.SortStableFunc(switches, func(a, b fabric.Switch) int { return cmp.Compare(d[a], d[b]) })
	return switches
}

// LocalTops returns the switches that have no higher neighbour, highest first.
func (d Depths) LocalTops(g *fabric.Graph) []fabric.Switch {
	return slices.DeleteFunc(d.Highest(), func(s fabric.Switch) bool {
		return slices.ContainsFunc(g.Switches[s].Links, func(link fabric.Link) bool { return d[link.To] < d[s] })
	})
}
