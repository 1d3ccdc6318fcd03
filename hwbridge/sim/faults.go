package sim

import (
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

// SetCut cuts cables or restores them, all at one moment. It returns those that were not so already.
func (f *Fabric) SetCut(cables []fabric.Cable, cut bool) (changed []fabric.Cable) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, cable := range cables {
		if f.cuts[cable] == cut {
			continue
		}
		changed = append(changed, cable)
		if a, b := f.port(cable[0]), f.port(cable[1]); cut {
			f.cuts[cable] = true
			unplug(a)
		} else {
			delete(f.cuts, cable)
			plug(a, b)
		}
	}
	for _, cable := range changed {
		f.raiseAt(cable)
	}
	return changed
}

// Reboot restarts a node faster than its neighbours report it: it forgets its LIDs and its table, its links
// start again, and no trap is sent.
func (f *Fabric) Reboot(guid events.GUID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.nodes[guid]
	for i := range n.ports {
		n.ports[i].spec.LID, n.ports[i].spec.LMC = 0, 0
	}
	n.powerOn()
	for i := range n.ports {
		if p := &n.ports[i]; p.peer != nil {
			plug(p, p.peer)
		}
	}
}

// Fault is a way in which a node misbehaves while its links stay up.
type Fault int

// The faults.
const (
	Healthy      Fault = iota
	Unresponsive       // it neither answers nor passes on management packets
	RejectsSets        // it answers, but refuses port settings and tables
	Hung               // the manager that runs on it does not answer
)

// SetFault makes a node misbehave, or mends it.
func (f *Fabric) SetFault(guid events.GUID, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes[guid].fault = fault
}

// Rename changes a node's description, as a host does once it has booted.
func (f *Fabric) Rename(guid events.GUID, description string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.nodes[guid]
	n.Description = description
	for status := range n.Addressed() {
		f.raise(f.port(status.PortID), events.TrapLocalChange)
	}
}
