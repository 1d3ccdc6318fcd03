package fabric

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// cabling returns the graph of the cables between switches that both their ends report.
func (t *Topology) cabling() *Graph { return buildGraph(t, t.SwitchGUIDs(), noLIDs, reportedByBoth) }

// OutOfSight names the parts that no cables join to the origin, each by its switch with the lowest GUID.
func (t *Topology) OutOfSight() *events.Unknown {
	unknown, origin := new(events.Unknown), t.Port(t.Origin)
	if origin == nil {
		return unknown
	}
	g := t.cabling()
	hops := g.Distances(g.findAll(origin.Node, origin.Peer.Node)...)
	for s := range Switch(len(hops)) {
		if hops[s] == Unreached {
			unknown.Parts = append(unknown.Parts, g.Switches[s].GUID)
			g.BreadthFirst(hops, s)
		}
	}
	return unknown
}

// Split takes out the parts to which these switches belong, with the ports of hosts that are cabled to them.
// A host that has other cables, or is the manager's, is then on both sides, and each has its own ports of it.
func (t *Topology) Split(switches []events.GUID) (taken map[events.GUID]*Node) {
	part, out := map[events.GUID]bool{}, NewTopology()
	if len(switches) == 0 {
		return out.Nodes
	}
	g := t.cabling()
	for _, s := range g.BreadthFirst(g.NoDistances(), g.findAll(switches...)...) {
		part[g.Switches[s].GUID] = true
	}
	for guid, node := range t.Nodes {
		if part[guid] {
			out.Nodes[guid] = node
			delete(t.Nodes, guid)
			continue
		}
		for i, port := range node.Ports {
			if part[port.Peer.Node] && !node.IsSwitch() {
				node.Ports = slices.Clone(node.Ports)
				out.Put(node.Node).Ports[i], node.Ports[i] = port, events.PortStatus{PortID: port.PortID}
			}
		}
		cabled := slices.ContainsFunc(node.Ports, events.PortStatus.Cabled)
		if out.Nodes[guid] != nil && guid != t.Origin.Node && !cabled {
			delete(t.Nodes, guid)
		}
	}
	return out.Nodes
}

// Joined returns the topology with what Split took out. It changes neither, and shares nodes with both.
func (t *Topology) Joined(taken map[events.GUID]*Node) *Topology {
	if len(taken) == 0 {
		return t
	}
	whole := &Topology{Nodes: maps.Clone(t.Nodes), Origin: t.Origin, Aliases: t.Aliases}
	for guid, node := range taken {
		here := t.Nodes[guid]
		if here == nil {
			named := *node
			named.Alias = t.AliasOf(node)
			whole.Nodes[guid] = &named
			continue
		}
		both := here.Clone()
		for i, port := range node.Ports[:min(len(node.Ports), len(both.Ports))] {
			if port.Cabled() {
				both.Ports[i] = port
			}
		}
		whole.Nodes[guid] = both
	}
	return whole
}

// Severing is Losing for a manager at the origin, to which whatever it can no longer reach is unknown.
func (t *Topology) Severing(cables []Cable) *events.Observation {
	seen := t.Losing(cables)
	if own := slices.Index(seen.Gone, t.Origin.Node); own >= 0 {
		seen.Gone = slices.Delete(seen.Gone, own, own+1)
		for _, port := range t.Nodes[t.Origin.Node].Ports {
			if port.Cabled() {
				seen.Ports = append(seen.Ports, events.PortStatus{PortID: port.PortID})
			}
		}
	}
	after := t.Clone()
	after.Observe(seen)
	seen.Unknown = after.OutOfSight()
	return seen
}

// Losing returns what a bridge that sees everything would report if these cables failed together.
// A node that is left with no cable is gone.
func (t *Topology) Losing(cables []Cable) *events.Observation {
	lost := map[events.PortID]bool{}
	var portIDs []events.PortID
	for _, cable := range cables {
		lost[cable[0]], lost[cable[1]] = true, true
		portIDs = append(portIDs, cable[:]...)
	}
	slices.SortFunc(portIDs, events.PortID.Compare)
	seen := &events.Observation{Trigger: events.OnTrap, Origin: t.Origin}
	for _, id := range slices.Compact(portIDs) {
		remains := func(p events.PortStatus) bool { return p.Cabled() && !lost[p.PortID] }
		if slices.ContainsFunc(t.Nodes[id.Node].Ports, remains) {
			seen.Ports = append(seen.Ports, events.PortStatus{PortID: id})
		} else {
			seen.Gone = append(seen.Gone, id.Node)
		}
	}
	seen.Gone = slices.Compact(seen.Gone)
	return seen
}
