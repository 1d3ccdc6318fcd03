package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/policy"
)

// decidePKeys is for a fabric in which only partitions have changed. The routes stay, and so does their proof.
func (r *Router) decidePKeys() *events.Plan {
	s := r.state
	pkeys := policy.ChangePKeys(s, s.Topology.Sorted())
	plan := &events.Plan{
		Basis: s.Seq, Reason: r.changes.reason(s), Notes: pkeys.Notes,
		Revoked: pkeys.Revoked, PKeys: pkeys.Writes, Withheld: pkeys.Withheld,
	}
	if len(plan.Revoked) > 0 {
		plan.Waves = []events.Step{events.RevokePKeys}
	}
	// Even with nothing to write, the acknowledgement tells that the bridge's SA has the change.
	plan.Waves = append(plan.Waves, events.SetPKeys)
	if s.Marks.SettledOn(r.cache.basis) {
		r.cache.basis = s.Seq
	}
	return plan
}
