package lash_test

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/lash"
)

const plenty = 15 // VLs

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A world is a fabric in which cables and switches can fail, with the LFTs and the record that it holds.
type world struct {
	failer
	built  *fabric.Topology
	cut    map[events.PortID]bool
	off    map[events.GUID]bool
	lfts   fabric.LFTs
	record lash.Record
	budget int
}

func newWorld(t failer, built *fabric.Topology) *world {
	lid := events.LID(0)
	for _, node := range built.Sorted() {
		for port := range node.Addressed() {
			lid++
			port.LID = lid
		}
	}
	return &world{
		failer: t, built: built, cut: map[events.PortID]bool{}, off: map[events.GUID]bool{},
		lfts: fabric.LFTs{}, budget: plenty,
	}
}

func (w *world) graph() *fabric.Graph {
	now := w.built.Clone()
	for guid, node := range now.Nodes {
		for i, port := range node.Ports {
			if w.cut[port.PortID] || w.cut[port.Peer] || w.off[port.Peer.Node] {
				node.Ports[i].Peer = events.PortID{}
			}
		}
		if w.off[guid] {
			delete(now.Nodes, guid)
		}
	}
	return fabric.NewGraph(now, fabric.HeldLID)
}

// cables returns one end of each cable between switches that is in use.
func (w *world) cables() (ends []events.PortID) {
	for s, v := range w.graph().Switches {
		for _, link := range v.Links {
			if int(link.To) > s {
				ends = append(ends, events.PortID{Node: v.GUID, Port: link.Port})
			}
		}
	}
	return ends
}

func (w *world) hold(g *fabric.Graph, routes fabric.Routes) {
	for s, lft := range routes {
		w.lfts[g.Switches[s].GUID] = slices.Clone(lft)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v", err)
	}
}

// route routes afresh, and checks that the routing is sound and its paths are shortest.
func (w *world) route() *lash.Routing {
	w.Helper()
	g := w.graph()
	r, err := lash.Route(g, w.budget)
	w.must(err)
	w.checkSound(g, r)
	n := detours(g, r.Routes)
	if n > 0 {
		w.Fatalf("%d paths are not shortest", n)
	}
	w.hold(g, r.Routes)
	w.record = r.Record
	return r
}

// repair repairs, and checks the result and every step on the way to it.
func (w *world) repair() *lash.Change {
	w.Helper()
	g := w.graph()
	c, err := lash.Repair(g, g, g.Routes(w.lfts), w.record, w.budget)
	w.must(err)
	w.checkChange(g, c)
	w.hold(g, c.Routes)
	w.record = c.Record
	return c
}

func (w *world) checkChange(g *fabric.Graph, c *lash.Change) {
	w.Helper()
	w.checkSound(g, &c.Routing)
	w.must(w.checkWaves(g, c).Complete())
}

// checkWaves fails unless every step is safe and they lead to the routes. It returns the gate that they went through.
func (w *world) checkWaves(g *fabric.Graph, c *lash.Change) *verify.Gate {
	w.Helper()
	gate, held := verify.NewGate(g, g.Routes(w.lfts), c.Before), g.Routes(w.lfts)
	w.must(gate.Wave(c.Drop))
	w.must(gate.ChangeSLs(c.SLs))
	for _, wave := range c.Waves {
		w.must(gate.Wave(wave))
	}
	for _, edit := range slices.Concat(c.Drop, slices.Concat(c.Waves...)) {
		held[edit.Switch].Write(edit.Runs)
	}
	if !sameRoutes(held, c.Routes) {
		w.Fatalf("the waves do not lead to the routes")
	}
	return gate
}

func (w *world) checkSound(g *fabric.Graph, r *lash.Routing) {
	w.Helper()
	report := verify.Check(g, r.Routes, verify.PathSLsOf(g, r.SLs))
	if report.Unreachable > 0 || report.Unmanageable > 0 || report.CreditLoop || r.VLs > w.budget {
		w.Fatalf("unsound on %d VLs: %+v", r.VLs, report)
	}
	recorded := r.Record.SLs(g)
	for a, row := range r.SLs {
		for b, sl := range row {
			if sl != r.SLs[b][a] || sl != recorded[a][b] {
				w.Fatalf("switches %d and %d: SL %d, back %d, recorded %d", a, b, sl, r.SLs[b][a], recorded[a][b])
			}
		}
	}
}

func sameRoutes(a, b fabric.Routes) bool { return slices.EqualFunc(a, b, slices.Equal) }

// walk returns the ports from a switch to a LID, or nil if they do not arrive.
func walk(g *fabric.Graph, routes fabric.Routes, s fabric.Switch, lid events.LID) []events.Port {
	ports := make([]events.Port, 0, 16)
	for s != fabric.NoSwitch && len(ports) <= len(routes) {
		port := routes[s][lid]
		ports = append(ports, port)
		if g.Homes[lid] == (fabric.Home{Switch: s, Port: port}) {
			return ports
		}
		s = g.Next(s, port)
	}
	return nil
}

// detours counts the paths that a neighbour's path would shorten.
func detours(g *fabric.Graph, routes fabric.Routes) (n int) {
	lengths := make([]int, len(routes))
	for lid := range events.LID(len(g.Homes)) {
		for s := range lengths {
			lengths[s] = len(walk(g, routes, fabric.Switch(s), lid))
		}
		for s, v := range g.Switches {
			if slices.ContainsFunc(v.Links, func(link fabric.Link) bool { return lengths[link.To]+1 < lengths[s] }) {
				n++
			}
		}
	}
	return n
}

// healthyMoved counts the paths that worked and have changed.
func healthyMoved(g *fabric.Graph, before, after fabric.Routes) (n int) {
	for lid := range events.LID(len(g.Homes)) {
		for s := range fabric.Switch(len(before)) {
			was := walk(g, before, s, lid)
			if was != nil && !slices.Equal(was, walk(g, after, s, lid)) {
				n++
			}
		}
	}
	return n
}
