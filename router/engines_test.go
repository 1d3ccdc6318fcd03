package router_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/engine"
)

// spanning is a whole engine from outside the router. It sends everything along one spanning tree, which cannot
// deadlock, and claims the fabrics in which every switch has two links.
type spanning struct {
	spoil bool // it leaves a switch without routes
}

func (spanning) Name() events.Engine { return "spanning" }

func (spanning) Recognise(g *fabric.Graph) engine.Match {
	if slices.ContainsFunc(g.Switches, func(v fabric.Vertex) bool { return len(v.Links) != 2 }) {
		return engine.Match{}
	}
	return engine.Match{Fit: engine.Exact, Why: "a ring"}
}

func (e spanning) Repair(r *engine.Request) (*engine.Proposal, error) { return e.Route(r) }

func (e spanning) Route(r *engine.Request) (*engine.Proposal, error) {
	g, routes, hops := r.Graph, r.Graph.BlankRoutes(), r.Graph.Distances(0)
	up := make(parents, len(g.Switches))
	for s, v := range g.Switches {
		up[s].To = fabric.NoSwitch
		for _, link := range v.Links {
			if hops[link.To] < hops[s] {
				up[s] = link
			}
		}
	}
	for lid, home := range g.Homes {
		if home.Switch == fabric.NoSwitch {
			continue
		}
		for s := range routes {
			routes[s][lid] = up[s].Port
		}
		routes[home.Switch][lid] = home.Port
		for link := up[home.Switch]; link.To != fabric.NoSwitch; link = up[link.To] {
			routes[link.To][lid] = link.ToPort
		}
	}
	if e.spoil {
		routes[1] = fabric.BlankLFT(len(g.Homes))
	}
	return &engine.Proposal{Schedules: r.To(routes, up)}, nil
}

// parents has each switch's link toward the root.
type parents []fabric.Link

func (up parents) Allows(from, via, to fabric.Switch) bool {
	onTree := func(a, b fabric.Switch) bool { return up[a].To == b || up[b].To == a }
	return from != to && onTree(from, via) && onTree(via, to)
}

func ringWith(t *testing.T, e engine.Engine, asked events.Engine) *world {
	ring := shapes.FromCables("host1:A", "host2:B", "host3:C", "host4:D", "A:B", "B:C", "C:D", "D:A")
	w := newWorld(t, ring, events.Config{Engine: asked})
	w.Engines = append(slices.Clone(router.Engines), e)
	w.observe()
	return w
}

func TestAnEngineFromOutsideRoutesAndRepairs(t *testing.T) {
	for asked, why := range map[events.Engine]string{"spanning": "it was asked for", events.Auto: "a ring"} {
		w := ringWith(t, spanning{}, asked)
		if !slices.Contains(w.Engines.Names(), "spanning") {
			t.Errorf("--engine would take only %v", w.Engines.Names())
		}
		w.settle()
		written := 0
		for _, cable := range w.cables(true) {
			for _, cut := range []bool{true, false} {
				w.set(cut, cable)
				plan, _ := w.settle()
				written += plan.Entries()
				routing := w.State().Routing
				if routing.Engine != "spanning" || routing.Why != why {
					t.Fatalf("after %q the routing is %+v, with the notes %q", plan.Reason, routing, plan.Notes)
				}
			}
		}
		if written == 0 {
			t.Error("no failure needed a repair")
		}
	}
}

func TestAnEngineFromOutsideIsVerified(t *testing.T) {
	w := ringWith(t, spanning{spoil: true}, "spanning")
	plan, _ := w.settle()
	if plan.Routing.Engine != events.UpDown || !strings.HasPrefix(plan.Notes[0], "routing by spanning was set aside") {
		t.Errorf("the routing is %+v, with the notes %q", plan.Routing, plan.Notes)
	}
}
