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
	facing, unresponsive := map[events.PortID]events.PortID{}, []events.PortID{}
	for id, lost := range s.Troubles.Lost.Cables {
		port := s.Topology.Port(id)
		if port != nil && port.State == events.Unresponsive {
			unresponsive = append(unresponsive, lost.Peer)
		}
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
	pkeys, behind := s.PKeys(), switchesBehind(s, unresponsive)
	for id, lost := range s.Troubles.Lost.Cables {
		if behind[id.Node] && s.Unknown.Nodes[id.Node] == nil && !lost.Fell {
			facing[lost.Peer] = id
		}
	}
	for id, at := range facing {
		own, port := s.PKeyTables[id], s.Topology.Port(id)
		if own.GUID == 0 || own.Kind == events.Switch || port != nil && port.Cabled() {
			continue
		}
		stray := Stray{PortID: id, GUID: own.GUID, Facing: at}
		stray.Given = pkeys.Keys(own.Kind, &events.PortStatus{PortID: id, GUID: own.GUID})
		enforcer, switchPort := s.PKeyTables[at], s.Topology.Port(at)
		isUnresponsive := switchPort != nil && switchPort.State == events.Unresponsive
		stray.Lost, stray.Linked = own.Lost(stray.Given), isUnresponsive || behind[at.Node]
		if enforcer.Inbound && enforcer.Outbound {
			stray.Lost = enforcer.Lost(stray.Given)
			stray.Enforced = isUnresponsive
		}
		if len(stray.Lost) > 0 {
			strays = append(strays, stray)
		}
	}
	slices.SortFunc(strays, func(a, b Stray) int { return a.Compare(b.PortID) })
	return strays
}

// switchesBehind returns the switches to which some ports lead, and that may be forwarding: they are out of reach, or
// were left out of the fabric for taking no Sets.
func switchesBehind(s *State, ports []events.PortID) map[events.GUID]bool {
	behind := map[events.GUID]bool{}
	for ; len(ports) > 0; ports = ports[1:] {
		guid := ports[0].Node
		node, left := s.Unknown.Nodes[guid], s.Troubles.Lost.Nodes[guid]
		last := left.Node
		if node != nil {
			last = node.Node
		}
		if last.Kind != events.Switch || left.Forgotten || behind[guid] {
			continue
		}
		behind[guid] = true
		for number := range last.PortCount {
			id := events.PortID{Node: guid, Port: number + 1}
			lost, found := s.Troubles.Lost.Cables[id]
			if found && !lost.Fell {
				ports = append(ports, lost.Peer)
			} else if node != nil {
				ports = append(ports, node.Ports[id.Port].Peer)
			}
		}
	}
	return behind
}

// Newcomers are the ports that got into a partition while a Stray of it was cut off. They must give the PKey up again
// if that comes back behind an unresponsive link.
type Newcomers map[events.PKey]map[events.PortID]bool

// noteNewcomers follows the adoption of a plan.
func noteNewcomers(s *State) {
	if len(s.Plan.PKeys)+len(s.Newcomers) == 0 {
		return
	}
	var next Newcomers
	for _, stray := range Strays(s) {
		for _, partition := range stray.Lost {
			if next == nil {
				next = Newcomers{}
			}
			next[partition] = s.Newcomers[partition]
			if next[partition] == nil {
				next[partition] = map[events.PortID]bool{}
			}
		}
	}
	for partition, ports := range next {
		for _, write := range s.Plan.PKeys {
			at := slices.IndexFunc(write.Table.Keys, func(key events.PKey) bool { return key.Number() == partition })
			for _, port := range write.Ports {
				if at >= 0 && !PKeyTable(s.PKeyTables[port].Keys).Covers(write.Table.Keys[at]) {
					ports[port] = true
				}
			}
		}
	}
	s.Newcomers = next
}
