package router_test

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/lash"
)

// A checker follows the paths between hosts that worked before a plan, through every mix of each of its waves.
// A path here is from one switch to one host.
type checker struct {
	t       tester
	g       *fabric.Graph
	routes  fabric.Routes
	waiting fabric.PortSet
	gate    *verify.Gate

	healthy        map[pair][]events.Port
	moved, dropped map[pair]bool
}

type pair struct {
	from fabric.Switch
	to   events.LID
}

// newChecker takes the SLs that the plan sets as given: pairs that change SL are stopped first.
func newChecker(t tester, s *projector.State) *checker {
	planned := projector.Observed{SLs: s.SLs}
	if len(s.Plan.Levels) > 0 {
		planned.SLs = s.Plan.Levels
	}
	g := fabric.NewGraph(s.Topology, s.DecidedLID)
	for _, lft := range s.LFTs {
		g.Widen(len(lft))
	}
	sls := planned.SLsIn(g)
	asked := s.Pending().Has(projector.Exclusions | projector.Rebalance | projector.Takeover)
	rescheduled := asked || slices.Contains(s.Plan.Waves, events.Activate)
	if sls == nil && (rescheduled || s.Routing.Found || s.Routing.Engine == events.LASH) {
		sls = lash.OneVL(g).SLs(g) // such a plan answers only for entries that carry hosts' traffic
	}
	a := &checker{
		t: t, g: g, routes: g.Routes(s.LFTs), waiting: g.PortsIn(s.Topology, events.Waiting),
		gate:    verify.NewGate(g, g.Routes(s.LFTs), sls),
		healthy: map[pair][]events.Port{}, moved: map[pair]bool{}, dropped: map[pair]bool{},
	}
	for from, v := range g.Switches {
		for lid, home := range g.Homes {
			p := pair{fabric.Switch(from), events.LID(lid)}
			if len(v.Hosts) > 0 && home.IsHost() && a.arrives(p, a.routes, 0) {
				a.healthy[p] = a.path(p)
			}
		}
	}
	return a
}

func (a *checker) wave(step events.Step, changes []events.TableChange) {
	a.t.Helper()
	if step == events.Activate {
		a.waiting = nil
	}
	if step != events.WriteLFTs {
		return
	}
	var wave fabric.Wave
	next := slices.Clone(a.routes)
	for _, change := range changes {
		s := a.g.Find(change.Switch)
		wave = append(wave, fabric.Edit{Switch: s, Runs: change.Runs})
		next[s] = slices.Clone(next[s]).Write(change.Runs)
	}
	if err := a.gate.Wave(wave); err != nil || len(wave) == 0 {
		a.t.Fatalf("a wave of %d edits: %v", len(wave), err)
	}
	for p := range a.healthy {
		if !a.arrives(p, next, 0) {
			a.dropped[p] = true
		}
	}
	a.routes = next
	for p, was := range a.healthy {
		if !slices.Equal(was, a.path(p)) {
			a.moved[p] = true
		}
	}
}

// arrives says whether packets arrive whichever of the two LFTs each switch has.
func (a *checker) arrives(p pair, other fabric.Routes, hops int) bool {
	for _, port := range slices.Compact([]events.Port{a.routes[p.from][p.to], other[p.from][p.to]}) {
		next := a.g.Next(p.from, port)
		if a.waiting.Has(p.from, port) || hops > len(a.routes) {
			return false
		}
		onward := a.g.Homes[p.to] != (fabric.Home{Switch: p.from, Port: port})
		if onward && (next == fabric.NoSwitch || !a.arrives(pair{next, p.to}, other, hops+1)) {
			return false
		}
	}
	return true
}

func (a *checker) path(p pair) (ports []events.Port) {
	for s := p.from; s != fabric.NoSwitch && len(ports) <= len(a.routes); s = a.g.Next(s, a.routes[s][p.to]) {
		ports = append(ports, a.routes[s][p.to])
	}
	return ports
}
