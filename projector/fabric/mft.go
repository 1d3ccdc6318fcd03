package fabric

import "github.com/fabricctl/fabricctl/events"

// Tree is the switches' entries for one MLID. None is empty.
type Tree map[events.GUID]events.PortMask

// Trees are the switches' MFTs. None is empty.
type Trees map[events.MLID]Tree

// Unacknowledged, which is no port's number, marks an entry whose last write was not acknowledged. The switch holds
// some of the entry's other ports.
const Unacknowledged = events.NoRoute

// Write changes one entry.
func (trees Trees) Write(entry events.MFTEntry) {
	tree := trees[entry.MLID]
	if entry.Ports.Empty() {
		delete(tree, entry.Switch)
		if len(tree) == 0 {
			delete(trees, entry.MLID)
		}
		return
	}
	if tree == nil {
		tree = Tree{}
		trees[entry.MLID] = tree
	}
	tree[entry.Switch] = entry.Ports
}

// Member is a port of a group, by the switch port that leads to it. That is port 0 for a switch itself.
type Member struct {
	events.PortID
	Receives bool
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
