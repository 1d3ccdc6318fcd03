// Package rings chooses VLs for a whole torus that is routed one dimension after another.
//
// Such paths can only form a credit loop round a single ring. So a VL is safe if every ring, in each
// direction, has a gap: a switch that none of the VL's paths passes straight through. A pair of switches
// may use any VL whose gaps both its paths avoid. The task is to place the gaps so that every pair has one.
package rings

import (
	"math/bits"

	"github.com/fabricctl/fabricctl/events"
)

// MinSide is the smallest ring that needs more than one VL.
const MinSide = 5

// maxSearched is the largest torus whose pairs are listed and searched.
const maxSearched = 1500

// Cell numbers the switches of a torus, with the last axis counting fastest.
type Cell int

// Plan is the paths and SLs of a torus.
type Plan struct {
	shape
	found *layout // nil if the plan uses datelines
}

// Solve returns a plan with few VLs for a torus whose sides are all at least MinSide. It tries hardest at
// the budget, past which the plan is of no use.
func Solve(sides []int, budget int) *Plan {
	p := &Plan{shape: newShape(sides)}
	if len(sides) < 2 || p.cells > maxSearched {
		return p
	}
	t := newTorus(p.shape)
	for vls := 2; vls < min(1<<len(sides), maxVLs); vls++ {
		maxIdleSteps := usualIdleSteps
		if vls == budget {
			maxIdleSteps = lastIdleSteps
		}
		p.found = placeGaps(t, vls, maxIdleSteps)
		if p.found != nil {
			break
		}
	}
	return p
}

// VLs returns how many VLs the plan may take.
func (p *Plan) VLs() int {
	if p.found == nil {
		return 1 << len(p.sides)
	}
	return bits.Len16(uint16(p.found.all))
}

// Up says whether the path from a cell to a coordinate on an axis goes in the rising direction.
func (p *Plan) Up(from Cell, axis, to int) bool {
	if p.found != nil {
		a := p.found.arcAt(from, axis, to)
		if a != noArc {
			return p.found.up[a]
		}
	}
	return balancedUp(p.coordinate(from, axis), to, p.sides[axis])
}

// SL returns the SL of a pair of cells.
func (p *Plan) SL(a, b Cell) events.SL {
	switch {
	case a == b:
		return 0
	case p.found == nil:
		return p.datelineSL(a, b)
	}
	return events.SL(bits.TrailingZeros16(uint16(p.found.open[pairOf(a, b)])))
}

// datelineSL needs no search, but a bit of the SL for each axis: the gap is at coordinate 0 when the
// bit is clear, and half way round when it is set. No shortest path passes through both.
func (p *Plan) datelineSL(a, b Cell) (sl events.SL) {
	for axis, side := range p.sides {
		from, to := p.coordinate(a, axis), p.coordinate(b, axis)
		if from != to && newSpan(from, to, side, balancedUp(from, to, side)).passes(0) {
			sl |= 1 << axis
		}
	}
	return sl
}

// balancedUp goes the short way. Half way round, both directions of a pair take the same side of the ring,
// and neighbouring pairs take opposite sides.
func balancedUp(from, to, side int) bool {
	if ahead := (to - from + side) % side; 2*ahead != side {
		return 2*ahead < side
	}
	return (min(from, to)%2 == 0) == (from < to)
}

// A span is the coordinates strictly between two others, going up from low.
type span struct{ low, length, side int }

func newSpan(from, to, side int, up bool) span {
	if !up {
		from, to = to, from
	}
	return span{from, (to - from + side) % side, side}
}

func (s span) passes(x int) bool {
	x -= s.low
	if x < 0 {
		x += s.side
	}
	return 0 < x && x < s.length
}
