package router

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/internal/paths"
)

// oneLane is an engine that needs nothing but an order of the switches. Such engines differ in the orders they offer.
type oneLane struct {
	name   events.Engine
	orders func(g *fabric.Graph, roots []fabric.Switch) []order.Candidate
}

func (e oneLane) route(j *job) (*draft, error) { return e.propose(j, e.request(j).Route()), nil }

func (e oneLane) request(j *job) paths.Request {
	hosts, compute := lineup(j.Graph, j.state.Config)
	candidates := e.orders(j.Graph, givenRoots(j.Graph, j.state.Config))
	return paths.Request{Graph: j.Graph, Candidates: candidates, Lineup: hosts, Compute: compute}
}

func (e oneLane) propose(j *job, fresh paths.Fresh, notes ...string) *draft {
	name, why := choose(j)
	if name != e.name {
		why = j.state.Routing.Why
	}
	d := wholeDraft(j, fresh.Net)
	d.routing = &events.Routing{
		Engine: e.name, Why: why, Lanes: 1, Roots: j.guids(fresh.Roots), Order: j.guids(fresh.Order.Switches),
		Lists: digest(j.state.Config), Renewed: j.state.Seq,
	}
	if len(j.state.Config.Roots) > 0 && len(givenRoots(j.Graph, j.state.Config)) == 0 {
		notes = append(notes, "none of the given roots is in the fabric, so roots were found from its shape")
	}
	d.notes = notes
	return d
}

func (e oneLane) repair(j *job) (*draft, error) {
	known := j.switches(j.state.Routing.Order)
	if len(known) < len(j.Graph.Switches) {
		return e.propose(j, e.request(j).Route(), "routed afresh, to make use of new switches"), nil
	}
	old := order.New(known)
	mended, kept := old.Mend(j.Graph, j.Graph.Parts())
	net := paths.NewNet(j.Graph, mended, j.Held)
	repair := net.Repair(j.closed())
	d := repairDraft(j, net, repair, old)
	if j.grew() || len(repair.New) > 0 {
		return e.grow(j, net, repair, d.routing), nil
	}
	if !kept {
		d.notes = append(d.notes, "the failure left switches with no way up, so they have a new order; working paths that it forbids have moved")
	}
	return d, nil
}

// grow spreads traffic over the cables or hosts that the fabric has gained. It takes fresh routes at once if they
// make a perfect tree perfect again. Otherwise it takes the mildest of these that balances about as well as fresh
// routes: to move traffic on to the gain alone, to relieve the busiest channels too, or to route everything again
// under the present order, which drops nothing. If none does, the fabric has outgrown that order.
func (e oneLane) grow(j *job, net *paths.Net, repair paths.Repair, routing *events.Routing) *draft {
	request := e.request(j)
	present := []order.Candidate{{Order: net.Order, Roots: j.switches(j.state.Routing.Roots)}}
	if j.keepOrder {
		request.Candidates = present
	}
	if fresh, regular := request.Regular(); regular {
		return e.propose(j, fresh)
	}
	net, grown := welcome(j, net, repair)
	if grown > 0 {
		routing = cmp.Or(routing, new(j.state.Routing))
		routing.Grown = grown
	}
	moved := grown > 0
	if !within(net.Peak(), net.Floor()) {
		fresh := request.Route()
		if !within(net.Peak(), fresh.Peak()) {
			net.Trim()
			moved = true
		}
		if peak := net.Peak(); !within(peak, fresh.Peak()) {
			request.Candidates = present
			if milder := request.Route(); within(milder.Peak(), fresh.Peak()) {
				fresh = milder
			}
			return e.propose(j, fresh, fmt.Sprintf("routed afresh, which takes %d%% off the busiest cable", 100-100*fresh.Peak()/peak))
		}
	}
	if moved {
		net.FanAll()
	}
	d := wholeDraft(j, net)
	d.routing = routing
	return d
}

// welcome returns a repaired net in which new hosts have good paths and new cables their share. If there are such
// cables, it returns the plan's basis too.
func welcome(j *job, net *paths.Net, repair paths.Repair) (_ *paths.Net, grown events.Seq) {
	net = net.With(repair)
	net.Welcome(repair.New)
	if j.grew() {
		net.Reclaim(j.Waiting)
		grown = j.state.Seq
	}
	return net, grown
}

// within says whether a peak is at most 4% above the best.
func within(peak, best int64) bool { return peak <= best+best/25 }

// wholeDraft takes a net's tables for a draft. The net goes on with the held ones, which will be the same.
func wholeDraft(j *job, net *paths.Net) *draft {
	d := &draft{routes: net.Routes, rule: upDownRule{net.Order}, mender: netMender{net}}
	net.Routes = j.Held
	return d
}

func repairDraft(j *job, net *paths.Net, repair paths.Repair, old *order.Order) *draft {
	d := &draft{columns: repair.Columns, rule: upDownRule{net.Order}, mender: netMender{net}}
	if !slices.Equal(net.Order.Switches, old.Switches) {
		d.routing = new(j.state.Routing)
		d.routing.Order = j.guids(net.Order.Switches)
	}
	return d
}

type netMender struct{ net *paths.Net }

func (m netMender) mend(j *job, touched []fabric.Switch) *draft {
	old, parts := m.net.Order, j.Graph.Parts()
	mended, kept := old.Mend(j.Graph, parts)
	if !kept {
		return nil
	}
	return repairDraft(j, m.net, m.net.RepairLoss(j.Graph, parts, touched, mended), old)
}

type upDownRule struct{ order *order.Order }

func (r upDownRule) Allows(_ events.LID, from, via, to fabric.Switch) bool {
	return r.order.Allows(from, via, to)
}
