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
