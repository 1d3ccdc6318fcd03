// Package policy decides what operators' requests and settings mean for the fabric: which cables routes must avoid,
// which are quarantined, and how many VLs there are to use.
package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A trunk is a cable between two switches, seen from the lower one.
type trunk struct {
	from, to     fabric.Switch
	port, toPort events.Port
}

// Exclusion is the drained and quarantined cables that routes can do without. The others are what alone joins two
// parts of the fabric: so a drained switch keeps one cable, by which it is managed and through which no path can pass.
type Exclusion struct {
	Graph  *fabric.Graph // without those cables
	trunks []trunk
}

// Exclude applies the state's drains and quarantines to a graph.
func Exclude(live *fabric.Graph, s *projector.State) Exclusion {
	trunks := excluded(live, s, s.Quarantined.Cables())
	return Exclusion{without(live, trunks), trunks}
}

// AddTo returns a copy of a set, with the ports of the excluded cables in it.
func (e Exclusion) AddTo(ports fabric.PortSet) fabric.PortSet {
	ports = slices.Clone(ports)
	for _, t := range e.trunks {
		ports = ports.With(e.Graph, t.from, t.port).With(e.Graph, t.to, t.toPort)
	}
	return ports
}

// excluded would sooner keep a quarantined cable than a drained one, which someone may be about to pull.
func excluded(g *fabric.Graph, s *projector.State, quarantined []fabric.Cable) []trunk {
	drained := drainedTrunks(g, s)
	var suspect []trunk
	for _, cable := range quarantined {
		t, found := trunkAt(g, cable[0])
		if found && t.cable(g) == cable && !slices.Contains(drained, t) {
			suspect = append(suspect, t)
		}
	}
	drained = append(suspect, drained...)
	if len(drained) == 0 {
		return nil
	}
	parts := without(g, drained).Parts()
	return slices.DeleteFunc(drained, func(t trunk) bool {
		a, b := parts[t.from], parts[t.to]
		for i := range parts {
			if parts[i] == b {
				parts[i] = a
			}
		}
		return a != b
	})
}

// trunkAt returns the cable in a port, if that joins two switches.
func trunkAt(g *fabric.Graph, id events.PortID) (trunk, bool) {
	at := g.Find(id.Node)
	if at != fabric.NoSwitch {
		for _, link := range g.Switches[at].Links {
			if link.Port == id.Port && at < link.To {
				return trunk{at, link.To, link.Port, link.ToPort}, true
			} else if link.Port == id.Port {
				return trunk{link.To, at, link.ToPort, link.Port}, true
			}
		}
	}
	return trunk{}, false
}

func (t trunk) cable(g *fabric.Graph) fabric.Cable {
	return fabric.Cable{{Node: g.Switches[t.from].GUID, Port: t.port}, {Node: g.Switches[t.to].GUID, Port: t.toPort}}
}

// drainedTrunks lists first the cables that lead highest, since keeping those leaves the order as it is.
func drainedTrunks(g *fabric.Graph, s *projector.State) (drained []trunk) {
	for _, id := range slices.AppendSeq(s.Maintenance.Ports.Sorted(), maps.Keys(s.Drained)) {
		t, found := trunkAt(g, id)
		if found {
			drained = append(drained, t)
		}
	}
	if len(drained) == 0 {
		return nil
	}
	rank := make([]int, len(g.Switches))
	for i, guid := range s.Routing.Order {
		at := g.Find(guid)
		if at != fabric.NoSwitch {
			rank[at] = i
		}
	}
	top := func(t trunk) int { return min(rank[t.from], rank[t.to]) }
	slices.SortFunc(drained, func(a, b trunk) int {
		return cmp.Or(cmp.Compare(top(a), top(b)), cmp.Compare(a.from, b.from), cmp.Compare(a.port, b.port))
	})
	return slices.Compact(drained)
}

// without returns a graph that lacks some cables, and shares the rest with g.
func without(g *fabric.Graph, trunks []trunk) *fabric.Graph {
	if len(trunks) == 0 {
		return g
	}
	less := &fabric.Graph{Switches: slices.Clone(g.Switches), Homes: g.Homes}
	unplug := func(s fabric.Switch, port events.Port) {
		v := &less.Switches[s]
		v.Links = slices.DeleteFunc(slices.Clone(v.Links), func(l fabric.Link) bool { return l.Port == port })
		v.Far = slices.Clone(v.Far)
		v.Far[port] = fabric.NoSwitch
	}
	for _, t := range trunks {
		unplug(t.from, t.port)
		unplug(t.to, t.toPort)
	}
	return less
}

// Reasons says which changes to drains and quarantines call for a plan.
func Reasons(s *projector.State) (reasons []string) {
	pending := s.Pending()
	if pending.Has(projector.PartitionSettings) && !pending.Has(projector.Configured) {
		reasons = append(reasons, "a partition was changed")
	}
	if pending.Has(projector.Undrain) {
		reasons = append(reasons, "a drain was lifted")
	}
	if pending.Has(projector.Release) {
		reasons = append(reasons, "a quarantine ended")
	}
	if pending.Has(projector.Drain) {
		reasons = append(reasons, "a drain was asked for")
	}
	if pending.Has(projector.Replaced) {
		reasons = append(reasons, "a node was replaced")
	}
	if pending.Has(projector.Quarantine) {
		reasons = append(reasons, "a cable was quarantined")
	}
	return reasons
}
