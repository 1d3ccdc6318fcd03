// Package updn is the up/down engine. It routes any fabric on one VL, and orders the switches by their distance
// from the roots.
package updn

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/onevl"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// Engine is the up/down engine.
var Engine = onevl.New(events.UpDown, orders)

// centres is how many of the most central switches are each tried as the only root.
const centres = 4

// orders returns the orders worth trying, the likeliest first. The graph must have a switch.
//
// Given roots are used as they are. Otherwise the roots are the switches that are nearer to the servers than
// their neighbours, which in a tree are its top level, or else one central switch.
func orders(g *fabric.Graph, roots []fabric.Switch) []order.Candidate {
	if len(roots) > 0 {
		return below(g, roots)
	}
	depths := order.Central(g)
	candidates := below(g, depths.LocalTops(g))
	for _, centre := range depths.Highest()[:min(centres, len(depths))] {
		candidates = append(candidates, below(g, []fabric.Switch{centre})...)
	}
	return candidates
}

// below orders the switches by their rank under some roots. A connected order cannot begin with several roots
// that are not neighbours. The likeliest starts at a leaf below the first, from where all roots are reached.
func below(g *fabric.Graph, roots []fabric.Switch) []order.Candidate {
	ranks := order.Below(g, roots)
	from := func(first fabric.Switch) order.Candidate {
		return order.Candidate{Order: order.Grow(g, ranks, first), Roots: roots}
	}
	if len(roots) == 1 {
		return []order.Candidate{from(roots[0])}
	}
	return []order.Candidate{from(leafBelow(g, ranks, roots[0])), from(roots[0])}
}

// leafBelow descends from a switch as far as it can.
func leafBelow(g *fabric.Graph, ranks order.Depths, s fabric.Switch) fabric.Switch {
	for _, link := range g.Switches[s].Links {
		if ranks[link.To] > ranks[s] {
			return leafBelow(g, ranks, link.To)
		}
	}
	return s
}
