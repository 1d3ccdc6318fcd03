package router

import (
	"github.com/fabricctl/fabricctl/router/internal/waves"
	"github.com/fabricctl/fabricctl/router/lash"
)

// canWait says whether a change is worth easing: one that an operator asked for, or a gain, on a fabric whose
// tables are read in a moment.
func (j *job) canWait() bool {
	const quickEntries = 8 << 20
	asked := max(j.state.Redrained, j.state.Rebalance) > j.state.Settled
	return asked || j.activate && len(j.Graph.Switches)*len(j.Graph.Homes) <= quickEntries
}

// ease looks for another way to the same tables, on one lane, that stops less of the hosts' traffic. It uses LASH's
// scheduler, which follows the turns that this traffic really makes, and not those that an order allows. That takes
// a pass over all tables for each wave, so it is for changes that can wait.
func (j *job) ease(rough waves.Schedule) waves.Schedule {
	live := j.Start.Graph
	ledger, target := lash.OneLane(live), live.Routes(j.state.Tables)
	for _, wave := range rough.Waves {
		for _, edit := range wave {
			target[edit.Switch].Write(edit.Runs)
		}
	}
	levels := ledger.Levels(live)
	change := &lash.Change{Routing: lash.Routing{Routes: target, Levels: levels, Lanes: 1}, Before: levels}
	held, hush := j.withoutSilent()
	change.Reschedule(live, held, ledger)
	if gentle := j.relevelling(hush, change); gentle.Stopped < rough.Stopped && gentle.prove(j) == nil {
		return gentle.Schedule
	}
	return rough
}
