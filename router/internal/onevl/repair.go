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

// fewCables is the size up to which a fabric is routed in a moment, so that any new cable is reason to compare.
const fewCables = 1024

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
		much := paths.GrowthShare*max(cables-routing.Cables, growth.Hosts) >= cables
		if much || growth.Cables && cables <= fewCables {
			fresh := e.outdo(r, net)
			if fresh != nil {
				return fresh, nil
			}
			routing.Cables, routing.Peak, changed = cables, net.Peak(), true
		} else if r.State.Baseline.Moved == 0 { // else the peak may be that of a failure
			trim(net, tolerated(max(routing.Peak, net.Floor())))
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
		Graph: r.Graph, Held: r.Held, Closed: r.Closed, Baseline: &r.State.Baseline, Gains: gainsOf(r), Drift: r.Drift,
	}
	last, ours := r.Memory.(memory)
	if ours {
		m.Last, r.Memory = last.net, nil
	}
	m.Parts = m.Last.PartsOf(r.Graph)
	m.Gains.New = m.UnusedCables()
	if r.State.Pending().Has(projector.NewCables) { // a plan has begun to use them
		m.Gains.New = slices.Clone(m.Gains.Ports)
	}
	return m
}

func gainsOf(r *engine.Request) (gains paths.Gains) {
	g, ports := r.Graph, slices.Clone(r.Waiting)
	for id := range r.State.Baseline.Gained {
		s := g.Find(id.Node)
		if s != fabric.NoSwitch {
			ports = ports.With(g, s, id.Port)
		}
	}
	for s := range fabric.Switch(len(ports)) {
		if ports.At(s).Empty() {
			continue
		}
		for _, link := range g.Switches[s].Links {
			if ports.Has(s, link.Port) {
				gains.Add(g, s, link)
			}
		}
		for _, host := range g.Switches[s].Hosts {
			if ports.Has(s, host.SwitchPort) {
				gains.LIDs = slices.AppendSeq(gains.LIDs, host.Range().All())
			}
		}
	}
	slices.Sort(gains.LIDs)
	return gains
}

// Reorder gives a repair its order, and records that. It says whether the order allows every turn that it did.
//
// A loss changes the order in force, so that no working path has to move. A gain starts again from the order before
// all losses, since the baseline's paths keep to that.
func Reorder(m *paths.Mend, routing *events.Routing, known []fabric.Switch, gentle bool) (kept bool) {
	g, regained := m.Graph, len(m.Gains.Ends) > 0 && !gentle
	misplaced := takeMisplaced(m, known, gentle)
	extend := func(known []fabric.Switch) *order.Order {
		isMisplaced := func(s fabric.Switch) bool { return slices.Contains(misplaced, s) }
		return order.Extend(g, slices.DeleteFunc(slices.Clone(known), isMisplaced))
	}
	present := extend(known)
	m.Order, kept = present.Reconnect(g, m.Parts)
	base, baseRecord := present, routing.Order
	if len(routing.BaseOrder) > 0 && (regained || !slices.Equal(m.Order.Switches, known)) {
		base, baseRecord = extend(order.Switches(g, routing.BaseOrder)), routing.BaseOrder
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

// takeMisplaced returns the switches with no servers whose new cables show that they belong elsewhere in the order, as
// happens to one that is cabled bit by bit. All their cables then count as new.
func takeMisplaced(m *paths.Mend, known []fabric.Switch, gentle bool) []fabric.Switch {
	if m.Gains.New == nil || gentle {
		return nil
	}
	g := m.Graph
	hasServers := func(s fabric.Switch) bool { return g.Switches[s].Servers() > 0 }
	misplaced := order.Misplaced(g, known, slices.DeleteFunc(slices.Clone(m.Gains.Ends), hasServers), m.Gains.New)
	for _, s := range misplaced {
		for _, link := range g.Switches[s].Links {
			m.Gains.Add(g, s, link)
			m.Gains.New = m.Gains.New.With(g, s, link.Port).With(g, link.To, link.ToPort)
		}
	}
	return misplaced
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
		trim(net, 0)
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

func trim(net *paths.Net, goal int64) {
	if net.Peak() > goal {
		paths.TrimTo(net, goal-goal/32)
		paths.SpreadLMC(net, net.Rerouted())
	}
}

// tolerated returns a peak that is 3% higher.
func tolerated(peak int64) int64 { return peak + peak/34 }

func within(peak, best int64) bool { return peak <= tolerated(best) }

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
