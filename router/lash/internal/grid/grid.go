// Package grid recognises meshes and tori from their cabling alone.
//
// It groups channels into walls that must point the same way, gives each wall a direction, and walks the
// directions to find coordinates. The result is then checked against every cable, so a wrong guess can only
// lose a grid, never invent one.
package grid

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// Axis is one dimension. A ring of four switches is the same cabling as two axes of side 2, and appears as those.
type Axis = events.Axis

// Grid places the switches of one part in a mesh or torus. The lowest GUID and its neighbours fix the origin
// and the axes, so a lost cable does not turn the grid round.
type Grid struct {
	Axes []Axis // longest first

	net             *channels.Net
	members         []fabric.Switch
	points          [][]int         // by switch
	cells           []fabric.Switch // by cell
	missingChannels int             // between switches that are present, counting one direction
}

// maxGuesses bounds the attempts at a grid whose damage leaves some directions open.
const maxGuesses = 64

// Find returns the grid that a connected part forms, or nil.
func Find(net *channels.Net, part []fabric.Switch) *Grid { return find(net, part, maxGuesses) }

func find(net *channels.Net, part []fabric.Switch, attempts int) *Grid {
	if len(part) < 2 || tooDense(net, part) {
		return nil
	}
	walls := findWalls(net, part)
	if walls == nil {
		return nil
	}
	var best *Grid
	random := rand.New(rand.NewPCG(1, 1))
	for attempt := range attempts {
		c := newOrientation(net, part, random, style{lengthwise: attempt%2 == 1, thorough: attempt%8 >= 6})
		if c.orient(walls) {
			g := c.grid()
			if g != nil && (best == nil || g.damage() < best.damage()) {
				best = g
			}
		}
		if !c.guessed || best != nil && best.Whole() {
			break
		}
	}
	return best
}

// IsWhole says whether a connected part is a grid with nothing missing. That takes no guesses.
func IsWhole(net *channels.Net, part []fabric.Switch) bool {
	g := find(net, part, 1)
	return g != nil && g.Whole()
}

// Unlike is a quick check, which needs no channels.Net, for a switch with more neighbours than any grid could
// give it.
func Unlike(g *fabric.Graph) bool {
	for s := range g.Switches {
		// One of the values stands for hosts and empty ports, and another may be a looped cable.
		if len(slices.Compact(slices.Sorted(slices.Values(g.Switches[s].Far))))-2 > maxDegree(len(g.Switches)) {
			return true
		}
	}
	return false
}

func tooDense(net *channels.Net, part []fabric.Switch) bool {
	return slices.ContainsFunc(part, func(s fabric.Switch) bool { return net.Degree(s) > maxDegree(len(part)) })
}

// maxDegree follows from each axis giving at most two neighbours, and at least doubling the size.
func maxDegree(switches int) int { return 2 * bits.Len(uint(switches)) }

// Axis returns the axis along which a channel runs.
func (g *Grid) Axis(c channels.Channel) int { return g.FirstAxis(g.net.Tail[c], g.net.Head[c]) }

// FirstAxis returns the first axis on which two different switches differ.
func (g *Grid) FirstAxis(a, b fabric.Switch) (axis int) {
	for g.points[a][axis] == g.points[b][axis] {
		axis++
	}
	return axis
}

// Point returns a switch's coordinate on each axis.
func (g *Grid) Point(s fabric.Switch) []int { return g.points[s] }

// Members returns the switches that are present.
func (g *Grid) Members() []fabric.Switch { return g.members }

// Whole says whether every switch is there, with at least one cable to each neighbour.
func (g *Grid) Whole() bool { return g.damage() == 0 }

func (g *Grid) missingSwitches() int { return len(g.cells) - len(g.members) }

func (g *Grid) damage() int { return g.missingChannels + 2*len(g.Axes)*g.missingSwitches() }

// Step returns the channel from a switch one place along an axis, by +1 or -1, or channels.None.
func (g *Grid) Step(s fabric.Switch, axis, by int) channels.Channel {
	far := g.beside(s, axis, by)
	if far != fabric.NoSwitch {
		return g.net.Between(s, far)
	}
	return channels.None
}

// beside returns the switch in the next cell, cabled or not.
func (g *Grid) beside(s fabric.Switch, axis, by int) fabric.Switch {
	cell := 0
	for i, a := range g.Axes {
		x := g.points[s][i]
		if i == axis {
			x += by
			if a.Ring {
				x = wrap(x, a.Side)
			}
			if x < 0 || x >= a.Side {
				return fabric.NoSwitch
			}
		}
		cell = cell*a.Side + x
	}
	return g.cells[cell]
}

func wrap(x, side int) int { return (x%side + side) % side }
