package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

func (p *port) disabled() bool { return p.info.PhysicalState == mad.Disabled }

// mayTakePhysicalState allows a Set no more than to disable a port that can have a cable, or to have it poll.
func mayTakePhysicalState(p *port, want mad.PortInfo) bool {
	known := want.PhysicalState == mad.Disabled || want.PhysicalState == mad.Polling
	return want.PhysicalState == 0 || known && p.spec.Port != 0 && want.State <= mad.Down
}

// setPhysicalState ends a port's link, which trains again unless either port is disabled. Only the far port sends a
// trap for its fall.
func (f *Fabric) setPhysicalState(p *port, state uint8) {
	far := p.farEnd()
	if unplug(p) {
		f.raiseAt(far)
	}
	p.info.PhysicalState = state
	far = f.cabledTo(p)
	if far != nil && connect(f, p, far) {
		f.raiseAt(p, far)
	}
}

// cabledTo returns the port at the other end of a cable that is not cut, or nil.
func (f *Fabric) cabledTo(p *port) *port {
	if !p.spec.Cabled() || f.cuts[fabric.CableAt(p.spec)] {
		return nil
	}
	return f.port(p.spec.Peer)
}

// SetDisabled disables a port or enables it, as ibportstate does.
func (p Port) SetDisabled(disabled bool) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	if disabled {
		p.f.setPhysicalState(p.port, mad.Disabled)
	} else {
		p.f.setPhysicalState(p.port, mad.Polling)
	}
}

// A Swap puts a device of the same model and description in the place of another.
type Swap struct{ Old, New events.GUID }

// Recable makes the swap in a topology. The new node's other GUIDs lie as far from its own as the old one's did.
func (s Swap) Recable(t *fabric.Topology) {
	node := t.Nodes[s.Old]
	delete(t.Nodes, s.Old)
	t.Nodes[s.New], node.GUID = node, s.New
	if node.System == s.Old {
		node.System = s.New
	}
	for i := range node.Ports {
		port := &node.Ports[i]
		port.Node, port.LID, port.LMC = s.New, 0, 0
		if port.GUID != 0 {
			port.GUID += s.New - s.Old
		}
	}
	for i := range node.Ports {
		port := &node.Ports[i]
		if port.Peer.Node == s.Old {
			port.Peer.Node = s.New
		} else if port.Cabled() {
			t.Port(port.Peer).Peer = port.PortID
		}
	}
}

// Swap switches a device off, and another on in its place. Cables that were cut stay so.
func (f *Fabric) Swap(s Swap) {
	f.mu.Lock()
	n := f.nodes[s.Old]
	var cut, noticed []*port
	for i := range n.ports {
		p := &n.ports[i]
		if cable := fabric.CableAt(p.spec); f.cuts[cable] {
			delete(f.cuts, cable)
			cut = append(cut, p)
		}
		if far := p.farEnd(); unplug(p) {
			noticed = append(noticed, far)
		}
	}
	delete(f.nodes, s.Old)
	f.nodes[s.New] = n
	s.Recable(f.cabling)
	for _, p := range cut {
		f.cuts[fabric.CableAt(p.spec)] = true
	}
	for _, other := range f.nodes {
		other.touch() // whoever follows them by GUID starts again
	}
	f.raiseAt(noticed...)
	f.mu.Unlock()
	f.Node(s.New).Reboot()
}
