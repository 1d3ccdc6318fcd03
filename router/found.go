package router

import (
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/internal/paths"
	"github.com/fabricctl/fabricctl/router/lash"
)

// repairFound looks after tables that were found in place. While they are sound it changes no entry. Otherwise it
// takes the first of these that serves:
//
//  1. If an order allows all working paths, the repair of the engines that have one, which is the quickest.
//  2. LASH's repair, on one lane. It needs no order, but can be cornered.
//  3. The repair under an order that forbids few working paths, which then move.
func repairFound(j *job, routing events.Routing) (*draft, error) {
	o, exact := j.orderOfFound(routing)
	if !exact {
		routing.Order = nil
		if j.untouched() {
			return &draft{routing: j.ifNew(routing), rule: upDownRule{o}, checked: true}, nil
		}
		if d := repairWithoutOrder(j, routing); d != nil {
			return d, nil
		}
	}
	net := paths.NewNet(j.Graph, o, j.Held)
	repair := net.Repair(j.closed())
	d := repairDraft(j, net, repair, o)
	if j.takesOver() {
		routing.Peak = net.Peak()
	}
	switch {
	case j.grew() || len(repair.New) > 0:
		net, grown := welcome(j, net, repair)
		if grown > 0 {
			net.TrimTo(routing.Peak) // so that balance does not decay as cables come and go
			routing.Grown = grown
		}
		d = wholeDraft(j, net)
	case len(repair.Columns) > 0 && j.untouched():
		d = &draft{rule: d.rule, checked: true} // what breaks the order carries no hosts' traffic, and can wait for a failure
	}
	if !slices.Equal(o.Switches, j.switches(routing.Order)) {
		routing.Order = j.guids(o.Switches)
	}
	if !exact {
		d.notes = append(d.notes, "no safe repair keeps all of the paths that were found in place, so some that work have moved")
	}
	d.routing = j.ifNew(routing)
	return d, nil
}

// orderOfFound returns the order on record, while that serves, and otherwise fits one to the tables.
func (j *job) orderOfFound(routing events.Routing) (o *order.Order, exact bool) {
	if known := j.switches(routing.Order); len(known) == len(j.Graph.Switches) {
		if mended, kept := order.New(known).Mend(j.Graph, j.Graph.Parts()); kept {
			return mended, true
		}
	}
	usual := engineNamed(routing.Engine).(oneLane).orders(j.Graph, givenRoots(j.Graph, j.state.Config))
	return order.Fit(j.Graph, j.Held, usual[0].Order)
}

// repairWithoutOrder returns nil unless it is proved to stop no working path.
func repairWithoutOrder(j *job, routing events.Routing) *draft {
	held, hush := j.withoutSilent()
	ledger := lash.OneVL(j.Graph)
	ledger.Spare = j.unwanted()
	change, err := lash.Repair(j.Start.Graph, j.Graph, held, ledger, 1)
	if err != nil || change.Afresh || change.Paused > 0 {
		return nil
	}
	waves := j.relevelling(hush, change)
	waves.rows = nil
	if waves.prove(j) != nil {
		return nil
	}
	return &draft{relevelling: waves, routing: &routing}
}

// unwanted lists, rising, the ports between switches that are not to be given a share of the traffic if they are idle.
func (j *job) unwanted() (ends []events.PortID) {
	grew := j.grew()
	for s, v := range j.Graph.Switches {
		for _, link := range v.Links {
			if !grew || j.Waiting != nil && !j.Waiting.Has(fabric.Switch(s), link.Port) {
				ends = append(ends, events.PortID{Node: v.GUID, Port: link.Port})
			}
		}
	}
	return ends
}

// untouched says whether the held tables need no change. They may lack paths to and from switches, as OpenSM's
// often do, but not those by which traps reach the manager.
func (j *job) untouched() bool {
	if j.grew() || j.leadsAstray() {
		return false
	}
	report := verify.Check(j.Graph, j.Held, nil)
	return report.Sound()
}

// leadsAstray says whether some entry leads into a port that is closed or has lost its cable, or a switch does
// not reach the manager.
func (j *job) leadsAstray() bool {
	g, closed := j.Graph, j.closed()
	for s := range fabric.Switch(len(g.Switches)) {
		for lid, port := range j.Held[s] {
			home := g.Homes[lid]
			ends := g.Next(s, port) == fabric.NoSwitch && home != fabric.Home{Switch: s, Port: port}
			if port != events.NoRoute && (closed.Has(s, port) || ends && home.Switch != fabric.NoSwitch) {
				return true
			}
		}
	}
	return !j.allReach(j.manager)
}

// allReach says whether every switch in a LID's part has a path to it.
func (j *job) allReach(lid events.LID) bool {
	home, parts := j.Graph.Homes[lid].Switch, j.Graph.Parts()
	if home == fabric.NoSwitch {
		return true
	}
	for from, part := range parts {
		s := fabric.Switch(from)
		for hops := 0; s != home && s != fabric.NoSwitch && hops < len(parts); hops++ {
			s = j.Graph.Next(s, j.Held[s][lid])
		}
		if s != home && part == parts[home] {
			return false
		}
	}
	return true
}

// ifNew returns a routing for a plan, which leaves out one that stays the same.
func (j *job) ifNew(routing events.Routing) *events.Routing {
	if reflect.DeepEqual(routing, j.state.Routing) {
		return nil
	}
	return &routing
}
