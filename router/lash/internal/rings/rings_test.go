package rings

import (
	"fmt"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

// TestEveryRingKeepsAGap walks all the paths of a plan, and looks for a ring that a VL passes all the way round.
func TestEveryRingKeepsAGap(t *testing.T) {
	for _, c := range []struct {
		plan *Plan
		vls  events.SL
	}{
		{Solve([]int{12, 11}, 8), 3},
		{Solve([]int{7, 7, 7}, 8), 5},
		{Solve([]int{8, 8, 8}, 8), 5},
		{Solve([]int{10}, 8), 2},
		{&Plan{shape: newShape([]int{8, 5, 6})}, 8}, // datelines, as on a torus too large to search
	} {
		t.Run(fmt.Sprint(c.plan.sides), func(t *testing.T) {
			passed := newPassages(c.plan)
			for a := range c.plan.cells {
				for b := range c.plan.cells {
					sl := c.plan.SL(a, b)
					if sl >= c.vls || sl != c.plan.SL(b, a) {
						t.Fatalf("cells %d and %d have SL %d, and back %d", a, b, sl, c.plan.SL(b, a))
					}
					passed.walk(a, b, sl)
				}
			}
			closed := passed.closedRings()
			if closed > 0 {
				t.Errorf("%d rings have no gap on some VL", closed)
			}
		})
	}
}

// passages has, by cell, axis and direction, the VLs that pass straight through.
type passages struct {
	*Plan
	vls [][3][2]vlSet
}

func newPassages(p *Plan) passages { return passages{p, make([][3][2]vlSet, p.cells)} }

func (p passages) step(c Cell, axis, by int) Cell {
	x, side := p.coordinate(c, axis), p.sides[axis]
	return c + Cell(((x+by+side)%side-x)*p.strides[axis])
}

func (p passages) walk(at, to Cell, sl events.SL) {
	for axis := range p.sides {
		for goal := p.coordinate(to, axis); p.coordinate(at, axis) != goal; {
			direction := 0
			if p.Up(at, axis, goal) {
				direction = 1
			}
			at = p.step(at, axis, 2*direction-1)
			if p.coordinate(at, axis) != goal {
				p.vls[at][axis][direction] |= 1 << sl
			}
		}
	}
}

func (p passages) closedRings() (closed int) {
	for start := range p.cells {
		for axis, side := range p.sides {
			up, down := ^vlSet(0), ^vlSet(0)
			for i := range side {
				vls := p.vls[p.step(start, axis, i)][axis]
				down, up = down&vls[0], up&vls[1]
			}
			if up|down != 0 && p.coordinate(start, axis) == 0 {
				closed++
			}
		}
	}
	return closed
}
