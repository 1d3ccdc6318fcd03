// Package whatif runs the live router on a state that nobody else uses, to tell what it would do.
package whatif

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router"
)

// Rehearsal runs a router with no log and no devices: every wave is taken as applied at once.
type Rehearsal struct {
	*router.Router

	// OnWave, if set, is called when the state has taken each wave.
	OnWave func(*events.Plan, events.Wave)
}

// Rehearse starts from a fabric that was just discovered, with blank LFTs. It leaves the topology alone.
func Rehearse(t *fabric.Topology, config events.Config) *Rehearsal {
	r := RehearseFrom(projector.NewState())
	r.Feed(&config)
	r.Feed(t.Observation())
	return r
}

// RehearseFrom takes ownership of a state, and goes on from there.
func RehearseFrom(state *projector.State) *Rehearsal { return &Rehearsal{Router: router.New(state)} }

// Feed folds a body as the next event.
func (r *Rehearsal) Feed(body events.Body) {
	header := events.Header{Schema: events.Schema, Kind: body.Kind(), Time: r.State().Time}
	r.Apply(events.Event{Seq: r.State().Seq + 1, Header: header, Body: body})
}

// A QoSRefusal is why the router would not put new settings of QoS in force.
type QoSRefusal string

func (r QoSRefusal) Error() string { return "the QoS is refused: " + string(r) }

// Settle decides and plays one plan. A plan that is refused comes with its reason as the error.
func (r *Rehearsal) Settle() (*events.Plan, error) {
	if r.State().Plan.Live || r.State().WaveFailed {
		r.Feed(&events.Observation{Trigger: events.OnSweep}) // ends the plan that was under way
	}
	changesQoS := r.State().Pending().Has(projector.QoSSettings)
	plan := r.Decide()
	r.Play(plan)
	if plan.Refused {
		return plan, errors.New(plan.Reason)
	}
	if changesQoS && plan.QoSRefusal != "" {
		return plan, QoSRefusal(plan.QoSRefusal)
	}
	return plan, nil
}

// Play folds a plan and an acknowledgement of each of its waves.
func (r *Rehearsal) Play(plan *events.Plan) {
	r.Feed(plan)
	for r.State().Plan.Live {
		wave := r.State().Plan.Done + 1
		r.Feed(&events.Applied{Plan: r.State().Plan.Seq, Wave: wave})
		if r.OnWave != nil {
			r.OnWave(plan, wave)
		}
	}
}
