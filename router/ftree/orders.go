package ftree

import (
	"cmp"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

const (
	sampled = 48 // leaves that are weighed as the start of the order
	offered = 4  // the best of them
)

// orders returns the orders worth trying, the likeliest first. The graph must have a switch.
//
// Without roots, heights are read in two ways. Distance to all the servers is not fooled by a few hosts on upper
// switches; distance from the nearest is not fooled by a leaf with very many. Last comes plain breadth-first
// order, for trees so flat that heights say little.
func orders(g *fabric.Graph, roots []fabric.Switch) []order.Candidate {
	if len(roots) > 0 {
		return append(fromLeaves(g, order.Below(g, roots), roots), breadthFirst(g, roots))
	}
	central, tiered := order.Central(g), order.Above(g, leaves(g))
	roots = central.LocalTops(g)
	var second []order.Candidate
	var ordering conc.WaitGroup
	ordering.Go(func() { second = fromLeaves(g, tiered, tiered.LocalTops(g)) })
	first := fromLeaves(g, central, roots)
	ordering.Wait()
	var candidates []order.Candidate
	for i := range first {
		candidates = append(candidates, first[i])
		if !slices.Equal(first[i].Switches, second[i].Switches) {
			candidates = append(candidates, second[i])
		}
	}
	return append(candidates, breadthFirst(g, roots))
}

func breadthFirst(g *fabric.Graph, roots []fabric.Switch) order.Candidate {
	return order.Candidate{Order: order.Grow(g, order.Below(g, roots[:1]), roots[0]), Roots: roots}
}

// fromLeaves returns orders that start at a leaf. The choice matters: a top switch that this leaf cannot climb to
// comes after some of its own children, and loses turns between them. So leaves are ranked by the turns they cost.
func fromLeaves(g *fabric.Graph, depths order.Depths, roots []fabric.Switch) []order.Candidate {
	type trial struct {
		*order.Order
		lost int
	}
	var trials []trial
	starts, flawless := leaves(g), 0
	slices.SortStableFunc(starts, func(a, b fabric.Switch) int {
		return cmp.Compare(len(g.Switches[b].Links), len(g.Switches[a].Links))
	})
	for i := 0; i < min(sampled, len(starts)) && flawless < offered; i++ {
		o := order.Grow(g, depths, starts[i])
		trials = append(trials, trial{o, lostTurns(g, depths, o)})
		if trials[i].lost == 0 {
			flawless++
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.lost, b.lost) })
	var candidates []order.Candidate
	for _, best := range trials[:min(offered, len(trials))] {
		candidates = append(candidates, order.Candidate{Order: best.Order, Roots: roots})
	}
	return candidates
}

// lostTurns counts the pairs of cables between which the order forbids a turn that the tree's own heights allow.
func lostTurns(g *fabric.Graph, depths order.Depths, o *order.Order) (lost int) {
	pairs := func(cables int) int { return cables * (cables - 1) / 2 }
	for _, s := range o.Switches {
		earlier, alsoHigher := 0, 0
		for _, link := range g.Switches[s].Links {
			if o.Up(s, link.To) {
				earlier++
				if depths[link.To] < depths[s] {
					alsoHigher++
				}
			}
		}
		lost += pairs(earlier) - pairs(alsoHigher)
	}
	return lost
}
