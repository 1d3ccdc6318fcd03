package projector

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	grace      = 30 * time.Second // for hosts to join again after a takeover
	retryPause = 5 * time.Second
)

func (m *Multicast) observeMFTs(t *fabric.Topology, seen *events.Observation, left departure) {
	m.Retry = time.Time{}
	for _, guid := range left.switches {
		for mlid := range m.Trees {
			m.Trees.Write(events.MFTEntry{Switch: guid, MLID: mlid})
		}
	}
	for _, entry := range seen.Branches {
		m.Trees.Write(entry)
	}
	isSwitch := func(node events.Node) bool { return node.Kind == events.Switch }
	if len(left.switches) > 0 || slices.ContainsFunc(seen.Nodes, isSwitch) || seen.Unknown != nil {
		m.findCapacity(t, seen)
	}
}

// findCapacity stops at a switch whose MFT is as small as any can be, which is usually the first.
func (m *Multicast) findCapacity(t *fabric.Topology, seen *events.Observation) {
	floor := m.Capacity
	if seen.Unknown != nil {
		floor = 0
	}
	for _, node := range seen.Nodes {
		if node.Groups > 0 {
			floor = min(floor, node.Groups)
		}
	}
	m.Capacity = 0
	for _, node := range t.Nodes {
		if node.Groups > 0 && (m.Capacity == 0 || node.Groups < m.Capacity) {
			m.Capacity = node.Groups
		}
		if floor > 0 && m.Capacity == floor {
			return
		}
	}
}

// inherit notes the hosts that the MFTs reach although the log does not have them as members.
func (m *Multicast) inherit(t *fabric.Topology, now time.Time) {
	m.Inherited, m.Grace = map[events.MLID]map[events.PortID]bool{}, now.Add(grace)
	for mlid, tree := range m.Trees {
		hosts := map[events.PortID]bool{}
		for guid, ports := range tree {
			for number := range ports.All() {
				port := t.Port(events.PortID{Node: guid, Port: number})
				if port == nil || !port.Cabled() {
					continue
				}
				if _, isHost := t.Attachment(port.Peer); isHost {
					hosts[port.Peer] = true
				}
			}
		}
		m.Inherited[mlid] = hosts
	}
	for _, group := range m.Groups {
		for id := range group.Members {
			delete(m.Inherited[group.MLID], id)
		}
	}
	maps.DeleteFunc(m.Inherited, func(_ events.MLID, hosts map[events.PortID]bool) bool { return len(hosts) == 0 })
}

// endGrace forgets the inherited ports once their time is up, by the router's clock.
func (m *Multicast) endGrace(event events.Event) {
	if !event.Time.Before(m.Grace) && (event.Logged.IsZero() || event.Author == events.ByRouter) {
		m.Inherited = nil
	}
}

// InheritedMembers returns an MLID's inherited ports as members, in no order.
func (m *Multicast) InheritedMembers(t *fabric.Topology, mlid events.MLID) (members []fabric.Member) {
	for id := range m.Inherited[mlid] {
		if at, ok := t.Attachment(id); ok {
			members = append(members, fabric.Member{PortID: at, Receives: true})
		}
	}
	return members
}

// writeMFTs takes in entries that were sent. A switch that did not acknowledge them may hold the old ports or the new.
func (m *Multicast) writeMFTs(entries []events.MFTEntry, failed failures) {
	for _, entry := range entries {
		if failed.at(events.PortID{Node: entry.Switch}) {
			entry.Ports = entry.Ports.Or(m.Trees[entry.MLID][entry.Switch]).With(fabric.Unacknowledged)
		}
		m.Trees.Write(entry)
	}
}

// backOff puts off the next try if a switch failed. An exception with no reason is a write that a trap interrupted.
func (m *Multicast) backOff(exceptions []events.Exception, now time.Time) {
	if slices.ContainsFunc(exceptions, func(e events.Exception) bool { return e.Why != "" }) {
		m.Retry = now.Add(retryPause)
	}
}

// PausedEntries returns the changes that PauseMulticast or TrimMulticast makes, by switch and then MLID.
func (m *Multicast) PausedEntries(t *fabric.Topology, step events.Step) (entries []events.MFTEntry) {
	closed := map[events.GUID]events.PortMask{}
	for mlid, tree := range m.Trees {
		for guid, ports := range tree {
			if _, known := closed[guid]; !known && step == events.TrimMulticast {
				closed[guid] = t.UnresponsivePorts(guid)
			} else if !known {
				closed[guid] = t.Trunks(guid).With(fabric.Unacknowledged)
			}
			if rest := ports.Less(closed[guid]); rest != ports {
				entries = append(entries, events.MFTEntry{Switch: guid, MLID: mlid, Ports: rest})
			}
		}
	}
	slices.SortFunc(entries, events.MFTEntry.Compare)
	return entries
}
