package lash

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
)

// A guide is the paths that a fresh route would take. They say what a cable's share is, where no grid is on record.
type guide struct {
	start  *start
	parts  []part
	routes fabric.Routes
	blank  bool // no LFT leads anywhere, as after a power cut, so there is nothing to fit in with
}

// newGuide returns a guide if some cable lacks its share, or nil.
func newGuide(s *start) *guide {
	if len(s.idle) == 0 || s.grid != nil {
		return nil
	}
	f := newShortestPaths(channels.New(s.allowed), s.budget)
	return &guide{s, f.parts, f.routes(), !slices.Contains(s.untrusted, false)}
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
func (g *guide) allows(from, via, to fabric.Switch) bool {
	plan := g.partOf(via).grid
	return plan == nil || g.blank || plan.inOrder(from, via, to)
}

func (g *guide) sl(p Pair) events.SL {
	plan := g.partOf(p.A).grid
	if plan != nil {
		return plan.sl(p)
	}
	return unassigned
}

// reclaim routes the claimed entries again as if they were broken. LIDs for which that would cost an SL
// stay as they are. It returns nil unless the result is at least as good as the plain repair, which may be nil.
func reclaim(s *start, guide *guide, plain *draft) *draft {
	claims := guide.claims()
	for attempt := 0; attempt < maxAttempts && len(claims) > 0; attempt++ {
		d := s.draft(guide, 0)
		for _, lid := range slices.Sorted(maps.Keys(claims)) {
			for _, e := range claims[lid] {
				d.lfts.release(e)
			}
		}
		if d.complete(changeSLs, nil) && (plain == nil || d.slChanges <= plain.slChanges && d.hops() <= plain.hops()) {
			return d
		}
		if len(d.blocked) == 0 {
			break
		}
		maps.DeleteFunc(claims, func(lid events.LID, _ []entry) bool { return slices.Contains(d.blocked, lid) })
	}
	return nil
}

// claims returns, by LID, the working entries that should follow the guide.
func (g *guide) claims() map[events.LID][]entry {
	claims := map[events.LID][]entry{}
	for _, lid := range slices.Concat(g.start.lids...) {
		claimed := g.claimsOn(lid)
		if len(claimed) > 0 {
			claims[lid] = claimed
		}
	}
	return claims
}

// claimsOn claims the entries whose fresh path crosses an idle cable or is shorter. A damaged grid keeps its detours:
// they go round the remaining cuts in the way that costs no VLs.
func (g *guide) claimsOn(lid events.LID) (claimed []entry) {
	net := g.start.net
	fresh, held := column{net, g.routes, lid}, column{net, g.start.held, lid}
	order, shortest := fresh.trace()
	_, hops := held.trace()
	crosses, p := make([]bool, len(hops)), g.partOf(order[0])
	for _, at := range order[1:] {
		port := events.PortID{Node: net.Switches[at].GUID, Port: fresh.port(at)}
		crosses[at] = g.start.idle[port] || crosses[net.Head[fresh.channel(at)]]
		shorter := hops[at] > shortest[at] && (p.grid == nil || p.wholeGrid())
		if hops[at] != lost && (crosses[at] || shorter) {
			claimed = append(claimed, entry{at, lid})
		}
	}
	return claimed
}
