package api

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
)

// marksOf returns how the ports of a fabric stand out, and with port 0 its switches.
func marksOf(state *projector.State, whole *fabric.Topology, found []faults.Fault) map[events.PortID]drawing.Mark {
	marks := map[events.PortID]drawing.Mark{}
	mark := func(id events.PortID, how drawing.Mark) {
		for _, port := range markedBy(whole, id) {
			marks[port] = drawing.Worse(marks[port], how)
		}
	}
	for guid := range state.Troubles.Lost.Nodes {
		mark(events.PortID{Node: guid}, drawing.Absent)
	}
	for id := range state.Troubles.Lost.Cables {
		mark(id, drawing.Absent)
	}
	for guid, node := range state.Unknown.Nodes {
		if node.IsSwitch() {
			mark(events.PortID{Node: guid}, drawing.Unknown)
		}
	}
	for id := range state.Drained {
		mark(id, drawing.Drained)
	}
	for cable := range state.Quarantined {
		mark(cable[0], drawing.Drained)
	}
	for _, fault := range found {
		if how := markOf(fault); how != "" {
			for _, place := range fault.Places {
				mark(place.PortID, how)
			}
		}
	}
	return marks
}

// markedBy returns a switch itself, or both ends of the cables of a port or of a host.
func markedBy(t *fabric.Topology, id events.PortID) (ports []events.PortID) {
	node := t.Nodes[id.Node]
	if node == nil || int(id.Port) >= len(node.Ports) {
		return nil
	}
	if id.Port == 0 && node.IsSwitch() {
		return []events.PortID{id}
	}
	for _, port := range node.Ports[1:] {
		if port.Cabled() && (id.Port == 0 || id.Port == port.Port) {
			ports = append(ports, port.PortID, port.Peer)
		} else if id.Port == port.Port {
			ports = append(ports, id)
		}
	}
	return ports
}

// markOf leaves out the faults that are not at any one place of the hardware.
func markOf(fault faults.Fault) drawing.Mark {
	down := []faults.Kind{faults.SwitchDown, faults.HostDown, faults.LinkDown, faults.CableMissing}
	switch {
	case fault.Accepted != nil, fault.Severity == faults.Info:
		return ""
	case fault.Kind == faults.DuplicateName, fault.Kind == faults.FirmwareMismatch:
		return ""
	case fault.Severity == faults.Critical, slices.Contains(down, fault.Kind):
		return drawing.Failed
	}
	return drawing.Warning
}

func overlayOf(t *fabric.Topology, marks map[events.PortID]drawing.Mark) drawing.Overlay {
	o := drawing.Overlay{Switches: map[drawing.ID]drawing.Mark{}}
	for _, id := range slices.SortedFunc(maps.Keys(marks), events.PortID.Compare) {
		switch port := t.Port(id); {
		case port == nil:
		case id.Port == 0:
			o.Switches[drawing.IDOf(id.Node)] = marks[id]
		case !port.Cabled(): // there is no cable to draw
			whole := drawing.IDOf(id.Node)
			if marks[id] == drawing.Failed || marks[id] == drawing.Warning {
				o.Switches[whole] = drawing.Worse(o.Switches[whole], drawing.Warning)
			}
		case id.Compare(port.Peer) < 0:
			o.Cables = append(o.Cables, drawing.CableOf(t, fabric.CableAt(port), marks[id]))
		}
	}
	return o
}

func ethernetMarksOf(found []faults.Fault) drawing.EthernetMarks {
	marks := drawing.EthernetMarks{}
	for _, fault := range found {
		for _, place := range fault.Places {
			if place.Ethernet != "" {
				marks[place.Ethernet] = drawing.Worse(marks[place.Ethernet], markOf(fault))
			}
		}
	}
	return marks
}
