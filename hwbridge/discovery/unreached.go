package discovery

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// unreached sorts the nodes that the log has and the bridge cannot reach into those that left and those that are
// unknown. One has left only if what the bridge did see leaves it no cable.
type unreached struct {
	logged *fabric.Topology
	nodes  map[events.GUID]*fabric.Node
	read   map[events.PortID]events.PortStatus // the reached ports that differ from the log
}

// addUnreached completes an observation of the nodes that were reached.
func addUnreached(seen *events.Observation, s *Sweep, logged *fabric.Topology, state *projector.State) {
	u := unreached{logged, map[events.GUID]*fabric.Node{}, map[events.PortID]events.PortStatus{}}
	reached := s.subnet
	suspects := slices.AppendSeq(slices.Collect(maps.Keys(s.touched)), maps.Keys(state.Unknown.Nodes))
	if seen.Trigger == events.OnStart { // later a node is lost only by a sweep that touches it
		suspects = slices.Collect(maps.Keys(logged.Nodes))
	}
	for _, guid := range suspects {
		if node := logged.Nodes[guid]; node != nil && reached.Nodes[guid] == nil {
			u.nodes[guid] = node
		}
	}
	for _, status := range seen.Ports {
		u.read[status.PortID] = status
	}
	uncabled := func(node *fabric.Node) bool { return !u.hasCable(node, seen.Origin) }
	givenUp := func(node *fabric.Node) bool { return state.Accepted.Forget[node.GUID] }
	forgotten := u.takeOut(givenUp)
	seen.Ports = append(seen.Ports, u.portsFacing(forgotten, reached)...)
	seen.Gone = append(forgotten, u.takeOut(u.died)...)
	seen.Gone = append(seen.Gone, u.takeOut(uncabled)...)
	slices.Sort(seen.Gone)
	// A reached host may have another port on an unknown switch, and that port is then unknown too.
	seen.Ports = slices.DeleteFunc(seen.Ports, func(status events.PortStatus) bool {
		was := logged.Port(status.PortID)
		return was != nil && u.nodes[was.Peer.Node] != nil && u.holds(logged.Port(was.Peer), seen.Origin)
	})
	for _, guid := range slices.Sorted(maps.Keys(u.nodes)) {
		for i := range u.nodes[guid].Ports {
			if port := &u.nodes[guid].Ports[i]; port.Cabled() && !u.holds(port, seen.Origin) {
				seen.Ports = append(seen.Ports, events.PortStatus{PortID: port.PortID})
			}
		}
	}
	if changesUnknown(state, u.nodes, seen) {
		after := logged.Clone()
		after.Observe(seen)
		seen.Unknown = after.OutOfSight()
	}
}

func (u *unreached) takeOut(left func(*fabric.Node) bool) (gone []events.GUID) {
	for guid, node := range u.nodes {
		if left(node) {
			gone = append(gone, guid)
		}
	}
	for _, guid := range gone {
		delete(u.nodes, guid)
	}
	return gone
}

// portsFacing returns, as down, the ports of reached hosts that the log has cabled to some unreached nodes.
func (u *unreached) portsFacing(nodes []events.GUID, reached *subnet.Subnet) (down []events.PortStatus) {
	for _, guid := range slices.Sorted(slices.Values(nodes)) {
		for _, port := range u.logged.Nodes[guid].Ports {
			_, read := u.read[port.Peer]
			if reached.Nodes[port.Peer.Node] != nil && !read {
				down = append(down, events.PortStatus{PortID: port.Peer})
			}
		}
	}
	return down
}

// died says whether a switch's links to other switches, of which it had several, were all seen to fall at once.
// Cables do not fail together.
func (u *unreached) died(node *fabric.Node) bool {
	fell := 0
	for _, port := range node.Ports {
		far := u.logged.Nodes[port.Peer.Node]
		if far == nil || far == node || !far.IsSwitch() {
			continue
		}
		now, read := u.read[port.Peer]
		if !read || now.State == events.Unresponsive {
			return false
		}
		fell++
	}
	return node.IsSwitch() && fell > 1
}

func (u *unreached) hasCable(node *fabric.Node, origin events.PortID) bool {
	return slices.ContainsFunc(node.Ports, func(port events.PortStatus) bool {
		return port.Peer.Node != node.GUID && u.holds(&port, origin)
	})
}

// holds says whether the cable in a port of an unreached node may still be as the log has it.
func (u *unreached) holds(port *events.PortStatus, origin events.PortID) bool {
	if port == nil || u.logged.Port(port.Peer) == nil {
		return false
	}
	near, far := u.logged.Nodes[port.Node], u.logged.Nodes[port.Peer.Node]
	if u.nodes[far.GUID] != nil {
		return near.IsSwitch() || far.IsSwitch()
	}
	// The bridge reads a host's port through its switch, so it has not seen this one, unless on another cable.
	now, read := u.read[port.Peer]
	return near.IsSwitch() && !far.IsSwitch() && port.Peer != origin && read && now.State == events.Down
}

// changesUnknown says whether these unknown nodes are other than the log's, or an observation tells of any.
func changesUnknown(state *projector.State, nodes map[events.GUID]*fabric.Node, seen *events.Observation) bool {
	was := &state.Unknown
	for guid := range nodes {
		if state.Topology.Nodes[guid] != nil {
			return true
		}
	}
	for guid := range was.Nodes {
		if nodes[guid] == nil && state.Topology.Nodes[guid] == nil {
			return true
		}
	}
	return slices.ContainsFunc(seen.Gone, func(guid events.GUID) bool { return was.Nodes[guid] != nil }) ||
		slices.ContainsFunc(seen.Ports, func(status events.PortStatus) bool { return was.Has(status.PortID) })
}
