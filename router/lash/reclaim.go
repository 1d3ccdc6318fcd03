package lash

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
	"github.com/fabricctl/fabricctl/router/lash/internal/wiring"
)

// A guide is the paths that a fresh route would take. They say what a cable's share is.
type guide struct {
	site   *site
	parts  []part
	routes fabric.Routes
	idle   map[events.PortID]bool
	blank  bool // no table leads anywhere, as after a power cut, so there is nothing to fit in with
}

// consultGuide returns a guide if some cable lacks its share, or nil. The signs are a cable that no entry names
// and that was not spare before, and a detour on a whole grid, which is what is left when giving back a share was cut short.
func (s *site) consultGuide() *guide {
	idle := s.idle()
	if len(idle) == 0 && !slices.ContainsFunc(s.parts, s.detoursNeedlessly) {
		return nil
	}
	f := newForest(s.net, s.budget)
	if len(idle) == 0 && !slices.ContainsFunc(f.parts, s.pristine) {
		return nil
	}
	return &guide{s, f.parts, f.routes(), idle, !slices.Contains(s.stranger, false)}
}

// idle returns the ports between switches that no entry names, and that were not spare before.
func (s *site) idle() map[events.PortID]bool {
	idle := map[events.PortID]bool{}
	for _, end := range s.use.unused(s.net.Graph) {
		if _, spare := slices.BinarySearchFunc(s.spare, end, events.PortID.Compare); !spare {
			idle[end] = true
		}
	}
	return idle
}

// pristine says whether a part is a whole grid that still has a fresh route's levels, so that all of that
// route is safe to go back to.
func (s *site) pristine(p part) bool {
	if !p.wholeGrid() {
		return false
	}
	for pair := range pairsAmong(p.members) {
		if s.inForce(pair) && s.levels.of(pair) != p.grid.level(pair) {
			return false
		}
	}
	return true
}

func (s *site) detoursNeedlessly(members []fabric.Switch) bool {
	return largeWholeGrid(s.net, members) && hasDetours(s.net, s.held, members)
}

// largeWholeGrid leaves small fabrics out, since a cut can make one a whole grid of another shape.
func largeWholeGrid(net *wiring.Net, members []fabric.Switch) bool {
	return len(members) >= smallFabric && grid.IsWhole(net, members)
}

func hasDetours(net *wiring.Net, routes fabric.Routes, members []fabric.Switch) bool {
	var shortest wiring.Survey
	for _, home := range members {
		shortest.Measure(net, home)
		for _, lid := range lidsOf(net.Graph, home) {
			order, hops := column{net, routes, lid}.trace()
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
	return plan == nil || g.blank || plan.inOrder(in, out)
}

func (g *guide) level(p Pair) events.SL {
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

// claims returns, by LID and switch, the working entries that should follow the guide.
func (g *guide) claims() map[events.LID][]bool {
	claims := map[events.LID][]bool{}
	for _, p := range g.parts {
		pristine := g.site.pristine(p)
		for _, home := range p.members {
			for _, lid := range g.site.lids[home] {
				if claimed := g.claimsOn(lid, p, pristine); slices.Contains(claimed, true) {
					claims[lid] = claimed
				}
			}
		}
	}
	return claims
}

// claimsOn claims the entries whose fresh path crosses an idle cable or is shorter, and on a pristine grid all
// that differ. A damaged grid keeps its detours: they go round the remaining cuts in the way that costs no lanes.
func (g *guide) claimsOn(lid events.LID, p part, pristine bool) []bool {
	net := g.site.net
	fresh, held := column{net, g.routes, lid}, column{net, g.site.held, lid}
	order, shortest := fresh.trace()
	_, hops := held.trace()
	crosses, claimed := make([]bool, len(hops)), make([]bool, len(hops))
	for _, at := range order[1:] {
		crosses[at] = g.idle[events.PortID{Node: net.Switches[at].GUID, Port: fresh.port(at)}] || crosses[net.Head[fresh.channel(at)]]
		shorter := hops[at] > shortest[at] && (p.grid == nil || p.wholeGrid())
		claimed[at] = hops[at] != lost && (crosses[at] || shorter || pristine && held.channel(at) != fresh.channel(at))
	}
	return claimed
}
