package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
)

// Points returns each switch's coordinates in a mesh or a torus, and nil for any other fabric. A switch outside its
// largest part has none.
func Points(g *fabric.Graph) [][]int {
	found, part := largestGrid(g)
	if found == nil {
		return nil
	}
	points := make([][]int, len(g.Switches))
	for _, s := range part {
		at, sides := slices.Clone(found.Point(s)), found.Axes
		// A ring of four is found as two axes of side 2, and those come last. It belongs before any of side 3.
		for len(at) > 2 && sides[len(sides)-2].Side == 2 {
			high, low := at[len(at)-2], at[len(at)-1]
			before := slices.IndexFunc(sides, func(axis grid.Axis) bool { return axis.Side < 4 })
			at = slices.Insert(at[:len(at)-2], before, 2*high+(high^low))
			sides = slices.Insert(slices.Clone(sides[:len(sides)-2]), before, grid.Axis{Side: 4})
		}
		points[s] = at
	}
	return points
}
