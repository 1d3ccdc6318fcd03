package lash

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
)

// A guide is the paths that a fresh route would take. They say what a cable's share is.
type guide struct {
	start  *start
	parts  []part
	routes fabric.Routes
	idle   map[events.PortID]bool
	blank  bool // no LFT leads anywhere, as after a power cut, so there is nothing to fit in with
}

// newGuide returns a guide if some cable lacks its share, or nil. The signs are a cable that no entry names
// and that was not spare before, and a detour on a whole grid, which is what is left when
// giving back a share was cut short.
func newGuide(s *start) *guide {
	idle := s.idle()
	if len(idle) == 0 && !slices.ContainsFunc(s.parts, s.detoursNeedlessly) {
		return nil
	}
	f := newShortestPaths(s.net, s.budget)
	if len(idle) == 0 && !slices.ContainsFunc(f.parts, s.unchangedGrid) {
		return nil
	}
	return &guide{s, f.parts, f.routes(), idle, !slices.Contains(s.untrusted, false)}
}

// largeWholeGrid leaves small fabrics out, since a cut can make one a whole grid of another shape.
func largeWholeGrid(net *channels.Net, members []fabric.Switch) bool {
	return len(members) >= smallFabric && grid.IsWhole(net, members)
}

func hasDetours(net *channels.Net, routes fabric.Routes, members []fabric.Switch) bool {
	for _, home := range members {
		shortest := net.Merged.Distances(home)
		for _, lid := range lidsOf(net.Graph, home) {
			order, hops := column{net, routes, lid}.trace()
			if slices.ContainsFunc(order, func(at fabric.Switch) bool { return hops[at] > shortest[at] }) {
				return true
			}
		}
	}
	return false
}

func (g *guide) partOf(s fabric.Switch) part { return g.parts[g.start.partOf[s]] }

// allows says whether a turn is of a kind that a fresh route is free to make.
func (g *guide) allows(in, out channels.Channel) bool {
	plan := g.partOf(g.start.net.Head[in]).grid
	return plan == nil || g.blank || plan.inOrder(in, out)
}

func (g *guide) sl(p Pair) events.SL {
	plan := g.partOf(p.A).grid
	if plan != nil {
		return plan.sl(p)
	}
	return unassigned
}

// reclaim routes the claimed entries again as if they were broken. LIDs for which that would cost an SL
// stay as they are. The plain repair, which may be nil, stands unless the result is at least as good.
func reclaim(s *start, guide *guide, plain *draft) *draft {
	claims := guide.claims()
	for attempt := 0; attempt < maxAttempts && len(claims) > 0; attempt++ {
		d := newDraft(s, guide, 0)
		d.keep(claims)
		if d.complete(nil) && (plain == nil || d.slChanges <= plain.slChanges && d.hops() <= plain.hops()) {
			return d
		}
		if len(d.blocked) == 0 {
			break
		}
		maps.DeleteFunc(claims, func(lid events.LID, _ []bool) bool { return slices.Contains(d.blocked, lid) })
	}
	return plain
}

// claims returns, by LID and switch, the working entries that should follow the guide.
func (g *guide) claims() map[events.LID][]bool {
	claims := map[events.LID][]bool{}
	for _, p := range g.parts {
		unchangedGrid := g.start.unchangedGrid(p)
		for _, home := range p.members {
			for _, lid := range g.start.lids[home] {
				claimed := g.claimsOn(lid, p, unchangedGrid)
				if slices.Contains(claimed, true) {
					claims[lid] = claimed
				}
			}
		}
	}
	return claims
}

// claimsOn claims the entries whose fresh path crosses an idle cable or is shorter, and on an unchanged grid all
// that differ. A damaged grid keeps its detours: they go round the remaining cuts in the way that costs no VLs.
func (g *guide) claimsOn(lid events.LID, p part, unchangedGrid bool) []bool {
	net := g.start.net
	fresh, held := column{net, g.routes, lid}, column{net, g.start.held, lid}
	order, shortest := fresh.trace()
	_, hops := held.trace()
	crosses, claimed := make([]bool, len(hops)), make([]bool, len(hops))
	for _, at := range order[1:] {
		port := events.PortID{Node: net.Switches[at].GUID, Port: fresh.port(at)}
		crosses[at] = g.idle[port] || crosses[net.Head[fresh.channel(at)]]
		shorter := hops[at] > shortest[at] && (p.grid == nil || p.wholeGrid())
		differs := unchangedGrid && held.channel(at) != fresh.channel(at)
		claimed[at] = hops[at] != lost && (crosses[at] || shorter || differs)
	}
	return claimed
}
