package router

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// Next returns the decision that is due, if any, and its cause. It must be folded before the next is asked for.
func (r *Router) Next(now time.Time) (decision events.Body, cause events.Seq) {
	if r.state.Config.Observe || r.state.Master != 0 {
		return nil, 0
	}
	if quarantine, cause := r.quarantine(now); quarantine != nil {
		return quarantine, cause
	}
	// News ends the trees under way, so only what an operator asks for waits for them.
	if r.state.AwaitsPlan() && !r.state.Multicast.Pending.Live() {
		plan := r.Decide()
		plan.MLIDs = newMLIDs(r.state)
		return plan, r.state.Need()
	}
	trees := r.trees(now)
	if r.state.Converged() && r.forestry.grove.barredBy(r.state) {
		return &events.Rebalance{User: "the router", Why: noRoomForTrees}, r.state.Plan.Seq
	} else if trees != nil {
		return trees, r.state.Seq
	}
	return nil, 0
}
