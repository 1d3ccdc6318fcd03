package grid

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// grid turns directions into coordinates, and returns nil unless they make a grid with three quarters of its cables.
func (c *orientation) grid() *Grid {
	points, periods := c.walk()
	g := &Grid{net: c.net, members: c.part, points: points}
	for axis, period := range periods {
		g.Axes = append(g.Axes, g.fold(axis, period))
	}
	if !g.fillCells() || !g.explainsCables() || 6*g.missingChannels > g.channels() {
		return nil
	}
	g.normalise()
	return g
}

// walk follows the directions from the first switch. Coming back to a switch with another coordinate means
// having gone round a ring, so an axis's period divides every such difference. A line has period 0.
func (c *orientation) walk() (points [][]int, periods []int) {
	points, periods = make([][]int, len(c.net.Switches)), make([]int, c.axes)
	points[c.part[0]] = make([]int, c.axes)
	for queue := []fabric.Switch{c.part[0]}; len(queue) > 0; queue = queue[1:] {
		for channel := range c.net.Out(queue[0]) {
			if c.heading[channel] == 0 {
				continue
			}
			far, point := c.net.Head[channel], slices.Clone(points[queue[0]])
			axis, by := c.heading[channel].step()
			point[axis] += by
			if points[far] == nil {
				points[far], queue = point, append(queue, far)
			}
			for i := range periods {
				periods[i] = gcd(periods[i], point[i]-points[far][i])
			}
		}
	}
	return points, periods
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// fold brings the coordinates on one axis into the range from 0 to its side.
func (g *Grid) fold(axis, period int) Axis {
	low, high := 0, 0
	for _, s := range g.members {
		low, high = min(low, g.points[s][axis]), max(high, g.points[s][axis])
	}
	side := high - low + 1
	if period > 0 {
		low, side = 0, period
	}
	for _, s := range g.members {
		g.points[s][axis] = wrap(g.points[s][axis]-low, side)
	}
	return Axis{Side: side, Ring: period > 2}
}

// fillCells fails if two switches share a cell, or over a quarter of the cells are empty.
func (g *Grid) fillCells() bool {
	size := 1
	for _, a := range g.Axes {
		size *= a.Side
		if a.Side < 2 || 3*size > 4*len(g.members) {
			return false
		}
	}
	g.cells = slices.Repeat([]fabric.Switch{fabric.NoSwitch}, size)
	for _, s := range g.members {
		cell := 0
		for i, a := range g.Axes {
			cell = cell*a.Side + g.points[s][i]
		}
		if g.cells[cell] != fabric.NoSwitch {
			return false
		}
		g.cells[cell] = s
	}
	return true
}

// explainsCables fails if a cable joins cells that are not neighbours.
func (g *Grid) explainsCables() bool {
	explained := 0
	for _, s := range g.members {
		for axis := range g.Axes {
			if g.Step(s, axis, 1) != channels.None {
				explained++
			} else if g.beside(s, axis, 1) != fabric.NoSwitch {
				g.missingChannels++
			}
		}
	}
	return 2*explained == g.channels()
}

func (g *Grid) channels() (count int) {
	for _, s := range g.members {
		count += g.net.Degree(s)
	}
	return count
}

// normalise points each axis from the first switch to its lower neighbour, and sorts the axes.
func (g *Grid) normalise() {
	type choice struct {
		Axis
		was, sign int
		towards   uint32 // unsigned, so that no neighbour comes last
	}
	choices := make([]choice, len(g.Axes))
	for i, a := range g.Axes {
		up, down := uint32(g.beside(g.members[0], i, 1)), uint32(g.beside(g.members[0], i, -1))
		choices[i] = (choice{a, i, 1, up})
		if down < up {
			choices[i] = choice{a, i, -1, down}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int {
		return cmp.Or(cmp.Compare(b.Side, a.Side), cmp.Compare(a.towards, b.towards))
	})
	for _, s := range g.members {
		was := slices.Clone(g.points[s])
		for i, c := range choices {
			x := was[c.was]
			if c.sign < 0 && c.Ring {
				x = wrap(-x, c.Side)
			} else if c.sign < 0 {
				x = c.Side - 1 - x
			}
			g.Axes[i], g.points[s][i] = c.Axis, x
		}
	}
	g.fillCells()
}
