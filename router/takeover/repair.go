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
	m := onevl.NewMend(r)
	exact := findOrder(r, m, by, &routing)
	if !exact {
		routing := routing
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
	net, growth := m.Do()
	if Due(r) {
		routing.Peak = net.Peak()
	}
	if growth.Cables {
		paths.TrimTo(net, routing.Peak) // so that balance does not decay as cables come and go
		routing.Grown = r.State.Seq
	}
	p, columns := onevl.ProposeEdits(r, net)
	if growth.Hosts == 0 && len(columns) > 0 && !mendsACut(r, columns) {
		p = cmp.Or(keep(r), p) // what breaks the order but carries no hosts' traffic can wait for a failure
	}
	if !exact {
		p.Notes = append(p.Notes,
			"no safe repair keeps all of the paths that were found in place, so some that work have moved")
	}
	p.Routing = ifNew(r, routing)
	return p
}

// findOrder gives a repair the order on record, while that serves, and otherwise records one that it fits to the LFTs.
func findOrder(r *engine.Request, m *paths.Mend, by Orderer, routing *events.Routing) (exact bool) {
	known := order.Switches(r.Graph, routing.Order)
	if 2*len(known) >= len(r.Graph.Switches) && onevl.Reorder(m, routing, known, r.Gentle) {
		return true
	}
	m.Order, exact = order.Fit(r.Graph, r.Held, by.Orders(r)[0].Order)
	routing.Order, routing.BaseOrder = order.GUIDs(r.Graph, m.Order.Switches), nil
	return exact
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
	for s := range fabric.Switch(len(r.Held)) {
		for lid := range r.Held[s] {
			if isDead(r, s, events.LID(lid)) {
				return true
			}
		}
	}
	return false
}

// mendsACut is leadsToDeadPort for only the entries that a repair changes.
func mendsACut(r *engine.Request, columns []schedule.Column) bool {
	for _, column := range columns {
		if slices.ContainsFunc(column.Changes, func(c schedule.Change) bool { return isDead(r, c.Switch, column.LID) }) {
			return true
		}
	}
	return false
}

func isDead(r *engine.Request, s fabric.Switch, lid events.LID) bool {
	port, home := r.Held[s][lid], r.Graph.Homes[lid]
	lost := r.Graph.Next(s, port) == fabric.NoSwitch && home != fabric.Home{Switch: s, Port: port}
	return port != events.NoRoute && (r.Closed.Has(s, port) || lost && home.Switch != fabric.NoSwitch)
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
