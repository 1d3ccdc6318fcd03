package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
	"github.com/fabricctl/fabricctl/router/lash/internal/rings"
)

// A gridPlan is how a mesh or torus would be routed if it were whole: along one axis after another.
// Only its long rings can hold a credit loop, so every layer across the other axes shares one plan for those.
type gridPlan struct {
	*grid.Grid
	rings    *ringSearch
	ringAxis []int        // by axis: its number among the long rings, or -1
	cell     []rings.Cell // by switch
}

// A ringSearch runs when its plan is first wanted. On a large torus that takes long, and a loss seldom needs it.
type ringSearch struct {
	sides  []int
	budget int
	found  *rings.Plan
}

func (s *ringSearch) plan() *rings.Plan {
	if s.found == nil {
		s.found = rings.Solve(s.sides, s.budget)
	}
	return s.found
}

// planGrid returns nil for a part that is no grid.
func planGrid(net *channels.Net, part []fabric.Switch, budget int) *gridPlan {
	found := grid.Find(net, part)
	if found == nil {
		return nil
	}
	return newGridPlan(found, len(net.Switches), budget, nil)
}

// recordedGrid returns nil unless a record has a grid that explains all the cables.
func recordedGrid(net *channels.Net, record Record, budget int, earlier *gridPlan) *gridPlan {
	found := grid.Recall(net, record.Axes, record.Grid)
	if found == nil {
		return nil
	}
	return newGridPlan(found, len(net.Switches), budget, earlier)
}

// newGridPlan saves itself the search if an earlier plan, which may be nil, is for the same shape.
func newGridPlan(found *grid.Grid, switches, budget int, earlier *gridPlan) *gridPlan {
	p := &gridPlan{Grid: found, cell: make([]rings.Cell, switches)}
	var sides []int
	for axis, a := range p.Axes {
		p.ringAxis = append(p.ringAxis, -1)
		if !a.Ring || a.Side < rings.MinSide {
			continue
		}
		p.ringAxis[axis], sides = len(sides), append(sides, a.Side)
		for _, s := range found.Members() {
			p.cell[s] = p.cell[s]*rings.Cell(a.Side) + rings.Cell(p.Point(s)[axis])
		}
	}
	p.rings = &ringSearch{sides: sides, budget: budget}
	if earlier != nil && earlier.rings.budget == budget && slices.Equal(earlier.rings.sides, sides) {
		p.rings = earlier.rings
	}
	return p
}

// hop returns the first channel from one switch to another, or channels.None if it is missing.
func (p *gridPlan) hop(from, to fabric.Switch) channels.Channel {
	here, there, axis := p.Point(from), p.Point(to), p.FirstAxis(from, to)
	up := there[axis] > here[axis]
	if ring := p.ringAxis[axis]; ring >= 0 {
		up = p.rings.plan().Up(p.cell[from], ring, there[axis])
	} else if a := p.Axes[axis]; a.Ring && 2*max(there[axis]-here[axis], here[axis]-there[axis]) > a.Side {
		up = !up
	}
	if up {
		return p.Step(from, axis, 1)
	}
	return p.Step(from, axis, -1)
}

func (p *gridPlan) sl(pair Pair) events.SL {
	return p.rings.plan().SL(p.cell[pair.A], p.cell[pair.B])
}

// gave says whether all these pairs that have an SL have the grid's.
func (p *gridPlan) gave(sls pairSLs, pairs iter.Seq[Pair]) bool {
	for pair := range pairs {
		if sl := sls.of(pair); sl != unassigned && sl != p.sl(pair) {
			return false
		}
	}
	return true
}

// inOrder says whether passing through three switches keeps to the order of the axes.
func (p *gridPlan) inOrder(from, via, to fabric.Switch) bool {
	return p.FirstAxis(from, via) <= p.FirstAxis(via, to)
}
