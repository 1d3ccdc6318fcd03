package takeover

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/internal/onevl"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/internal/paths"
	"github.com/fabricctl/fabricctl/router/lash"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Repair looks after LFTs that were found in place. While they are sound it changes no entry. Otherwise it takes
// the first of these that serves:
//
//  1. If an order allows all working paths, the repair of the engines that have one, which is the quickest.
//  2. LASH's repair, on one VL. It needs no order, but may find no safe path.
//  3. The repair under an order that forbids few working paths, which then move.
func Repair(r *engine.Request, by Orderer, routing events.Routing) *engine.Proposal {
	o, exact := orderOf(r, by, routing)
	if !exact {
		routing.Order = nil
		p := keep(r)
		if p != nil {
			p.Routing = ifNew(r, routing)
			return p
		}
		p = repairWithoutOrder(r, routing)
		if p != nil {
			return p
		}
	}
	net := paths.NewNet(r.Graph, o, r.Held)
	repair := paths.RepairAll(net, r.Closed)
	p := onevl.ProposeRepair(r, net, repair, o)
	if Due(r) {
		routing.Peak = net.Peak()
	}
	switch {
	case r.Gained || len(repair.New) > 0:
		net = onevl.UseGains(r, net, repair)
		if r.Gained {
			paths.TrimTo(net, routing.Peak) // so that balance does not decay as cables come and go
			routing.Grown = r.State.Seq
		}
		p = onevl.ProposeLFTs(r, net)
	case len(repair.Columns) > 0:
		p = cmp.Or(keep(r), p) // what breaks the order but carries no hosts' traffic can wait for a failure
	}
	if !slices.Equal(o.Switches, order.Switches(r.Graph, routing.Order)) {
		routing.Order = order.GUIDs(r.Graph, o.Switches)
	}
	if !exact {
		p.Notes = append(p.Notes,
			"no safe repair keeps all of the paths that were found in place, so some that work have moved")
	}
	p.Routing = ifNew(r, routing)
	return p
}

// orderOf returns the order on record, while that serves, and otherwise fits one to the LFTs.
func orderOf(r *engine.Request, by Orderer, routing events.Routing) (o *order.Order, exact bool) {
	known := order.Switches(r.Graph, routing.Order)
	if len(known) == len(r.Graph.Switches) {
		connected, kept := order.New(known).Reconnect(r.Graph, r.Graph.Parts())
		if kept {
			return connected, true
		}
	}
	return order.Fit(r.Graph, r.Held, by.Orders(r)[0].Order)
}

// repairWithoutOrder returns nil unless it is proved to stop no working path.
func repairWithoutOrder(r *engine.Request, routing events.Routing) *engine.Proposal {
	waves, found := lash.RepairOnOneVL(r, sparePorts(r))
	if !found {
		return nil
	}
	_, err := waves.Prove(r.State, r.Live, nil)
	if err != nil {
		return nil
	}
	return &engine.Proposal{Schedules: schedule.Only(waves), Routing: &routing}
}

// sparePorts lists, rising, the ports between switches that get no share of the traffic if they are idle.
func sparePorts(r *engine.Request) (ports []events.PortID) {
	for s, v := range r.Graph.Switches {
		for _, link := range v.Links {
			if !r.Gained || r.Waiting != nil && !r.Waiting.Has(fabric.Switch(s), link.Port) {
				ports = append(ports, events.PortID{Node: v.GUID, Port: link.Port})
			}
		}
	}
	return ports
}

// keep returns nil if the held LFTs need a change. They may lack paths to and from switches, but not those by which
// traps reach the manager.
func keep(r *engine.Request) *engine.Proposal {
	if r.Gained || leadsToDeadPort(r) || !trapsArrive(r) {
		return nil
	}
	nothing, sound := schedule.Keep(r.Graph, r.Held)
	if !sound {
		return nil
	}
	return &engine.Proposal{Schedules: schedule.Only(nothing)}
}

// leadsToDeadPort says whether some entry leads into a port that is closed or has lost its cable.
func leadsToDeadPort(r *engine.Request) bool {
	g := r.Graph
	for s := range fabric.Switch(len(g.Switches)) {
		for lid, port := range r.Held[s] {
			home := g.Homes[lid]
			lost := g.Next(s, port) == fabric.NoSwitch && home != fabric.Home{Switch: s, Port: port}
			if port != events.NoRoute && (r.Closed.Has(s, port) || lost && home.Switch != fabric.NoSwitch) {
				return true
			}
		}
	}
	return false
}

// trapsArrive says whether every switch in the manager's part has a path to it.
func trapsArrive(r *engine.Request) bool {
	home, parts := r.Graph.Homes[r.SMLID], r.Graph.Parts()
	if home.Switch == fabric.NoSwitch {
		return true
	}
	tracer := fabric.NewTracer(r.Graph, r.Held)
	tracer.SetDestination(r.SMLID, home)
	for s, part := range parts {
		if part == parts[home.Switch] && !tracer.Arrives(fabric.Switch(s)) {
			return false
		}
	}
	return true
}

// ifNew returns a routing for a plan, which leaves out one that stays the same.
func ifNew(r *engine.Request, routing events.Routing) *events.Routing {
	if reflect.DeepEqual(routing, r.State.Routing) {
		return nil
	}
	return &routing
}
