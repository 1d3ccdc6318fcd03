// Package onevl is the engine that ftree and updn share. It keeps one VL free of credit loops by an order of the
// switches; the two differ only in the orders that they offer.
package onevl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/internal/paths"
)

// Engine routes under the best of some orders.
type Engine struct {
	name   events.Engine
	orders func(g *fabric.Graph, roots []fabric.Switch) []order.Candidate
}

// New returns an engine that tries these orders, the likeliest first.
func New(name events.Engine, orders func(g *fabric.Graph, roots []fabric.Switch) []order.Candidate) Engine {
	return Engine{name, orders}
}

// Name implements engine.Engine.
func (e Engine) Name() events.Engine { return e.name }

// Orders returns the orders worth trying, the likeliest first.
func (e Engine) Orders(r *engine.Request) []order.Candidate {
	return e.orders(r.Graph, givenRoots(r.Graph, r.State.Config))
}

// Route implements engine.Engine.
func (e Engine) Route(r *engine.Request) (*engine.Proposal, error) {
	return e.propose(r, e.search(r).Route()), nil
}

func (e Engine) search(r *engine.Request) paths.Request {
	hosts, compute := Lineup(r.Graph, r.State.Config)
	return paths.Request{Graph: r.Graph, Candidates: e.Orders(r), Lineup: hosts, Compute: compute}
}

func (e Engine) propose(r *engine.Request, fresh paths.Fresh, notes ...string) *engine.Proposal {
	if len(r.State.Config.Roots) > 0 && len(givenRoots(r.Graph, r.State.Config)) == 0 {
		notes = append(notes, "none of the given roots is in the fabric, so roots were found from its shape")
	}
	p := ProposeLFTs(r, fresh.Net)
	p.Routing, p.Notes = r.NewRouting(e.name), notes
	p.Routing.Roots = order.GUIDs(r.Graph, fresh.Roots)
	p.Routing.Order = order.GUIDs(r.Graph, fresh.Order.Switches)
	return p
}

// Repair implements engine.Engine.
func (e Engine) Repair(r *engine.Request) (*engine.Proposal, error) {
	known := order.Switches(r.Graph, r.State.Routing.Order)
	if len(known) < len(r.Graph.Switches) {
		return e.propose(r, e.search(r).Route(), "routed afresh, to make use of new switches"), nil
	}
	old := order.New(known)
	connected, kept := old.Reconnect(r.Graph, r.Graph.Parts())
	net := paths.NewNet(r.Graph, connected, r.Held)
	repair := paths.RepairAll(net, r.Closed)
	p := ProposeRepair(r, net, repair, old)
	if r.Gained || len(repair.New) > 0 {
		return e.grow(r, net, repair, p.Routing), nil
	}
	if !kept {
		p.Notes = append(p.Notes, "the failure left switches with no way up, so they have a new order; "+
			"working paths that it forbids have moved")
	}
	return p, nil
}

// grow spreads traffic over the cables or hosts that the fabric has gained. It takes fresh routes at once if they
// make a perfect tree perfect again. Otherwise it takes the mildest of these that balances about as well as fresh
// routes: to move traffic on to the gain alone, to relieve the busiest channels too, or to route everything again
// under the present order, which drops nothing. If none does, the fabric has outgrown that order.
func (e Engine) grow(r *engine.Request, net *paths.Net, repair paths.Repair, routing *events.Routing) *engine.Proposal {
	search := e.search(r)
	present := []order.Candidate{{Order: net.Order, Roots: order.Switches(r.Graph, r.State.Routing.Roots)}}
	if r.Gentle {
		search.Candidates = present
	}
	fresh, regular := search.Regular()
	if regular {
		return e.propose(r, fresh)
	}
	net = UseGains(r, net, repair)
	if r.Gained {
		routing = cmp.Or(routing, new(r.State.Routing))
		routing.Grown = r.State.Seq
	}
	moved := r.Gained
	if !within(net.Peak(), net.Floor()) {
		fresh := search.Route()
		if !within(net.Peak(), fresh.Peak()) {
			paths.Trim(net)
			moved = true
		}
		peak := net.Peak()
		if !within(peak, fresh.Peak()) {
			search.Candidates = present
			milder := search.Route()
			if within(milder.Peak(), fresh.Peak()) {
				fresh = milder
			}
			relief := 100 - 100*fresh.Peak()/peak
			return e.propose(r, fresh, fmt.Sprintf("routed afresh, which takes %d%% off the busiest cable", relief))
		}
	}
	if moved {
		paths.SpreadAllLMC(net)
	}
	p := ProposeLFTs(r, net)
	p.Routing = routing
	return p
}

// UseGains returns a repaired copy of a net, in which new hosts have good paths and new cables their share.
func UseGains(r *engine.Request, net *paths.Net, repair paths.Repair) *paths.Net {
	net = net.With(repair)
	paths.RouteNew(net, repair.New)
	if r.Gained {
		paths.Reclaim(net, r.Waiting)
	}
	return net
}

// within says whether a peak is at most 4% above the best.
func within(peak, best int64) bool { return peak <= best+best/25 }

// ProposeLFTs proposes a net's LFTs. The net is kept for a quick repair, by which time the state's LFTs equal the
// proposed ones, so it drops its own copy.
func ProposeLFTs(r *engine.Request, net *paths.Net) *engine.Proposal {
	p := &engine.Proposal{Schedules: r.To(net.Routes, net.Order), Quick: quickRepairer{net}}
	net.Routes = r.Held
	return p
}

// ProposeRepair proposes a net's repair, and records its order if that is no longer the old one.
func ProposeRepair(r *engine.Request, net *paths.Net, repair paths.Repair, old *order.Order) *engine.Proposal {
	p := &engine.Proposal{Schedules: r.Write(slices.Values(repair.Columns), net.Order), Quick: quickRepairer{net}}
	if !slices.Equal(net.Order.Switches, old.Switches) {
		p.Routing = new(r.State.Routing)
		p.Routing.Order = order.GUIDs(r.Graph, net.Order.Switches)
	}
	return p
}

type quickRepairer struct{ net *paths.Net }

func (q quickRepairer) RepairLoss(r *engine.Request, touched []fabric.Switch) *engine.Proposal {
	old, parts := q.net.Order, r.Graph.Parts()
	connected, kept := old.Reconnect(r.Graph, parts)
	if !kept {
		return nil
	}
	return ProposeRepair(r, q.net, paths.RepairLoss(q.net, r.Graph, parts, touched, connected), old)
}
