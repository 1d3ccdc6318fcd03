package router

import (
	"errors"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/fattree"
	"github.com/fabricctl/fabricctl/router/internal/waves"
	"github.com/fabricctl/fabricctl/router/updown"
)

// An engine proposes tables. An error makes the router turn to something safer.
type engine interface {
	// route computes tables from the cabling and the configuration alone.
	route(*job) (*draft, error)
	// repair makes the held tables sound, whatever they are, by what the state's Routing remembers.
	repair(*job) (*draft, error)
}

func engineNamed(name events.Engine) engine {
	switch name {
	case events.FatTree:
		return oneLane{name, fattree.Orders}
	case events.UpDown:
		return oneLane{name, updown.Orders}
	case events.LASH:
		return manyLanes{}
	}
	return nil
}

// A draft is the tables that an engine proposes, not yet ordered or proved.
type draft struct {
	routing *events.Routing // nil if it stays the same
	notes   []string

	// The tables, whole or as changes to those held.
	routes  fabric.Routes
	columns []waves.Column

	rule    waves.Rule
	mender  mender // nil if the engine has no quick repair
	checked bool   // the held tables stay as they are, and the verifier has found them sound

	relevelling *relevelling // in place of all those, from an engine with several lanes
}

// A mender is what an engine knows of its last draft. Once the switches hold that, it repairs the loss of cables
// at the touched switches just as the engine would, but sooner. It returns nil if it cannot, and is used only once.
type mender interface {
	mend(j *job, touched []fabric.Switch) *draft
}

func (d *draft) changes(held fabric.Routes) iter.Seq[waves.Column] {
	if d.routes != nil {
		return waves.Diff(held, d.routes)
	}
	return slices.Values(d.columns)
}

// An attempt is one way to come by a draft.
type attempt struct {
	name    string
	propose func(*job) (*draft, error)
}

// attempts lists what to try, in order.
func (r *Router) attempts(j *job) []attempt {
	var attempts []attempt
	name, why := choose(j)
	// The shape is judged anew only when the fabric gains, so that a failure never changes the engine.
	reconsider := j.activate || r.state.Configured > r.state.Settled
	current := engineNamed(r.state.Routing.Engine)
	attempts = append(attempts, afresh(name, why))
	switch {
	case j.takesOver():
		attempts = slices.Insert(attempts, 0, attempt{"the routing found in place", takeOver})
	case current == nil || freshDue(j.state):
	case r.state.Routing.Found:
		attempts = slices.Insert(attempts, 0, attempt{"the repair", func(j *job) (*draft, error) { return repairFound(j, j.state.Routing) }})
	default:
		repair := attempt{"the repair", current.repair}
		if reconsider && name != r.state.Routing.Engine {
			attempts = append(attempts, repair)
		} else {
			attempts = slices.Insert(attempts, 0, repair)
		}
	}
	if name != events.UpDown {
		attempts = append(attempts, afresh(events.UpDown, couldNotRoute(name)))
	}
	return attempts
}

func afresh(name events.Engine, why string) attempt {
	return attempt{"routing by " + string(name), func(j *job) (*draft, error) {
		chosen := engineNamed(name)
		if chosen == nil {
			return nil, errors.New("this version has no such engine")
		}
		d, err := chosen.route(j)
		if err == nil {
			d.routing.Why = why
		}
		return d, err
	}}
}
