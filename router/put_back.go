package router

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/lash"
	"github.com/fabricctl/fabricctl/router/schedule"
)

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

func proposeFormer(r *engine.Request, former *projector.FormerRoutes) (*engine.Proposal, error) {
	routes := formerLFTs(r, former.LFTs)
	if former.Routing.Engine == events.LASH {
		return lash.PutBack(r, routes, former.SLs)
	}
	routing := former.Routing
	routing.Renewed, routing.Grown = r.State.Routing.Renewed, r.State.Routing.Grown
	proposal := &engine.Proposal{Routing: &routing}
	if switches := order.Switches(r.Graph, routing.Order); len(switches) == len(r.Graph.Switches) {
		proposal.Schedules = r.To(routes, order.New(switches))
		return proposal, nil
	}
	var wave fabric.Wave // LFTs that a takeover found in place may follow no order
	for s := range routes {
		wave = append(wave, fabric.Edit{Switch: fabric.Switch(s), Runs: r.Held[s].Diff(routes[s])})
	}
	waves := lash.RescheduleOnOneVL(r, []fabric.Wave{wave})
	waves.SLs.Rows = nil
	proposal.Schedules = schedule.Only(waves)
	return proposal, nil
}

// formerLFTs returns the LFTs from before a drain, but with the present entries for hosts that came or moved since.
func formerLFTs(r *engine.Request, lfts fabric.LFTs) fabric.Routes {
	routes := r.Graph.Routes(lfts)
	for lid, home := range r.Graph.Homes {
		if home.Switch == fabric.NoSwitch || routes[home.Switch][lid] == home.Port {
			continue
		}
		for s := range routes {
			routes[s][lid] = r.Held[s][lid]
		}
	}
	return routes
}

// isSeamless says whether routes can leave a cable with no pause for any pair, and no change of SL.
func (r *Router) isSeamless(cable fabric.Cable) bool {
	trial := &Router{Engines: r.Engines, state: projector.WithQuarantine(r.state, cable)}
	plan := trial.Decide()
	return !plan.Refused && plan.Stopped+len(plan.Relevelled) == 0
}
