package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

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

// CarryOut switches a device off, and another on in its place. Cables that were cut stay so.
func (s Swap) CarryOut(f *Fabric) {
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
