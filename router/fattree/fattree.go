// Package fattree recognises trees, however damaged or irregular, and orders their switches so that one lane
// serves every path that climbs and then descends, and reaches hosts on upper switches too.
package fattree

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

const (
	sampled = 48 // leaves that are weighed as the start of the order
	offered = 3  // the best of them
)

// Orders returns the orders worth trying, the likeliest first. The graph must have a switch.
//
// The order starts at a leaf, and the choice matters: a top switch that this leaf cannot climb to comes after
// some of its own children, and loses turns between them. So leaves are ranked by the turns they cost. Last
// comes plain breadth-first order, for trees so flat that heights say little.
func Orders(g *fabric.Graph, roots []fabric.Switch) []order.Candidate {
	var depths order.Depths
	if len(roots) > 0 {
		depths = order.Below(g, roots)
	} else {
		depths = order.Central(g)
		roots = depths.Summits(g)
	}
	var candidates []order.Candidate
	for _, o := range fromLeaves(g, depths) {
		candidates = append(candidates, order.Candidate{Order: o, Roots: roots})
	}
	return append(candidates, order.Candidate{Order: order.Grow(g, order.Below(g, roots[:1]), roots[0]), Roots: roots})
}

func fromLeaves(g *fabric.Graph, depths order.Depths) []*order.Order {
	type trial struct {
		*order.Order
		lost int
	}
	var trials []trial
	starts, flawless := leaves(g), 0
	slices.SortStableFunc(starts, func(a, b fabric.Switch) int {
		return cmp.Compare(len(g.Switches[b].Links), len(g.Switches[a].Links))
	})
	for _, leaf := range starts[:min(sampled, len(starts))] {
		o := order.Grow(g, depths, leaf)
		lost := lostTurns(g, depths, o)
		if trials = append(trials, trial{o, lost}); lost == 0 {
			if flawless++; flawless == offered {
				break
			}
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.lost, b.lost) })
	var orders []*order.Order
	for _, best := range trials[:min(offered, len(trials))] {
		orders = append(orders, best.Order)
	}
	return orders
}

// lostTurns counts the pairs of cables between which the order forbids a turn that the tree's own heights allow.
func lostTurns(g *fabric.Graph, depths order.Depths, o *order.Order) (lost int) {
	pairs := func(cables int) int { return cables * (cables - 1) / 2 }
	for _, s := range o.Switches {
		earlier, alsoHigher := 0, 0
		for _, link := range g.Switches[s].Links {
			if o.Up(s, link.To) {
				if earlier++; depths[link.To] < depths[s] {
					alsoHigher++
				}
			}
		}
		lost += pairs(earlier) - pairs(alsoHigher)
	}
	return lost
}
