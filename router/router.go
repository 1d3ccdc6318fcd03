// Package router decides what a fabric's devices should hold: LIDs, forwarding tables, and the waves in which
// to write them. A Router has no clock and does no I/O. What it decides depends only on the State, so a
// rehearsal is the same code as live routing; its caches only make the answer come sooner.
package router

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// Phase is a part of Decide.
type Phase string

// The phases. Any but the last may come more than once, or not at all.
const (
	PhasePrepare Phase = "prepare" // LIDs and the dense graph
	PhaseRoute   Phase = "route"   // the engine alone
	PhaseWaves   Phase = "waves"
	PhaseVerify  Phase = "verify"
	PhaseDone    Phase = "done"
)

// Router follows a log and plans changes. It is not safe for concurrent use.
type Router struct {
	// OnPhase, if set, is told when each phase begins, which is when the one before it ends.
	OnPhase func(Phase)

	state *projector.State
	news  news
	warm  *warmth // nil if the next plan must start from the state alone

	forestry forestry

	reviewed events.Seq // the plan after which quarantined cables were last found not to be needed
}

// New returns a router that takes ownership of a state.
func New(state *projector.State) *Router { return &Router{state: state} }

// State returns the router's state, which the caller must not change.
func (r *Router) State() *projector.State { return r.state }

// Apply folds the next event.
func (r *Router) Apply(event events.Event) {
	if seen, ok := event.Body.(*events.Observation); ok {
		r.news.note(r.state, seen)
		if !r.warm.follows(r.state, seen) {
			r.warm = nil
		}
	}
	r.forestry.note(r.state, event)
	r.state.Apply(event)
	if _, ok := event.Body.(*events.Plan); ok && r.state.Plan.Seq == event.Seq {
		r.news = news{}
	}
}

// Decide returns the plan that the state awaits. It assumes nothing about how much of it will be applied.
func (r *Router) Decide() *events.Plan {
	defer r.enter(PhaseDone)
	r.enter(PhasePrepare)
	warm := r.warm
	r.warm = nil
	if plan := r.decideWarm(warm); plan != nil {
		return plan
	}
	plan, err := r.decideCold(false)
	if s := r.state; err == nil && plan.Stopped > 0 && s.Undrained > s.Settled && plan.Routing != nil && len(plan.Routing.Order) > 0 {
		plan, err = r.decideCold(true) // better balance is no reason for an undrain to cut anyone off
	}
	if err != nil {
		return &events.Plan{Basis: r.state.Seq, Refused: true, Reason: err.Error()}
	}
	if r.state.Rebalance > r.state.Settled {
		return r.weighRebalance(plan)
	}
	return plan
}

// decideCold plans from the state alone. It tries a repair, then fresh routes, then fresh routes by the engine
// that can route anything, and takes the first that the gate lets through.
func (r *Router) decideCold(keepOrder bool) (*events.Plan, error) {
	lids, err := assignLIDs(r.state)
	if err != nil {
		return nil, err
	}
	j := r.newJob(lids)
	j.keepOrder, r.warm = keepOrder, nil
	if len(j.Graph.Switches) == 0 {
		return r.assemble(j, &draft{}, waves.Schedule{}), nil
	}
	notes := lids.notes
	for _, attempt := range r.attempts(j) {
		r.enter(PhaseRoute)
		d, err := attempt.propose(j)
		if err == nil {
			d.notes = append(notes, d.notes...)
			var plan *events.Plan
			plan, err = r.prove(j, d, nil)
			if err == nil {
				return plan, nil
			}
		}
		notes = append(notes, fmt.Sprintf("%s was set aside: %v", attempt.name, err))
	}
	return nil, fmt.Errorf("no safe tables were found: %s", notes[len(notes)-1])
}

// HostOrder returns the servers' ports in the order in which MPI jobs should take them, compute hosts first.
// It is nil unless the fabric is routed as a tree.
func (r *Router) HostOrder() []events.PortID {
	if r.state.Routing.Engine != events.FatTree {
		return nil
	}
	hosts, _ := lineup(fabric.NewGraph(r.state.Topology, r.state.DecidedLID), r.state.Config)
	ends := make([]events.PortID, len(hosts))
	for i, host := range hosts {
		ends[i] = host.PortID
	}
	return ends
}

func (r *Router) enter(phase Phase) {
	if r.OnPhase != nil {
		r.OnPhase(phase)
	}
}
