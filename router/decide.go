package router

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/lids"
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
	plan := r.decideFromCache()
	if plan != nil {
		return plan
	}
	plan, err := r.decideFromState(false)
	reorders := err == nil && plan.Routing != nil && len(plan.Routing.Order) > 0
	if reorders && plan.Stopped > 0 && s.Pending().Has(projector.Undrain|projector.Release) {
		plan, err = r.decideFromState(true) // better balance is no reason for an undrain to cut anyone off
	}
	if err != nil {
		return &events.Plan{Basis: s.Seq, Refused: true, Reason: err.Error()}
	}
	if s.Pending().Has(projector.Rebalance) {
		return r.weighRebalance(plan)
	}
	return plan
}

// decideFromCache returns the plan that decideFromState would, or nil if it has no quick way to it.
func (r *Router) decideFromCache() *events.Plan {
	s, c := r.state, r.cache
	r.cache = nil
	const settings = projector.Configured | projector.PartitionSettings | projector.QoSSettings
	const notLosses = projector.Restart | settings | projector.Exclusions
	if c == nil || !s.Marks.SettledOn(c.basis) || s.Pending().Has(notLosses) || freshDue(s) {
		return nil
	}
	j := jobOn(s, c.live.Without(c.touched, s.Topology, s.DecidedLID), c.held)
	if !j.exclusion.Same(c.exclusion) {
		return nil
	}
	r.enter(PhaseRoute)
	proposal := c.repairer.RepairLoss(&j.Request, c.touched)
	if proposal == nil {
		return nil
	}
	r.enter(PhaseVerify)
	c.gate.Recable(j.Live)
	plan, err := r.prove(j, proposal, c.gate)
	if err != nil {
		return nil
	}
	return plan
}

// decideFromState assigns LIDs, and takes the first proposal for LFTs that is proved safe.
func (r *Router) decideFromState(gentle bool) (*events.Plan, error) {
	r.cache = nil
	addresses, err := lids.Assign(r.state)
	if err != nil {
		return nil, err
	}
	j := newJob(r.state, addresses)
	j.Gentle = gentle
	if len(j.Graph.Switches) == 0 {
		_, err := j.proveOnVLs(&r.vls, &j.State.Routing, schedule.Schedule{}, nil)
		return j.assemble(r.changes.reason(r.state), &engine.Proposal{}, schedule.Schedule{}, false), err
	}
	notes := addresses.Notes
	for _, attempt := range r.Engines.attempts(j) {
		r.enter(PhaseRoute)
		var plan *events.Plan
		proposal, err := attempt.propose(&j.Request)
		if err == nil {
			proposal.Notes = append(notes, proposal.Notes...)
			plan, err = r.prove(j, proposal, nil)
		}
		if err == nil {
			return plan, nil
		}
		notes = append(notes, fmt.Sprintf("%s was set aside: %v", attempt.name, err))
	}
	return nil, fmt.Errorf("no safe LFTs were found: %s", notes[len(notes)-1])
}

// prove returns the plan with the first of a proposal's schedules that the verifier accepts.
// The gate, unless it is nil, has the held LFTs already.
func (r *Router) prove(j *job, proposal *engine.Proposal, gate *verify.Gate) (*events.Plan, error) {
	refusal := schedule.ErrUnsafeOrder
	r.enter(PhaseWaves)
	for waves := range proposal.Schedules {
		r.enter(PhaseVerify)
		proof, err := j.proveOnVLs(&r.vls, cmp.Or(proposal.Routing, &j.State.Routing), waves, gate)
		if errors.Is(err, schedule.ErrUnsafeOrder) {
			gate, refusal = nil, err
			r.enter(PhaseWaves)
			continue
		}
		if err != nil {
			return nil, err
		}
		if proposal.Quick != nil && !j.oneSided && len(j.pkeys.Withheld) == 0 {
			r.cache = newCache(j, proof.Gate, proposal.Quick)
		}
		if waves.Stopped > 0 && waves.SLs == nil && j.canWait() {
			waves, proof = j.reschedule(waves, proof)
		}
		return j.assemble(r.changes.reason(r.state), proposal, waves, proof.PauseMulticast), nil
	}
	return nil, refusal
}

// freshDue says whether fresh routes were asked for, or were begun and not finished.
func freshDue(s *projector.State) bool {
	return s.Pending().Has(projector.Rebalance|projector.FreshRoutes) ||
		s.Pending().Has(projector.Configured) && !s.Routing.Found && engine.ListsDigest(s.Config) != s.Routing.Lists
}
