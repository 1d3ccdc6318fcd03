// Package fabric holds the values that the other packages share: the cabling, its dense form and the LFTs.
package fabric

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Topology is the nodes of a fabric and the cables between them.
type Topology struct {
	Nodes   map[events.GUID]*Node
	Origin  events.PortID          // the port from which it was seen, if known
	Aliases map[events.GUID]string // the node name map, also for nodes that are away; replaced, never edited

	Predecessors map[events.GUID]events.GUID // the node that each has replaced, where past nodes are listed too
}

// Node is a device and its ports. States, frames and the SA's snapshots share their Ports, so once a topology is
// built they are replaced, never edited.
type Node struct {
	events.Node
	Ports []events.PortStatus // by number, from 0 to PortCount; a host's port 0 is unused
	Alias string              `json:",omitzero"` // the operator's name for it, which stands in for its description

	Firmware string                 `json:",omitzero"` // its version as people write it, such as 31.2010.4102
	Board    string                 `json:",omitzero"` // the PSID
	Labels   map[events.Port]string `json:",omitzero"` // a dump's own panel labels; never edited once it is read
}

// Clone returns a copy with ports of its own.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Ports = slices.Clone(n.Ports)
	return &clone
}

// IsSwitch says whether the node forwards.
func (n *Node) IsSwitch() bool { return n.Kind == events.Switch }

// IsAggregationNode says whether the node is a SHARP aggregation node: an adapter inside a switch, which runs no jobs.
func (n *Node) IsAggregationNode() bool {
	return !n.IsSwitch() && strings.Contains(n.Description, "Aggregation Node")
}

// IsHost says whether the node counts among hosts and their pairs.
func (n *Node) IsHost() bool { return !n.IsSwitch() && !n.IsAggregationNode() }

// NewTopology returns a fabric with no nodes.
func NewTopology() *Topology { return &Topology{Nodes: map[events.GUID]*Node{}} }

// Put adds a node with all its ports down, or updates one and keeps its ports.
func (t *Topology) Put(facts events.Node) *Node {
	node := t.Nodes[facts.GUID]
	if node == nil {
		node = new(Node)
		t.Nodes[facts.GUID] = node
	}
	node.Node = facts
	node.Alias = t.AliasOf(node)
	want := int(facts.PortCount) + 1
	if len(node.Ports) < want {
		node.Ports = append(make([]events.PortStatus, 0, want), node.Ports...)
	}
	for number := len(node.Ports); number < want; number++ {
		id := events.PortID{Node: facts.GUID, Port: events.Port(number)}
		node.Ports = append(node.Ports, events.PortStatus{PortID: id})
	}
	node.Ports = node.Ports[:want]
	return node
}

// Port returns a port's status, or nil if there is none.
func (t *Topology) Port(id events.PortID) *events.PortStatus {
	node := t.Nodes[id.Node]
	if node == nil || int(id.Port) >= len(node.Ports) {
		return nil
	}
	return &node.Ports[id.Port]
}

// Connect joins two ports of a topology that is being built, by a cable that is waiting to be activated.
func (t *Topology) Connect(a, b events.PortID, width events.Width, speed events.Speed) {
	for _, portIDs := range [][2]events.PortID{{a, b}, {b, a}} {
		port := t.Port(portIDs[0])
		port.Peer, port.State, port.Width, port.Speed = portIDs[1], events.Waiting, width, speed
	}
}

// Sorted returns the nodes by GUID.
func (t *Topology) Sorted() []*Node {
	return slices.SortedFunc(maps.Values(t.Nodes), func(a, b *Node) int { return cmp.Compare(a.GUID, b.GUID) })
}

// Addressed yields the node's ports that need a LID: port 0 of a switch, or a host's cabled ports.
func (n *Node) Addressed() iter.Seq[*events.PortStatus] {
	return func(yield func(*events.PortStatus) bool) {
		if n.IsSwitch() {
			yield(&n.Ports[0])
			return
		}
		for i := range n.Ports {
			if n.Ports[i].Cabled() && !yield(&n.Ports[i]) {
				return
			}
		}
	}
}

// Clone returns a copy that shares nothing.
func (t *Topology) Clone() *Topology {
	clone := &Topology{Nodes: make(map[events.GUID]*Node, len(t.Nodes)), Origin: t.Origin, Aliases: t.Aliases}
	for guid, node := range t.Nodes {
		clone.Nodes[guid] = node.Clone()
	}
	return clone
}

// Observation returns the whole fabric as a bridge would first report it.
func (t *Topology) Observation() *events.Observation {
	seen := &events.Observation{Trigger: events.OnStart, Origin: t.Origin}
	for _, node := range t.Sorted() {
		seen.Nodes = append(seen.Nodes, node.Node)
		for _, port := range node.Ports {
			if port != (events.PortStatus{PortID: port.PortID}) {
				seen.Ports = append(seen.Ports, port)
			}
		}
	}
	return seen
}

// Observe makes the changes to nodes and ports that a bridge reported.
func (t *Topology) Observe(seen *events.Observation) {
	t.Origin = cmp.Or(seen.Origin, t.Origin)
	for _, guid := range seen.Gone {
		delete(t.Nodes, guid)
	}
	for _, facts := range seen.Nodes {
		t.Put(facts)
	}
	var copied *Node // the ports of a node come together
	for _, status := range seen.Ports {
		node := t.Nodes[status.Node]
		if node == nil {
			continue
		}
		if node != copied {
			node.Ports, copied = slices.Clone(node.Ports), node
		}
		if int(status.Port) < len(node.Ports) {
			node.Ports[status.Port] = status
		}
		if t.Aliases[status.GUID] != "" {
			node.Alias = t.AliasOf(node)
		}
	}
}

// OnlyHostsChange says whether an observation that the topology does not have yet changes nothing but hosts and the
// ports that face them, the manager's own excepted.
func (t *Topology) OnlyHostsChange(seen *events.Observation) bool {
	isSwitch := func(guid events.GUID) bool { return t.Nodes[guid] != nil && t.Nodes[guid].IsSwitch() }
	goesFurther := func(now events.PortStatus) bool {
		was := t.Port(now.PortID)
		if now.Node == t.Origin.Node || now.State == events.Unresponsive {
			return true
		}
		if !isSwitch(now.Node) {
			return false
		}
		return was == nil || now.Port == 0 || was.State == events.Unresponsive ||
			isSwitch(now.Peer.Node) || isSwitch(was.Peer.Node)
	}
	ofSwitch := func(node events.Node) bool { return node.Kind == events.Switch || isSwitch(node.GUID) }
	return seen.Trigger != events.OnStart && seen.Master == 0 && seen.Unknown == nil &&
		len(seen.Tables)+len(seen.Branches) == 0 && !slices.ContainsFunc(seen.Nodes, ofSwitch) &&
		!slices.ContainsFunc(seen.Gone, isSwitch) && !slices.ContainsFunc(seen.Ports, goesFurther)
}

// SwitchGUIDs returns those of all switches, sorted.
func (t *Topology) SwitchGUIDs() (guids []events.GUID) {
	for guid, node := range t.Nodes {
		if node.IsSwitch() {
			guids = append(guids, guid)
		}
	}
	slices.Sort(guids)
	return guids
}

// ActivePeer returns the far port of a link that carries data, or nil. The port may be nil.
func (t *Topology) ActivePeer(port *events.PortStatus) *events.PortStatus {
	if port == nil {
		return nil
	}
	far := t.Port(port.Peer)
	if far == nil || !carriesData(port, far) {
		return nil
	}
	return far
}

// Forwarding returns that of a topology with these LFTs.
func (t *Topology) Forwarding(lfts LFTs) Forwarding {
	return Forwarding{
		Node:  func(guid events.GUID) *Node { return t.Nodes[guid] },
		Entry: func(guid events.GUID, lid events.LID) events.Port { return lfts[guid].Port(lid) },
	}
}

// Attachment returns the switch port that leads to an end port, if there is one.
func (t *Topology) Attachment(id events.PortID) (events.PortID, bool) {
	port := t.Port(id)
	if port == nil || t.Nodes[id.Node].IsSwitch() {
		return id, port != nil && id.Port == 0
	}
	far := t.Port(port.Peer)
	return port.Peer, far != nil && far.Peer == id && t.Nodes[far.Node].IsSwitch()
}

// Trunks returns a switch's ports that lead to another switch, or may.
func (t *Topology) Trunks(guid events.GUID) (trunks events.PortMask) {
	if node := t.Nodes[guid]; node != nil {
		for i := range node.Ports {
			port := &node.Ports[i]
			if far := t.Nodes[port.Peer.Node]; port.State == events.Unresponsive || far != nil && far.IsSwitch() {
				trunks = trunks.With(port.Port)
			}
		}
	}
	return trunks
}

// UnresponsivePorts returns those of a switch whose far end does not answer.
func (t *Topology) UnresponsivePorts(guid events.GUID) (unresponsive events.PortMask) {
	if node := t.Nodes[guid]; node != nil {
		for i := range node.Ports {
			if node.Ports[i].State == events.Unresponsive {
				unresponsive = unresponsive.With(node.Ports[i].Port)
			}
		}
	}
	return unresponsive
}

// RequireLIDs returns an error that names a port with no LID, or two with the same.
func (t *Topology) RequireLIDs() error {
	holders := map[events.LID]events.PortID{}
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			if !port.LID.Valid() {
				return fmt.Errorf("%s has no LID", t.PortName(port.PortID))
			}
			for lid := range HeldLID(port).Aligned().All() {
				if other, taken := holders[lid]; taken {
					return fmt.Errorf("%s and %s both have LID %d", t.PortName(other), t.PortName(port.PortID), lid)
				}
				holders[lid] = port.PortID
			}
		}
	}
	return nil
}
