package order

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Extend returns an order of all a graph's switches in which the known ones keep their sequence, so that it forbids
// no turn among them. A new switch goes behind its higher neighbours and ahead of its lower ones, as far as it can.
func Extend(g *fabric.Graph, known []fabric.Switch) *Order {
	if len(known) == len(g.Switches) {
		return New(known)
	}
	e := newExtension(g, known)
	var missing []fabric.Switch
	for s, rank := range e.rank {
		if rank == unplaced {
			missing = append(missing, fabric.Switch(s))
		}
	}
	for len(missing) > 0 {
		s := slices.MinFunc(missing, e.compare)
		e.insert(e.placeFor(s), s)
		missing = slices.DeleteFunc(missing, func(other fabric.Switch) bool { return other == s })
	}
	return New(e.order)
}

// Misplaced returns those of some known switches that have a new cable up, and come after several lower neighbours.
// Those cannot reach each other through such a switch.
func Misplaced(g *fabric.Graph, known, some []fabric.Switch, newCables fabric.PortSet) (misplaced []fabric.Switch) {
	e := newExtension(g, known)
	for _, s := range some {
		goesUp := func(link fabric.Link) bool { return newCables.Has(s, link.Port) && e.rank[link.To] < e.rank[s] }
		if e.rank[s] == unplaced || !slices.ContainsFunc(g.Switches[s].Links, goesUp) {
			continue
		}
		lower := map[fabric.Switch]bool{}
		for _, link := range g.Switches[s].Links {
			if e.rank[link.To] < e.rank[s] && e.depth(link.To) > e.depth(s) {
				lower[link.To] = true
			}
		}
		if len(lower) > 1 {
			misplaced = append(misplaced, s)
		}
	}
	return misplaced
}

const unplaced = math.MaxInt

type extension struct {
	g       *fabric.Graph
	order   []fabric.Switch
	rank    []int   // by switch
	servers []int64 // by switch
	depths  map[fabric.Switch]int64
}

func newExtension(g *fabric.Graph, known []fabric.Switch) *extension {
	e := &extension{g: g, depths: map[fabric.Switch]int64{}, rank: slices.Repeat([]int{unplaced}, len(g.Switches))}
	for s := range g.Switches {
		e.servers = append(e.servers, int64(g.Switches[s].Servers()))
	}
	e.insert(0, known...)
	return e
}

func (e *extension) insert(at int, switches ...fabric.Switch) {
	e.order = slices.Insert(e.order, at, switches...)
	for i, s := range e.order[at:] {
		e.rank[s] = at + i
	}
}

// depth is what Central gives one switch.
func (e *extension) depth(s fabric.Switch) int64 {
	depth, found := e.depths[s]
	if !found {
		nearest := int64(len(e.rank))
		for home, hops := range e.g.Distances(s) {
			if e.servers[home] > 0 && hops != fabric.Unreached {
				depth, nearest = depth+e.servers[home]*int64(hops), min(nearest, int64(hops))
			}
		}
		depth = depth*int64(len(e.rank)) - nearest
		e.depths[s] = depth
	}
	return depth
}

// earliest returns the lowest rank among a switch's neighbours.
func (e *extension) earliest(s fabric.Switch) int {
	rank := unplaced
	for _, link := range e.g.Switches[s].Links {
		rank = min(rank, e.rank[link.To])
	}
	return rank
}

// compare puts first the highest of the switches that have a placed neighbour.
func (e *extension) compare(a, b fabric.Switch) int {
	x, y := e.earliest(a), e.earliest(b)
	if x == unplaced || y == unplaced {
		return cmp.Compare(x, y)
	}
	return cmp.Or(cmp.Compare(e.depth(a), e.depth(b)), cmp.Compare(x, y))
}

func (e *extension) placeFor(s fabric.Switch) int {
	behind, hasLower := e.earliest(s), false
	for _, link := range e.g.Switches[s].Links {
		if e.depth(link.To) >= e.depth(s) {
			hasLower = true
		} else if e.rank[link.To] != unplaced {
			behind = max(behind, e.rank[link.To])
		}
	}
	if behind == unplaced || !hasLower {
		return len(e.order)
	}
	return behind + 1
}

// Record returns the order for the log. A switch of the former record that is away stays behind the same one.
func (o *Order) Record(g *fabric.Graph, former []events.GUID) []events.GUID {
	away, last := map[fabric.Switch][]events.GUID{}, fabric.NoSwitch
	for _, guid := range former {
		s := g.Find(guid)
		if s == fabric.NoSwitch {
			away[last] = append(away[last], guid)
		} else {
			last = s
		}
	}
	guids := away[fabric.NoSwitch]
	for _, s := range o.Switches {
		guids = append(append(guids, g.Switches[s].GUID), away[s]...)
	}
	return guids
}
