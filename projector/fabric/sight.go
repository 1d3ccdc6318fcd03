package fabric

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Part returns the switches that cables between switches join to any of these.
func (t *Topology) Part(switches ...events.GUID) map[events.GUID]bool {
	part := map[events.GUID]bool{}
	for queue := slices.Clone(switches); len(queue) > 0; queue = queue[1:] {
		node := t.Nodes[queue[0]]
		if node == nil || !node.IsSwitch() || part[node.GUID] {
			continue
		}
		part[node.GUID] = true
		for i := range node.Ports {
			if far := t.Port(node.Ports[i].Peer); far != nil && far.Peer == node.Ports[i].PortID {
				queue = append(queue, far.Node)
			}
		}
	}
	return part
}

// OutOfSight names the parts that no cables join to the origin, each by its switch with the lowest GUID.
func (t *Topology) OutOfSight() *events.Unknown {
	unknown, origin := new(events.Unknown), t.Port(t.Origin)
	if origin == nil {
		return unknown
	}
	counted := t.Part(origin.Node, origin.Peer.Node)
	for _, node := range t.Sorted() {
		if node.IsSwitch() && !counted[node.GUID] {
			unknown.Parts = append(unknown.Parts, node.GUID)
			maps.Copy(counted, t.Part(node.GUID))
		}
	}
	return unknown
}

// Split takes out the parts to which these switches belong, with the ports of hosts that are cabled to them.
// A host that has other cables, or is the manager's, is then on both sides, and each has its own ports of it.
func (t *Topology) Split(switches []events.GUID) (taken map[events.GUID]*Node) {
	part, out := t.Part(switches...), NewTopology()
	for guid, node := range t.Nodes {
		if part[guid] {
			out.Nodes[guid] = node
			delete(t.Nodes, guid)
			continue
		}
		for i, port := range node.Ports {
			if part[port.Peer.Node] && !node.IsSwitch() {
				out.Put(node.Node).Ports[i], node.Ports[i] = port, events.PortStatus{PortID: port.PortID}
			}
		}
		if out.Nodes[guid] != nil && guid != t.Origin.Node && !slices.ContainsFunc(node.Ports, events.PortStatus.Cabled) {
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
			whole.Nodes[guid] = &Node{node.Node, node.Ports, t.Aliases[guid]}
			continue
		}
		both := &Node{here.Node, slices.Clone(here.Ports), here.Alias}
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
