package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Move takes a port's cable out at its far end, and plugs it into a port whose own cable is cut. Only the switch
// that gains the cable sends a trap, so the port is seen in its new place before it is missed in the old.
func (f *Fabric) Move(end, to events.End) {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved, socket := f.port(end), f.port(to)
	delete(f.cuts, fabric.CableAt(socket.spec))
	unplug(moved)
	f.port(moved.spec.Peer).spec.Peer, f.port(socket.spec.Peer).spec.Peer = events.End{}, events.End{}
	moved.spec.Peer, socket.spec.Peer = to, end
	plug(moved, socket)
	f.raise(socket.addressed(), events.TrapLinkState)
}

// Impersonate makes a node answer with another's GUIDs, as one does whose firmware was copied whole.
func (f *Fabric) Impersonate(guid, other events.GUID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes[guid].posesAs = f.nodes[other]
}

// identity returns the port whose NodeInfo this one gives.
func (p *port) identity() *port {
	if other := p.node.posesAs; other != nil {
		return &other.ports[p.spec.Port]
	}
	return p
}
