// Package router decides what a fabric's devices should hold: LIDs, LFTs, MFTs, and the waves in which to write them.
// A Router has no clock and does no I/O. What it decides depends only on the State, so a rehearsal is the same code
// as live routing; its caches only make the answer come sooner.
//
// A plan is made in steps, each by a package of its own: lids assigns addresses, policy excludes cables, an engine
// or takeover proposes LFTs, and schedule has their waves proved. This package assembles the result.
package router

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/multicast"
	"github.com/fabricctl/fabricctl/router/policy"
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
	// Engines are those that it may use. New sets them to this package's list.
	Engines EngineList
	// OnPhase, if set, is told when each phase begins, which is when the one before it ends.
	OnPhase func(Phase)

	state      *projector.State
	changes    changes
	cache      cache
	multicast  multicast.Planner
	quarantine policy.Quarantiner
	ports      policy.PortPlanner
	vls        policy.VLPlanner
}

// New returns a router that takes ownership of a state.
func New(state *projector.State) *Router { return &Router{Engines: Engines, state: state} }

// State returns the router's state, which the caller must not change.
func (r *Router) State() *projector.State { return r.state }

// Apply folds the next event.
func (r *Router) Apply(event events.Event) {
	if seen, ok := event.Body.(*events.Observation); ok {
		r.changes.note(r.state, seen)
		r.vls.Note(seen, event.Seq)
	}
	r.multicast.Note(r.state, event)
	r.cache.before(r.state, event)
	r.state.Apply(event)
	r.cache.after(r.state, event)
	if _, ok := event.Body.(*events.Plan); ok && r.state.Plan.Seq == event.Seq {
		r.changes = changes{}
	}
}

// Next returns the decision that is due, if any, and its cause. It must be folded before the next is asked for.
func (r *Router) Next(now time.Time) (decision events.Body, cause events.Seq) {
	s := r.state
	if s.Config.Observe || s.Master != 0 {
		return nil, 0
	}
	quarantine, cause := r.quarantine.Next(s, now, r.isSeamless)
	if quarantine != nil {
		return quarantine, cause
	}
	if plan := r.ports.Urgent(s); plan != nil {
		return plan, s.Need()
	}
	// An observation ends the trees under way, so only what an operator asks for waits for them.
	if s.AwaitsPlan() && !s.MFTPlan.Live {
		plan := r.Decide()
		plan.MLIDs = multicast.NewMLIDs(s)
		return plan, s.Need()
	}
	trees := r.multicast.Next(s, r.cache.unicast(s), now)
	if s.Converged() && r.multicast.NeedsFreshRoutes(s) {
		return &events.Rebalance{User: "the router", Why: multicast.NoRoom}, s.Plan.Seq
	}
	if trees != nil {
		return trees, s.Seq
	}
	if plan := r.ports.Next(s); plan != nil {
		return plan, s.Maintenance.Ports[plan.Ports[0].PortID].Seq
	}
	return nil, 0
}

// isSeamless says whether routes can leave a cable with no pause for any pair, and no change of SL.
func (r *Router) isSeamless(cable fabric.Cable) bool {
	trial := &Router{Engines: r.Engines, state: projector.WithQuarantine(r.state, cable)}
	plan := trial.Decide()
	return !plan.Refused && plan.Stopped+len(plan.Relevelled) == 0
}

// HostOrder returns the servers' ports in the order in which MPI jobs should take them, compute hosts first.
// It is nil unless the engine in use has such an order.
func (r *Router) HostOrder() []events.PortID {
	orderer, ok := r.Engines.named(r.state.Routing.Engine).(engine.HostOrderer)
	if !ok {
		return nil
	}
	return orderer.HostOrder(fabric.NewGraph(r.state.Topology, r.state.DecidedLID), r.state.Config)
}

func (r *Router) enter(phase Phase) {
	if r.OnPhase != nil {
		r.OnPhase(phase)
	}
}
