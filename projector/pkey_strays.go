package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A Stray is a host's port that SMPs do not reach, and that may still use partitions which it has lost.
type Stray struct {
	events.PortID
	GUID   events.GUID
	Given  PKeyTable     // by the intent
	Lost   []events.PKey // the partitions in which it may have more than that
	Facing events.PortID // its switch port

	Enforced bool // the switch port is in reach, and can shut it out
	Linked   bool // its packets may come into the fabric that is in reach, by a link that is unresponsive
}

// Strays returns them by node and number. The work grows with what is out of reach.
func Strays(s *State) (strays []Stray) {
	if len(s.Troubles.Lost.Cables)+len(s.Unknown.Nodes) == 0 {
		return nil
	}
	facing, linked := map[events.PortID]events.PortID{}, false
	for id, lost := range s.Troubles.Lost.Cables {
		port := s.Topology.Port(id)
		linked = linked || port != nil && port.State == events.Unresponsive
		if node := s.Unknown.Nodes[id.Node]; port == nil && node != nil && int(id.Port) < len(node.Ports) {
			port = &node.Ports[id.Port]
		}
		if port != nil && port.State == events.Unresponsive {
			facing[lost.Peer] = id
		}
	}
	for _, node := range s.Unknown.Nodes {
		for port := range node.Addressed() {
			facing[port.PortID] = port.Peer
		}
	}
	pkeys := s.PKeys()
	for id, at := range facing {
		own, port := s.PKeyTables[id], s.Topology.Port(id)
		if own.GUID == 0 || own.Kind == events.Switch || port != nil && port.Cabled() {
			continue
		}
		stray := Stray{PortID: id, GUID: own.GUID, Facing: at, Linked: linked}
		stray.Given = pkeys.Keys(own.Kind, &events.PortStatus{PortID: id, GUID: own.GUID})
		enforcer, switchPort := s.PKeyTables[at], s.Topology.Port(at)
		stray.Lost = own.Lost(stray.Given)
		if enforcer.Inbound && enforcer.Outbound {
			stray.Lost = enforcer.Lost(stray.Given)
			stray.Enforced = switchPort != nil && switchPort.State == events.Unresponsive
		}
		if len(stray.Lost) > 0 {
			strays = append(strays, stray)
		}
	}
	slices.SortFunc(strays, func(a, b Stray) int { return a.Compare(b.PortID) })
	return strays
}
