package multicast

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// edges are the switches at which groups have gained or lost members. If such a switch has receivers before and after,
// the tree keeps its cables and only that switch's entry changes, so the other members need not be read.
type edges map[*projector.Group]map[events.GUID]bool

func (e *edges) add(group *projector.Group, at events.GUID) {
	if *e == nil {
		*e = edges{}
	}
	if (*e)[group] == nil {
		(*e)[group] = map[events.GUID]bool{}
	}
	(*e)[group][at] = true
}

// observe takes an observation that is about to be folded, and that changes nothing between switches.
func (e *edges) observe(s *projector.State, seen *events.Observation) {
	var cables [][2]events.PortID // as they were and as they are, from either end
	for _, now := range seen.Ports {
		cables = append(cables, [2]events.PortID{now.PortID, now.Peer})
		if was := s.Topology.Port(now.PortID); was != nil {
			cables = append(cables, [2]events.PortID{was.PortID, was.Peer})
		}
	}
	for _, guid := range seen.Gone {
		if node := s.Topology.Nodes[guid]; node != nil {
			for _, was := range node.Ports {
				cables = append(cables, [2]events.PortID{was.PortID, was.Peer})
			}
		}
	}
	for _, group := range s.Multicast.Groups {
		for _, cable := range cables {
			for i, id := range cable {
				if group.MLID != 0 && group.Members[id] != 0 {
					e.add(group, cable[1-i].Node)
				}
			}
		}
	}
}

// edgeEntries returns the entries that change, or false if the group's tree may need other cables.
func edgeEntries(
	s *projector.State, group *projector.Group, switches map[events.GUID]bool,
) (entries []events.MFTEntry, suffice bool) {
	t, m := s.Topology, &s.Multicast
	if m.Groups[group.MGID] != group {
		return nil, false
	}
	for _, guid := range slices.Sorted(maps.Keys(switches)) {
		node := t.Nodes[guid]
		if node == nil || !node.IsSwitch() {
			continue
		}
		held, trunks, receivers := m.Trees[group.MLID][guid], t.Trunks(guid), receiversAt(t, node, group)
		if receivers.Empty() || held.Less(trunks).Empty() || held.Has(fabric.Unacknowledged) {
			return nil, false
		}
		entry := events.MFTEntry{Switch: guid, MLID: group.MLID, Ports: held.And(trunks).Or(receivers)}
		if !verify.KeepsCables(t, m.Trees, entry) {
			return nil, false
		}
		if entry.Ports != held {
			entries = append(entries, entry)
		}
	}
	return entries, true
}

func receiversAt(t *fabric.Topology, node *fabric.Node, group *projector.Group) (ports events.PortMask) {
	for i := range node.Ports {
		port := &node.Ports[i]
		member := port.Peer
		if port.Port == 0 {
			member = port.PortID
		}
		if !group.Members[member].Receives() {
			continue
		}
		if at, attached := t.Attachment(member); attached && at == port.PortID {
			ports = ports.With(port.Port)
		}
	}
	return ports
}
