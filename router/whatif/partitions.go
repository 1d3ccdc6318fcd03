package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/policy"
)

// Repartition is what other partitions do to hosts. One with no name of its own goes by its PortGUID.
type Repartition struct {
	Partitions []PartitionChange `json:"partitions"`
	Absent     []string          `json:"absent"`      // of those hosts; they get their PKeys when they come
	LosePeers  []string          `json:"lose_peers"`  // hosts that can no longer reach some other in any partition
	MovedPKeys []string          `json:"moved_pkeys"` // hosts on which index 0 gets a PKey that had another index

	Ports []projector.PKeyChange `json:"-"`
}

// A PartitionChange lists the hosts that become full members of a partition, or limited ones, or leave it.
type PartitionChange struct {
	Name    string      `json:"name"`
	Key     events.PKey `json:"key"`
	Created bool        `json:"created,omitzero"`
	Removed bool        `json:"removed,omitzero"`
	Full    []string    `json:"full,omitempty"`
	Limited []string    `json:"limited,omitempty"`
	Left    []string    `json:"left,omitempty"`
}

// RepartitionOf compares the intents of two states of one fabric. It refuses to give a port a PKey for which that, or
// its switch port, has no room.
func RepartitionOf(before, after *projector.State) (Repartition, error) {
	r := Repartition{Ports: projector.ComparePKeys(before, after), Partitions: []PartitionChange{}}
	changes, ports := partitionChanges(before, after), slices.Clip(r.Ports)
	for _, port := range append(ports, unseenPorts(before, after, ports)...) {
		name := HostOf(before, port.PortID, port.GUID)
		if port.Node == nil || before.Unknown.Has(port.PortID) {
			r.Absent = append(r.Absent, name)
		}
		for partition, key := range port.Moves {
			changes[partition].add(name, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		c := changes[key]
		if c.Created || c.Removed || len(c.Full)+len(c.Limited)+len(c.Left) > 0 {
			c.Full, c.Limited, c.Left = distinct(c.Full), distinct(c.Limited), distinct(c.Left)
			r.Partitions = append(r.Partitions, *c)
		}
	}
	moved, err := checkPKeyTables(after.WithUnknown(), r.Ports)
	r.Absent, r.MovedPKeys, r.LosePeers = distinct(r.Absent), distinct(moved), distinct(losePeers(before, r.Ports))
	return r, err
}

func distinct(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

// HostOf returns the name by which a scheduler knows the host of an end port, which may be absent.
func HostOf(s *projector.State, id events.PortID, guid events.GUID) string {
	node := cmp.Or(s.Topology.Nodes[id.Node], s.Unknown.Nodes[id.Node])
	if lost, left := s.Troubles.Lost.Nodes[id.Node]; node == nil && left {
		node = &fabric.Node{Node: lost.Node, Alias: s.Topology.Aliases[id.Node]}
	}
	switch {
	case node == nil || node.HasDefaultName():
		return guid.String()
	case node.IsHost():
		return fabric.HostName(node.Name())
	}
	return node.Name()
}

func partitionChanges(before, after *projector.State) map[events.PKey]*PartitionChange {
	changes := map[events.PKey]*PartitionChange{}
	for _, p := range before.Partitions() {
		changes[p.Key] = &PartitionChange{Name: p.Name, Key: p.Key, Removed: true}
	}
	for _, p := range after.Partitions() {
		changes[p.Key] = &PartitionChange{Name: p.Name, Key: p.Key, Created: changes[p.Key] == nil}
	}
	if changes[events.DefaultPartition] == nil {
		changes[events.DefaultPartition] = &PartitionChange{Name: "Default", Key: events.DefaultPartition}
	}
	return changes
}

func (c *PartitionChange) add(host string, key events.PKey) {
	switch {
	case key == 0:
		c.Left = append(c.Left, host)
	case key.IsFull():
		c.Full = append(c.Full, host)
	default:
		c.Limited = append(c.Limited, host)
	}
}

// unseenPorts returns the changes to members that are known only by their GUIDs.
func unseenPorts(before, after *projector.State, known []projector.PKeyChange) (changes []projector.PKeyChange) {
	members, named := map[events.PKey][]events.Member{}, map[events.GUID]bool{}
	name := func(members []events.Member) {
		for _, member := range members {
			named[member.Port] = true
		}
	}
	for _, p := range before.Partitions() {
		members[p.Key] = p.Members
	}
	for _, p := range after.Partitions() {
		if !slices.Equal(members[p.Key], p.Members) {
			name(p.Members)
		} else {
			delete(members, p.Key)
		}
	}
	for _, former := range members {
		name(former)
	}
	delete(named, 0) // a class
	for _, port := range known {
		delete(named, port.GUID)
	}
	if len(named) == 0 {
		return nil
	}
	for _, node := range before.LastKnown().Nodes {
		for port := range node.Addressed() {
			delete(named, port.GUID)
		}
	}
	was, is := before.PKeys(), after.PKeys()
	for guid := range named {
		port := &events.PortStatus{PortID: events.PortID{Node: guid}, GUID: guid}
		change := projector.PKeyChange{GUID: guid, Before: was.Keys(events.Host, port), After: is.Keys(events.Host, port)}
		if !slices.Equal(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	return changes
}

// checkPKeyTables returns the hosts on which a PKey moves to another index.
func checkPKeyTables(after *projector.State, ports []projector.PKeyChange) (moved []string, _ error) {
	var full []string
	for _, port := range ports {
		if port.Node == nil {
			continue
		}
		gains := slices.ContainsFunc(port.After, func(key events.PKey) bool { return !port.Before.Has(key) })
		for want := range policy.DecidePKeys(after, []*fabric.Node{port.Node}) {
			if want.Port.PortID != port.PortID {
				continue
			}
			name := after.Topology.PortName(port.PortID)
			if gains && len(want.LeftOut) > 0 {
				full = append(full, fmt.Sprintf("%s (%d entries)", name, port.Node.Keys))
			} else if gains && want.Unenforced {
				const format = "%s (%d entries, facing %s)"
				full = append(full, fmt.Sprintf(format, after.Topology.PortName(want.Port.Peer), len(want.Facing.Keys), name))
			}
			if port.Before[0].Number() != port.After[0].Number() {
				moved = append(moved, HostOf(after, port.PortID, port.GUID))
			}
		}
	}
	if len(full) > 1 {
		return nil, fmt.Errorf("the PKey table of %s is full, and so are %d more", full[0], len(full)-1)
	}
	if len(full) > 0 {
		return nil, fmt.Errorf("the PKey table of %s is full", full[0])
	}
	return moved, nil
}

// A cohort is the ports of hosts that have the same partitions before a change, and also after it.
type cohort struct {
	before, after projector.PKeyTable
	ports         []*events.PortStatus
}

// losePeers compares cohorts and not ports, and only those that share a partition which one of them loses.
func losePeers(s *projector.State, changes []projector.PKeyChange) (hosts []string) {
	after, lost := map[events.PortID]projector.PKeyTable{}, map[events.PKey]bool{}
	for _, change := range changes {
		after[change.PortID] = change.After
		for _, key := range change.Before {
			if !change.After.Covers(key) {
				lost[key.Number()] = true
			}
		}
	}
	if len(lost) == 0 {
		return nil
	}
	cohorts := cohortsIn(s, lost, after)
	members, losers := map[events.PKey][]*cohort{}, map[events.PKey][]*cohort{}
	for _, c := range cohorts {
		for _, key := range c.before {
			members[key.Number()] = append(members[key.Number()], c)
			if !c.after.Covers(key) {
				losers[key.Number()] = append(losers[key.Number()], c)
			}
		}
	}
	for _, c := range cohorts {
		losesIn := func(key events.PKey) bool {
			peers := losers[key.Number()]
			if !c.after.Covers(key) {
				peers = members[key.Number()]
			}
			return slices.ContainsFunc(peers, func(peer *cohort) bool {
				return (peer != c || len(c.ports) > 1) && c.before.Reaches(peer.before, key) && c.after.KeyTo(peer.after) == 0
			})
		}
		if slices.ContainsFunc(c.before, losesIn) {
			for _, port := range c.ports {
				hosts = append(hosts, HostOf(s, port.PortID, port.GUID))
			}
		}
	}
	return hosts
}

// cohortsIn returns those that were in any of some partitions.
func cohortsIn(
	s *projector.State, partitions map[events.PKey]bool, after map[events.PortID]projector.PKeyTable,
) map[string]*cohort {
	cohorts, pkeys := map[string]*cohort{}, s.PKeys()
	for _, node := range s.LastKnown().Nodes {
		for port := range node.Addressed() {
			c := cohort{before: pkeys.Keys(node.Kind, port), after: after[port.PortID]}
			concerned := slices.ContainsFunc(c.before, func(key events.PKey) bool { return partitions[key.Number()] })
			if !concerned || !node.IsHost() {
				continue
			}
			if c.after == nil {
				c.after = c.before
			}
			tables := fmt.Sprint(c.before, c.after)
			if cohorts[tables] == nil {
				cohorts[tables] = &c
			}
			cohorts[tables].ports = append(cohorts[tables].ports, port)
		}
	}
	return cohorts
}
