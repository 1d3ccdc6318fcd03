package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Move takes a port's cable out at its far end, and plugs it into a port whose own cable is cut. Only the switch
// that gains the cable sends a trap, so the port is seen in its new place before it is missed in the old.
func (f *Fabric) Move(end, to events.PortID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved, socket := f.port(end), f.port(to)
	delete(f.cuts, fabric.CableAt(socket.spec))
	unplug(moved)
	f.port(moved.spec.Peer).spec.Peer, f.port(socket.spec.Peer).spec.Peer = events.PortID{}, events.PortID{}
	moved.spec.Peer, socket.spec.Peer = to, end
	plug(moved, socket)
	f.raise(socket.addressed(), events.TrapLinkState)
}

// Copied says what a node has of another.
type Copied int

// What may be copied.
const (
	Nothing  Copied = iota
	Firmware        // all of its NodeInfo
	NodeGUID
	PortGUID // of the first port
)

// A pose is what a node answers in place of its own NodeInfo.
type pose struct {
	other  *node
	copied Copied
}

// DuplicateGUID makes a node answer with another's GUIDs, or with Nothing copied its own again.
func (f *Fabric) DuplicateGUID(guid, other events.GUID, copied Copied) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes[guid].pose = pose{f.nodes[other], copied}
}

// An identity is a port as it answers for NodeInfo.
type identity struct{ port *port }

func (p *port) identity() identity { return identity{p} }

func (i identity) nodeInfo() mad.NodeInfo {
	info, pose := i.port.nodeInfo(), i.port.node.pose
	switch pose.copied {
	case Firmware:
		return pose.other.ports[info.LocalPort].nodeInfo()
	case NodeGUID:
		info.GUID = pose.other.GUID
	case PortGUID:
		info.PortGUID = pose.other.ports[1].guid()
	}
	return info
}
