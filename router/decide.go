package router

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Decide returns the plan that the state awaits. It assumes nothing about how much of it will be applied.
func (r *Router) Decide() *events.Plan {
	defer r.enter(PhaseDone)
	r.enter(PhasePrepare)
	s := r.state
	if s.Pending() == projector.PartitionSettings {
		return r.decidePKeys()
	}
	plan, err := r.decide(false)
	if err == nil && stopsForBalance(s, plan) {
		plan, err = r.decideGently()
	}
	if err != nil {
		return &events.Plan{Basis: s.Seq, Refused: true, Reason: err.Error()}
	}
	if s.Pending().Has(projector.Rebalance) {
		return r.weighRebalance(plan)
	}
	return plan
}

// stopsForBalance says whether a gain has brought a new order that drops traffic. Better balance is no reason for that
// at an undrain, nor while other cables are lost or a loss has changed the order.
func stopsForBalance(s *projector.State, plan *events.Plan) bool {
	if plan.Stopped == 0 || plan.Routing == nil || len(plan.Routing.Order) == 0 {
		return false
	}
	returns := slices.Contains(plan.Waves, events.Activate) && !freshDue(s)
	damaged := len(s.Troubles.Lost.Cables) > 0 || len(s.Routing.BaseOrder) > 0
	return s.Pending().Has(projector.Undrain|projector.Release) || returns && damaged
}

// decideGently keeps the present order, and says so if no later return will bring the former one back.
func (r *Router) decideGently() (*events.Plan, error) {
	plan, err := r.decide(true)
	if err == nil && len(r.state.Troubles.Lost.Cables) == 0 && slices.Contains(plan.Waves, events.Activate) {
		plan.Notes = append(plan.Notes, "the switches keep their up/down order, since the former one would stop "+
			"traffic for a moment: `rebalance` may spread the load better")
	}
	return plan, err
}

// decide assigns LIDs, and takes the first proposal for LFTs that is proved safe.
func (r *Router) decide(gentle bool) (*events.Plan, error) {
	last := r.cache
	r.cache = cache{}
	j, err := newJob(r.state, last)
	if err != nil {
		return nil, err
	}
	j.Gentle = gentle
	if len(j.Graph.Switches) == 0 {
		_, err := j.proveOnVLs(&r.vls, &j.State.Routing, schedule.Schedule{}, nil)
		return j.assemble(r.changes.reason(r.state), &engine.Proposal{}, schedule.Schedule{}, false), err
	}
	if plan := r.putBack(j); plan != nil {
		return plan, nil
	}
	notes := j.addresses.Notes
	for attempt := range r.Engines.attempts(j) {
		r.enter(PhaseRoute)
		var plan *events.Plan
		proposal, err := attempt.propose(&j.Request)
		if err == nil {
			proposal.Notes = append(notes, proposal.Notes...)
			plan, err = r.prove(j, proposal)
		}
		j.Memory = nil
		if err == nil {
			return plan, nil
		}
		notes = append(notes, fmt.Sprintf("%s was set aside: %v", attempt.name, err))
	}
	return nil, fmt.Errorf("no safe LFTs were found: %s", notes[len(notes)-1])
}

// prove returns the plan with the first of a proposal's schedules that the verifier accepts.
func (r *Router) prove(j *job, proposal *engine.Proposal) (*events.Plan, error) {
	refusal := schedule.ErrUnsafeOrder
	r.enter(PhaseWaves)
	for waves := range proposal.Schedules {
		r.enter(PhaseVerify)
		proof, err := j.proveOnVLs(&r.vls, cmp.Or(proposal.Routing, &j.State.Routing), waves, j.takeGate())
		if errors.Is(err, schedule.ErrUnsafeOrder) {
			refusal = err
			r.enter(PhaseWaves)
			continue
		}
		if err != nil {
			return nil, err
		}
		r.cache = j.cache(proposal.Memory, waves.Waves)
		if waves.SLs == nil || proposal.Memory != nil {
			r.cache.gate = proof.Gate
		}
		if waves.Stopped > 0 && waves.SLs == nil && j.canWait() {
			waves, proof = j.reschedule(waves, proof)
			r.cache.drift.waves = slices.Concat(r.cache.drift.waves, waves.Waves)
		}
		r.cache.drift.count(j.Live)
		return j.assemble(r.changes.reason(r.state), proposal, waves, proof.PauseMulticast), nil
	}
	return nil, refusal
}

// freshDue says whether fresh routes were asked for, or were begun and not finished.
func freshDue(s *projector.State) bool {
	return s.Pending().Has(projector.Rebalance|projector.FreshRoutes) ||
		s.Pending().Has(projector.Configured) && !s.Routing.Found && engine.ListsDigest(s.Config) != s.Routing.Lists
}

// putBack returns the plan that ends a drain on the routes from before it. It returns nil if the cables are no longer
// the same, or if going back would stop a pair or change its SL.
func (r *Router) putBack(j *job) *events.Plan {
	s := r.state
	if !s.Pending().Has(projector.Undrain) || freshDue(s) || j.Unresponsive != nil {
		return nil
	}
	former := projector.RoutesToPutBack(s)
	if former == nil || former.Routing.Engine != s.Routing.Engine {
		return nil
	}
	proposal, err := proposeFormer(&j.Request, former)
	if err != nil {
		return nil
	}
	plan, err := r.prove(j, proposal)
	if err != nil || plan.Stopped+len(plan.Relevelled) > 0 {
		r.cache = cache{}
		return nil
	}
	return plan
}
