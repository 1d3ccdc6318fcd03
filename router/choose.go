package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/fattree"
	"github.com/fabricctl/fabricctl/router/lash"
)

// smallestGrid is the fewest switches at which a grid is no longer also a small tree, as a square is.
const smallestGrid = 9

// choose returns the engine for fresh routes, and why. Connections keep the level that they were opened with,
// so it moves a running fabric on to other lanes only when a rebalance is asked for.
func choose(j *job) (events.Engine, string) {
	s := j.state
	if asked := s.Config.Engine; asked != events.Auto && asked != "" {
		return asked, "it was asked for"
	}
	free := !j.running || s.Rebalance > s.Settled
	if !free && s.Routing.Lanes > 1 {
		return s.Routing.Engine, s.Routing.Why
	}
	tree, why := fattree.Recognise(j.Graph)
	if shape, grid := lash.Recognise(j.Graph); grid && (!tree || len(j.Graph.Switches) >= smallestGrid) {
		if free || s.Routing.Engine == events.LASH {
			return events.LASH, "a " + shape
		}
		why = "a " + shape + ", but hosts are running on one lane: `rebalance` moves it to LASH"
	}
	if tree {
		return events.FatTree, why
	}
	return events.UpDown, why
}
