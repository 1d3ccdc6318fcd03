package router

import (
	"fmt"
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// prove orders a draft in the gentlest waves that the gate lets through, and returns the plan.
// The gate, unless it is nil, has the held tables already.
func (r *Router) prove(j *job, d *draft, gate *verify.Gate) (*events.Plan, error) {
	if d.checked {
		j.hush = false
		if len(j.state.Multicast.Trees) > 0 {
			if _, err := j.beside(nil, realTraffic, (*verify.Gate).Safe); err != nil {
				j.hush = true // entries for LIDs that have left make the loop, so the trees cannot be judged
			}
		}
		return r.assemble(j, d, waves.Schedule{}), nil
	}
	if d.relevelling != nil {
		r.enter(PhaseVerify)
		if err := d.relevelling.prove(j); err != nil {
			return nil, err
		}
		return r.assemble(j, d, d.relevelling.Schedule), nil
	}
	var refusal error
	for schedule := range r.schedules(j, d) {
		r.enter(PhaseVerify)
		var unsafe, err error
		gate, err = j.beside(gate, nil, func(gate *verify.Gate) error {
			unsafe = pass(gate, schedule.Waves)
			if unsafe != nil {
				return unsafe
			}
			return gate.Complete()
		})
		if unsafe != nil {
			gate, refusal = nil, unsafe
			continue
		}
		if err != nil {
			return nil, err
		}
		if schedule.Stopped > 0 && j.mayEase() {
			schedule = j.ease(schedule)
		}
		if d.mender != nil && !j.oneSided {
			r.warm = &warmth{basis: j.state.Seq, graph: j.Start.Graph, shunned: j.shunned, held: j.Held, gate: gate, mender: d.mender}
		}
		return r.assemble(j, d, schedule), nil
	}
	return nil, fmt.Errorf("no order of waves is safe: %w", refusal)
}

// schedules yields ways to order a draft, the gentlest first.
func (r *Router) schedules(j *job, d *draft) iter.Seq[waves.Schedule] {
	return func(yield func(waves.Schedule) bool) {
		r.enter(PhaseWaves)
		if d.routes != nil && waves.Blank(j.Held) {
			yield(waves.Load(d.routes))
			return
		}
		// try says whether to go on to another strategy.
		try := func(strategy waves.Strategy) bool {
			r.enter(PhaseWaves)
			schedule, found := waves.Plan(j.Start, d.changes(j.Held), d.rule, strategy)
			return !found || yield(schedule)
		}
		byRule, found := waves.Plan(j.Start, d.changes(j.Held), d.rule, waves.ByRule)
		if (!found || byRule.Stopped > 0) && !try(waves.NearestFirst) {
			return
		}
		if !found || yield(byRule) {
			try(waves.DropFirst)
		}
	}
}

func pass(gate *verify.Gate, tables []fabric.Wave) error {
	for _, wave := range tables {
		if err := gate.Wave(wave); err != nil {
			return err
		}
	}
	return nil
}
