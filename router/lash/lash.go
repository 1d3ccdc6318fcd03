// Package lash routes any fabric over shortest paths, and breaks credit loops by putting pairs of switches on
// different virtual VLs. It is pure: a result depends only on the arguments.
package lash

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
)

// maxVLs is how many data VLs InfiniBand can have.
const maxVLs = 15

// Routing is LFTs and the SLs that make them safe.
type Routing struct {
	Routes fabric.Routes
	SLs    fabric.SLs // symmetric and never nil
	VLs    int        // one more than the highest SL between switches with hosts
	Record Record     // to be kept for the next Repair

	grid *gridPlan // or nil
}

// BudgetError says that the fabric takes more VLs than it was allowed.
type BudgetError struct{ Needed, Budget int }

func (e *BudgetError) Error() string {
	return fmt.Sprintf("LASH needs %d VLs, but the budget is %d", e.Needed, e.Budget)
}

// Route returns shortest paths from every switch to every LID of its part, on at most budget VLs.
// A damaged grid that is over its budget is routed again with less regard for balance, which saves VLs.
// The only error is a *BudgetError.
func Route(g *fabric.Graph, budget int) (*Routing, error) {
	net, budget := channels.New(g), min(budget, maxVLs)
	f := newShortestPaths(net, budget)
	sls := f.sls(budget)
	needed := sls.vls(net)
	if needed > budget && f.rebalanceStrictly() {
		sls = f.sls(budget)
		needed = min(needed, sls.vls(net))
	}
	if needed > budget {
		return nil, &BudgetError{needed, budget}
	}
	r := &Routing{Routes: f.routes(), SLs: sls.published(), VLs: sls.vls(net), Record: Record{}.updated(g, sls)}
	r.Record.Spare = newPortUse(net, r.Routes).unused(g)
	if len(f.parts) == 1 && f.parts[0].wholeGrid() && f.parts[0].grid.gave(sls, pairsAmong(f.parts[0].members)) {
		r.grid = f.parts[0].grid
		r.Record.Axes, r.Record.Grid = r.grid.Axes, r.grid.GUIDs(nil)
	}
	return r, nil
}

// smallFabric is the size under which a tree may happen to be cabled like a grid.
const smallFabric = 16

// Shape says whether the largest part of a fabric is a mesh or a torus, and if so describes it, as in
// "6x6x6 torus, 2 cables missing".
func Shape(g *fabric.Graph) (description string, ok bool) {
	found, _ := largestGrid(g)
	if found == nil {
		return "", false
	}
	return found.String(), true
}

func largestGrid(g *fabric.Graph) (_ *grid.Grid, part []fabric.Switch) {
	if len(g.Switches) == 0 || grid.Unlike(g) {
		return nil, nil
	}
	net := channels.New(g)
	part = slices.MaxFunc(net.Parts(), func(a, b []fabric.Switch) int { return len(a) - len(b) })
	// Two leaves under two spines are a ring of four. What tells them from one is that spines have no hosts.
	if len(part) < 3 || len(part) < smallFabric && 3*len(withHosts(g, part)) <= 2*len(part) {
		return nil, nil
	}
	return grid.Find(net, part), part
}

func hasHosts(g *fabric.Graph, s fabric.Switch) bool { return g.Switches[s].Sends() }

func withHosts(g *fabric.Graph, switches []fabric.Switch) []fabric.Switch {
	return slices.DeleteFunc(slices.Clone(switches), func(s fabric.Switch) bool { return !hasHosts(g, s) })
}
