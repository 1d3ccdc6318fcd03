package order

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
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
	for some := range slices.Chunk(homes, 64) {
		for s, sum := range summed(g, some) {
			depths[s] += sum * int64(len(depths))
		}
	}
	for s, hops := range g.Distances(homes...) {
		depths[s] -= int64(hops)
	}
	return depths
}

// summed returns each switch's summed distance to the servers of up to 64 homes. It searches from them all at once,
// with a bit for each.
func summed(g *fabric.Graph, homes []fabric.Switch) []int64 {
	size := len(g.Switches)
	sums, seen, ring, outer := make([]int64, size), make([]uint64, size), make([]uint64, size), make([]uint64, size)
	var servers [64]int64
	for bit, home := range homes {
		servers[bit], seen[home], ring[home] = int64(g.Switches[home].Servers()), 1<<bit, 1<<bit
	}
	for hops, more := int64(1), true; more; hops++ {
		for s, reached := range ring {
			for i := 0; reached != 0 && i < len(g.Switches[s].Links); i++ {
				outer[g.Switches[s].Links[i].To] |= reached
			}
		}
		more = false
		for s, reached := range outer {
			reached &^= seen[s]
			seen[s], ring[s], outer[s], more = seen[s]|reached, reached, 0, more || reached != 0
			for ; reached != 0; reached &= reached - 1 {
				sums[s] += hops * servers[bits.TrailingZeros64(reached)]
			}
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
