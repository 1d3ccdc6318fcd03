package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Memory is what a repair knew of the routing that it made. While the switches hold that routing, the next repair
// need not read their LFTs. It decides the same either way.
type Memory struct {
	graph *fabric.Graph
	grid  *gridPlan // or nil

	traffic *traffic // nil if the rest is not known
	routing Routing
	sls     pairSLs // as recorded
}

// Graph returns the fabric that the routing was for.
func (m *Memory) Graph() *fabric.Graph { return m.graph }

// recall fills in a start as reading the LFTs would, or returns false. It uses up the memory's traffic.
func (m *Memory) recall(s *start) bool {
	if m == nil || m.traffic == nil || !m.serves(s) {
		return false
	}
	t := m.traffic
	m.traffic = nil
	s.judgePorts(t.use)
	if slices.Contains(s.untrusted, true) {
		return false
	}
	for at := range fabric.Switch(len(s.held)) {
		if s.sends(at) != t.sends(at) && !asReserved(s, t, at) {
			return false
		}
	}
	s.broken = releaseLost(t, s.net.Graph)
	t = t.forkOnto(s.cabling)
	for i, home := range s.net.Homes {
		if lid := events.LID(i); home != m.graph.Homes[lid] && home.Switch != fabric.NoSwitch {
			t.set(entry{home.Switch, lid}, home.Port)
			t.blanks, s.broken = append(t.blanks, s.column(lid)...), append(s.broken, entry{home.Switch, lid})
		}
	}
	s.sound, s.sls, s.recalled = t, m.sls, m
	return true
}

// serves says whether the switches, their parts and their SLs are as they were, and only cables and hosts differ.
func (m *Memory) serves(s *start) bool {
	was, now, record := m.graph, s.net, m.routing.Record
	sameSwitch := func(a, b fabric.Vertex) bool {
		return a.GUID == b.GUID && a.Range() == b.Range() && len(a.Far) == len(b.Far)
	}
	cameOrWent := func(a, b fabric.Home) bool {
		return a == b || a.Switch == fabric.NoSwitch || b.Switch == fabric.NoSwitch
	}
	return slices.EqualFunc(was.Switches, now.Switches, sameSwitch) && slices.Equal(m.traffic.partOf, s.partOf) &&
		slices.EqualFunc(was.Homes, now.Homes, cameOrWent) && m.traffic.budget == s.budget &&
		(m.grid == nil) == (s.grid == nil) && slices.Equal(record.Grid, s.record.Grid) &&
		slices.Equal(record.Rows, s.record.Rows) && slices.Equal(record.Dormant, s.record.Dormant) &&
		!recabled(was, now.Graph, m.traffic.use)
}

// recabled says whether a port that some entry names leads to a switch that it did not lead to before.
func recabled(was, now *fabric.Graph, use portUse) bool {
	for s := range fabric.Switch(len(now.Switches)) {
		for port, far := range now.Switches[s].Far {
			if far != fabric.NoSwitch && far != was.Switches[s].Far[port] && use.names(s, events.Port(port)) {
				return true
			}
		}
	}
	return false
}

// asReserved says whether a switch's pairs are bound as they would be with no connections, so that its first
// or last host makes no difference.
func asReserved(s *start, t *traffic, at fabric.Switch) bool {
	return s.grid != nil && !slices.ContainsFunc(s.parts[s.partOf[at]], func(other fabric.Switch) bool {
		pair := pairOf(at, other)
		return other != at && t.sls.of(pair) != s.grid.sl(pair)
	})
}

// releaseLost blanks and returns the entries that need a cable or a host that a graph lacks.
func releaseLost(t *traffic, g *fabric.Graph) (released []entry) {
	for at := range fabric.Switch(len(g.Switches)) {
		for _, link := range t.net.Switches[at].Links {
			if g.Next(at, link.Port) == link.To {
				continue
			}
			for _, e := range t.entriesOn(at, link.Port) {
				released = append(released, t.release(e)...)
			}
		}
	}
	for lid, home := range t.net.Homes {
		if home.Switch != fabric.NoSwitch && g.Homes[lid] != home {
			released = append(released, t.release(entry{home.Switch, events.LID(lid)})...)
		}
	}
	t.blanks = slices.DeleteFunc(t.blanks, func(e entry) bool { return g.Homes[e.lid].Switch == fabric.NoSwitch })
	return released
}
