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
	if r.state.AwaitsPlan() {
		plan := r.Decide()
		plan.MLIDs = newMLIDs(r.state)
		return plan, r.state.Need()
	}
	if trees, cause := r.trees(); trees != nil {
		return trees, cause
	}
	return nil, 0
}
