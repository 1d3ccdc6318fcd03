// Package onevl is the engine that ftree and updn share. It keeps one VL free of credit loops by an order of the
// switches; the two differ only in the orders that they offer.
package onevl

import (
	"github.com/sourcegraph/conc"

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
	q := paths.Request{Graph: r.Graph}
	var lining conc.WaitGroup
	lining.Go(func() { q.Lineup, q.Compute = Lineup(r.Graph, r.State.Config) })
	q.Candidates = e.Orders(r)
	lining.Wait()
	return q
}

func (e Engine) propose(r *engine.Request, fresh paths.Fresh, notes ...string) *engine.Proposal {
	if len(r.State.Config.Roots) > 0 && len(givenRoots(r.Graph, r.State.Config)) == 0 {
		notes = append(notes, "none of the given roots is in the fabric, so roots were found from its shape")
	}
	p := &engine.Proposal{Schedules: r.To(fresh.Routes, fresh.Order), Memory: memory{fresh.Net}, Notes: notes}
	fresh.Routes = r.Held
	p.Routing = r.NewRouting(e.name)
	p.Routing.Cables, p.Routing.Peak = countCables(r.Graph), fresh.Peak()
	p.Routing.Roots = order.GUIDs(r.Graph, fresh.Roots)
	p.Routing.Order = order.GUIDs(r.Graph, fresh.Order.Switches)
	return p
}
