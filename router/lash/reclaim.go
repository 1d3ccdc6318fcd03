package lash

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/grid"
	"github.com/fabricctl/fabricctl/router/lash/wiring"
)

// A guide is the paths that a fresh route would take. They say what a cable's share is.
type guide struct {
	site   *site
	parts  []part
	routes fabric.Routes
}

// consultGuide returns a guide if some cable lacks its share, or nil. The signs are a cable that no entry names,
// and a detour on a whole grid, which is what is left when giving back a share was cut short.
func (s *site) consultGuide() *guide {
	if !s.hasIdleCable() && !slices.ContainsFunc(s.parts, s.detoursNeedlessly) {
		return nil
	}
	f := newForest(s.net, s.budget)
	return &guide{s, f.parts, f.routes()}
}

func (s *site) hasIdleCable() bool {
	for at := range fabric.Switch(len(s.held)) {
		if slices.ContainsFunc(s.net.Switches[at].Links, func(link fabric.Link) bool { return s.use.idle(at, link) }) {
			return true
		}
	}
	return false
}

func (s *site) detoursNeedlessly(members []fabric.Switch) bool {
	if found := grid.Find(s.net, members); found == nil || !found.Whole() {
		return false
	}
	var shortest wiring.Survey
	for _, home := range members {
		shortest.Measure(s.net, home)
		for _, lid := range s.lids[home] {
			order, hops := column{s.net, s.held, lid}.trace()
			if slices.ContainsFunc(order, func(at fabric.Switch) bool { return hops[at] > shortest.Hops[at] }) {
				return true
			}
		}
	}
	return false
}

func (g *guide) partOf(s fabric.Switch) part { return g.parts[g.site.partOf[s]] }

// allows says whether a turn is of a kind that a fresh route is free to make.
func (g *guide) allows(in, out wiring.Channel) bool {
	plan := g.partOf(g.site.net.Head[in]).grid
	return plan == nil || plan.inOrder(in, out)
}

func (g *guide) level(p Pair) events.Level {
	if plan := g.partOf(p.A).grid; plan != nil {
		return plan.level(p)
	}
	return unassigned
}

// reclaim routes the claimed entries again as if they were broken. LIDs for which that would cost a level
// stay as they are. The plain repair, which may be nil, stands unless the result is at least as good.
func (s *site) reclaim(guide *guide, plain *draft) *draft {
	claims := guide.claims()
	for attempt := 0; attempt < maxAttempts && len(claims) > 0; attempt++ {
		d := newDraft(s, guide, 0)
		d.keep(claims)
		if d.complete(nil) && (plain == nil || d.relevelled <= plain.relevelled && d.hops() <= plain.hops()) {
			return d
		}
		if len(d.cornered) == 0 {
			break
		}
		maps.DeleteFunc(claims, func(lid events.LID, _ []bool) bool { return slices.Contains(d.cornered, lid) })
	}
	return plain
}

// claims returns, by LID and switch, the entries whose fresh path crosses an idle cable or is shorter.
// A damaged grid keeps its detours: they go round the cuts that remain, in the way that costs no lanes.
func (g *guide) claims() map[events.LID][]bool {
	s, claims := g.site, map[events.LID][]bool{}
	idle := make([][]bool, len(s.held))
	for at := range fabric.Switch(len(idle)) {
		idle[at] = make([]bool, len(s.net.Switches[at].Far))
		for _, link := range s.net.Switches[at].Links {
			idle[at][link.Port] = s.use.idle(at, link)
		}
	}
	for _, lid := range slices.Concat(s.lids...) {
		fresh := column{s.net, g.routes, lid}
		p := g.partOf(fresh.home().Switch)
		shorten := p.grid == nil || p.wholeGrid()
		order, shortest := fresh.trace()
		_, hops := column{s.net, s.held, lid}.trace()
		crosses, claimed := make([]bool, len(idle)), make([]bool, len(idle))
		for _, at := range order[1:] {
			crosses[at] = idle[at][fresh.port(at)] || crosses[s.net.Head[fresh.channel(at)]]
			claimed[at] = hops[at] != lost && (crosses[at] || shorten && hops[at] > shortest[at])
		}
		if slices.Contains(claimed, true) {
			claims[lid] = claimed
		}
	}
	return claims
}
