// Package takeover keeps the LFTs that another subnet manager has left in the switches, and repairs them, so that
// becoming master moves no traffic.
package takeover

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Orderer is an engine that routes under an order of the switches. LFTs found in place are repaired in its name.
type Orderer interface {
	Name() events.Engine
	Orders(*engine.Request) []order.Candidate
}

// Due says whether hosts run on LFTs that no plan in this log has written or accepted.
func Due(r *engine.Request) bool {
	s := r.State
	foreign := s.Routing.Engine == "" || s.Pending().Has(projector.ForeignRoutes)
	return foreign && r.Running && !s.Pending().Has(projector.Rebalance) && !schedule.Blank(r.Held)
}

// Accept keeps the held LFTs, unless they can deadlock or most paths are missing. LFTs with a credit loop on one VL
// may be safe on several, so they are offered to those of the engines that can tell their own.
func Accept(r *engine.Request, by Orderer, engines []engine.Engine) (*engine.Proposal, error) {
	report := verify.Check(r.Live, r.Held, nil)
	if report.CreditLoop {
		p := adopt(r, engines)
		if p != nil {
			return p, nil
		}
		return nil, fmt.Errorf("on one VL it has a credit loop through %s", r.State.Topology.PortName(report.Loop[0]))
	}
	hosts := 0
	for _, v := range r.Graph.Switches {
		hosts += v.Servers()
	}
	if pairs := hosts * (hosts - 1); 2*report.Unreachable > pairs {
		return nil, fmt.Errorf("it leaves %d of %d pairs of hosts apart", report.Unreachable, pairs)
	}
	const why = "the LFTs that were found in place are kept, and only repaired, until `rebalance`"
	p := Repair(r, by, events.Routing{Engine: by.Name(), Why: why, Lanes: 1, Found: true})
	if report.Unreachable > 0 {
		const format = "the routing found in place left %d pairs of hosts apart, so those get new paths"
		p.Notes = slices.Insert(p.Notes, 0, fmt.Sprintf(format, report.Unreachable))
	}
	return p, nil
}

func adopt(r *engine.Request, engines []engine.Engine) *engine.Proposal {
	for _, e := range engines {
		adopter, ok := e.(engine.Adopter)
		if !ok {
			continue
		}
		p := adopter.Adopt(r)
		if p != nil {
			return p
		}
	}
	return nil
}
