package sim

import (
	"cmp"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Cables returns the cables at a place, cut or not.
func (f *Fabric) Cables(place string) ([]fabric.Cable, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cabling.Cables(place)
}

// CableName names both ends of a cable.
func (f *Fabric) CableName(cable fabric.Cable) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cabling.CableName(cable)
}

// Ports returns the cabled ports at a place, cut or not.
func (f *Fabric) Ports(place string) (ids []events.PortID, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	nodes, number, err := f.cabling.Locate(place)
	for _, node := range nodes {
		for _, port := range node.Ports {
			if port.Cabled() && (number == 0 || port.Port == number) {
				ids = append(ids, port.PortID)
			}
		}
	}
	if err == nil && len(ids) == 0 {
		err = fmt.Errorf("%s has no cable", place)
	}
	return ids, err
}

// SetCut cuts cables or restores them, all at one moment. It returns those that were not so already.
func (f *Fabric) SetCut(cables []fabric.Cable, cut bool) (changed []fabric.Cable) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var noticed []*port
	for _, cable := range cables {
		if f.cuts[cable] == cut {
			continue
		}
		changed = append(changed, cable)
		a, b := f.port(cable[0]), f.port(cable[1])
		var upOrDown bool
		if cut {
			f.cuts[cable], upOrDown = true, unplug(a)
		} else {
			delete(f.cuts, cable)
			upOrDown = connect(f, a, b)
		}
		if upOrDown {
			noticed = append(noticed, a, b)
		}
	}
	f.raiseAt(noticed...)
	return changed
}

// Retrain starts a cable's link again with another width, or with 0 its own. A cut one has that when it is restored.
func (f *Fabric) Retrain(cable fabric.Cable, width events.Width) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a, b := f.port(cable[0]), f.port(cable[1])
	for _, p := range []*port{a, b} {
		p.info.SetLink(cmp.Or(width, p.spec.Width), p.spec.Speed)
	}
	if a.peer != nil {
		unplug(a)
		connect(f, a, b)
		f.raiseAt(a, b)
	}
}

// Move takes a port's cable out at its far end, and plugs it into a port whose own cable is cut. Only the switch
// that gains the cable sends a trap, so the port is seen in its new place before it is missed in the old.
func (f *Fabric) Move(id, to events.PortID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved, socket := f.port(id), f.port(to)
	delete(f.cuts, fabric.CableAt(socket.spec))
	unplug(moved)
	f.port(moved.spec.Peer).spec.Peer, f.port(socket.spec.Peer).spec.Peer = events.PortID{}, events.PortID{}
	moved.spec.Peer, socket.spec.Peer = to, id
	plug(moved, socket)
	f.raise(socket.addressed(), events.TrapLinkState)
}

// raiseAt has the switches among some ports' nodes say that a link changed.
func (f *Fabric) raiseAt(ports ...*port) {
	for _, p := range ports {
		if p.node.IsSwitch() {
			f.raise(p.addressed(), events.TrapLinkState)
		}
	}
}

// raise sends a trap. It follows the LFTs and is sent once, so a broken way loses it.
func (f *Fabric) raise(from *port, number events.TrapNumber) {
	lid, manager := from.info.LID, from.info.MasterSMLID
	switch {
	case !lid.Valid() || manager == 0 || from.node.fault == Unresponsive:
	case f.wire != nil:
		f.wire.sendTrap(from, number)
	case managerAt(from, manager) != nil:
		managerAt(from, manager).toManager(Trap(number, lid, 0))
	}
}
