// Package updown orders the switches of any fabric by their distance from its roots.
package updown

import (
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// centres is how many of the most central switches are each tried as the only root.
const centres = 4

// Orders returns the orders worth trying, the likeliest first. The graph must have a switch.
//
// Given roots are used as they are. Otherwise the roots are the switches that are nearer to the servers than
// their neighbours, which in a tree are its top level, or else one central switch.
func Orders(g *fabric.Graph, roots []fabric.Switch) []order.Candidate {
	if len(roots) > 0 {
		return []order.Candidate{from(g, roots)}
	}
	depths := order.Central(g)
	candidates := []order.Candidate{from(g, depths.Summits(g))}
	for _, centre := range depths.Highest()[:min(centres, len(depths))] {
		candidates = append(candidates, from(g, []fabric.Switch{centre}))
	}
	return candidates
}

func from(g *fabric.Graph, roots []fabric.Switch) order.Candidate {
	return order.Candidate{Order: order.Grow(g, order.Below(g, roots), roots[0]), Roots: roots}
}
