package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/fattree"
	"github.com/fabricctl/fabricctl/router/lash"
)

// smallestGrid is the fewest switches at which a grid is no longer also a small tree, as a square is.
const smallestGrid = 9

// choose returns the engine for fresh routes, and why. Connections keep the level that they were opened with,
// so it moves a running fabric on to other lanes only when a rebalance is asked for.
func choose(j *job) (events.Engine, string) {
	s := j.state
	name, why := chooseFreely(j.Graph, s.Config)
	asked := s.Config.Engine == name
	switch {
	case asked || !j.running || s.Rebalance > s.Settled:
	case s.Routing.Lanes > 1:
		return s.Routing.Engine, s.Routing.Why
	case name == events.LASH && s.Routing.Engine != events.LASH:
		name, why = events.UpDown, why+", but hosts are running on one lane: `rebalance` moves it to LASH"
		if tree, _ := fattree.Recognise(j.Graph); tree {
			name = events.FatTree
		}
	}
	return name, why
}

// chooseFreely is choose for a fabric on which nothing runs.
func chooseFreely(g *fabric.Graph, config events.Config) (events.Engine, string) {
	if asked := config.Engine; asked != events.Auto && asked != "" {
		return asked, "it was asked for"
	}
	tree, why := fattree.Recognise(g)
	if shape, grid := lash.Recognise(g); grid && (!tree || len(g.Switches) >= smallestGrid) {
		return events.LASH, "a " + shape
	}
	if tree {
		return events.FatTree, why
	}
	return events.UpDown, why
}
