package router

import (
	"github.com/fabricctl/fabricctl/router/internal/waves"
	"github.com/fabricctl/fabricctl/router/lash"
)

// mayEase holds for a change that an operator asked for, and for a gain on a fabric whose tables are read in a moment.
// Behind a silent port anyone may be sending, so then no entry can be taken for idle.
func (j *job) mayEase() bool {
	const quickEntries = 8 << 20
	asked := max(j.state.Redrained, j.state.Rebalance) > j.state.Settled || j.takesOver()
	return j.Silent == nil && (asked || j.activate && len(j.Graph.Switches)*len(j.Graph.Homes) <= quickEntries)
}

// ease looks for another way to the same tables, on one lane, that stops less of the hosts' traffic. It uses LASH's
// scheduler, which follows the turns that this traffic really makes, and not those that an order allows. That takes
// a pass over all tables for each wave, so it is for changes that can wait.
func (j *job) ease(rough waves.Schedule) waves.Schedule {
	live := j.Start.Graph
	ledger, target := lash.OneVL(live), live.Routes(j.state.LFTs)
	for _, wave := range rough.Waves {
		for _, edit := range wave {
			target[edit.Switch].Write(edit.Runs)
		}
	}
	levels := ledger.SLs(live)
	change := &lash.Change{Routing: lash.Routing{Routes: target, SLs: levels, VLs: 1}, Before: levels}
	change.Reschedule(live, j.Held, ledger)
	if gentle := j.relevelling(nil, change); gentle.Stopped < rough.Stopped && gentle.prove(j) == nil {
		return gentle.Schedule
	}
	return rough
}
