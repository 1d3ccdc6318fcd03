package onevl

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/internal/order"
	"github.com/fabricctl/fabricctl/router/internal/paths"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// growthShare is the part of a fabric, as one in so many, by which it grows before its routes are compared with fresh
// ones. That reads all of it, and so the cost of each new cable stays the same however large the fabric is.
const growthShare = 32

// Repair implements engine.Engine.
func (e Engine) Repair(r *engine.Request) (*engine.Proposal, error) {
	routing := r.State.Routing
	known := order.Switches(r.Graph, routing.Order)
	if 2*len(known) < len(r.Graph.Switches) || schedule.Blank(r.Held) {
		return e.propose(r, e.search(r).Route(), "routed afresh, since most switches are new or have no routes"), nil
	}
	m := NewMend(r)
	kept := Reorder(m, &routing, known, r.Gentle)
	net, growth := m.Do()
	changed := m.Reordered
	if growth.Cables {
		routing.Grown, changed = r.State.Seq, true
	}
	if growth != (paths.Growth{}) {
		cables := countCables(r.Graph)
		if growthShare*max(cables-routing.Cables, growth.Hosts) >= cables {
			fresh := e.outdo(r, net)
			if fresh != nil {
				return fresh, nil
			}
			routing.Cables, changed = cables, true
		}
	}
	p, _ := ProposeEdits(r, net)
	if changed {
		p.Routing = &routing
	}
	if !kept {
		p.Notes = append(p.Notes, "the failure left switches with no way up, so they have a new order; "+
			"working paths that it forbids have moved")
	}
	return p, nil
}

// NewMend returns the repair that a request asks for, but for its order.
func NewMend(r *engine.Request) *paths.Mend {
	m := &paths.Mend{
		Graph: r.Graph, Parts: r.Graph.Parts(), Held: r.Held, Closed: r.Closed,
		Baseline: &r.State.Baseline, Gains: gainsOf(r), Drift: r.Drift,
	}
	last, ours := r.Memory.(memory)
	if ours {
		m.Last, r.Memory = last.net, nil
	}
	return m
}

func gainsOf(r *engine.Request) paths.Gains {
	g, gains := r.Graph, paths.Gains{New: r.State.Pending().Has(projector.NewCables)}
	ports := slices.Clone(r.Waiting)
	for id := range r.State.Baseline.Gained {
		s := g.Find(id.Node)
		if s != fabric.NoSwitch {
			ports = ports.With(g, s, id.Port)
		}
	}
	for s := range fabric.Switch(len(ports)) {
		if ports.At(s) == (events.PortMask{}) {
			continue
		}
		for _, link := range g.Switches[s].Links {
			if ports.Has(s, link.Port) {
				gains.Ports = gains.Ports.With(g, s, link.Port).With(g, link.To, link.ToPort)
				gains.Ends = append(gains.Ends, s, link.To)
			}
		}
		for _, host := range g.Switches[s].Hosts {
			if ports.Has(s, host.SwitchPort) {
				gains.LIDs = slices.AppendSeq(gains.LIDs, host.Range().All())
			}
		}
	}
	slices.Sort(gains.Ends)
	slices.Sort(gains.LIDs)
	gains.Ends = slices.Compact(gains.Ends)
	return gains
}

// Reorder gives a repair its order, and records that. It says whether the order allows every turn that it did.
//
// A loss changes the order in force, so that no working path has to move. A gain starts again from the order before
// all losses, since the baseline's paths keep to that.
func Reorder(m *paths.Mend, routing *events.Routing, known []fabric.Switch, gentle bool) (kept bool) {
	g, regained := m.Graph, len(m.Gains.Ends) > 0 && !gentle
	present := order.Extend(g, known)
	m.Order, kept = present.Reconnect(g, m.Parts)
	base, baseRecord := present, routing.Order
	if len(routing.BaseOrder) > 0 && (regained || !slices.Equal(m.Order.Switches, known)) {
		base, baseRecord = order.Extend(g, order.Switches(g, routing.BaseOrder)), routing.BaseOrder
	}
	if regained && base != present {
		connected, allows := base.Reconnect(g, m.Parts)
		if allows {
			m.Order, kept = connected, true
		}
	}
	m.Reordered = !slices.Equal(m.Order.Switches, known)
	if !m.Reordered {
		return kept
	}
	routing.Order, routing.BaseOrder = m.Order.Record(g, routing.Order), base.Record(g, baseRecord)
	if slices.Equal(m.Order.Switches, base.Switches) {
		routing.Order, routing.BaseOrder = routing.BaseOrder, nil
	}
	return kept
}

// outdo returns fresh routes if a repaired net stays clearly worse than those, even with its busiest channels relieved.
// It prefers routes under the present order, which drop nothing.
func (e Engine) outdo(r *engine.Request, net *paths.Net) *engine.Proposal {
	if within(net.Peak(), net.Floor()) {
		return nil
	}
	search := e.search(r)
	present := []order.Candidate{{Order: net.Order, Roots: order.Switches(r.Graph, r.State.Routing.Roots)}}
	if r.Gentle {
		search.Candidates = present
	}
	fresh := search.Route()
	if !within(net.Peak(), fresh.Peak()) {
		paths.Trim(net)
		paths.SpreadLMC(net, net.Rerouted())
	}
	peak := net.Peak()
	if within(peak, fresh.Peak()) {
		return nil
	}
	net.TakeBack()
	search.Candidates = present
	milder := search.Route()
	if within(milder.Peak(), fresh.Peak()) {
		fresh = milder
	}
	relief := 100 - 100*fresh.Peak()/peak
	return e.propose(r, fresh, fmt.Sprintf("routed afresh, which takes %d%% off the busiest cable", relief))
}

// within says whether a peak is at most 3% above the best.
func within(peak, best int64) bool { return peak <= best+best/34 }

func countCables(g *fabric.Graph) int {
	ends := 0
	for _, v := range g.Switches {
		ends += len(v.Links) + 2*len(v.Hosts)
	}
	return ends / 2
}

// ProposeEdits takes back what a net has written in the held LFTs, and proposes it.
func ProposeEdits(r *engine.Request, net *paths.Net) (*engine.Proposal, []schedule.Column) {
	p := &engine.Proposal{Rerouted: net.Rerouted(), Memory: memory{net}}
	columns := net.TakeBack()
	p.Schedules = r.Write(slices.Values(columns), net.Order)
	return p, columns
}

// memory is a net with the loads of the proposed LFTs. Its rows are the held ones, so it has no copy.
type memory struct{ net *paths.Net }

func (m memory) Graph() *fabric.Graph { return m.net.Graph }
