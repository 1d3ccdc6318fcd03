package router

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An addressBook is the LIDs that were decided, and the changes that a plan makes to them.
type addressBook struct {
	decided map[events.End]events.LID
	changed map[events.End]events.LID
	changes []events.Assignment

	owners []events.End // by LID, as far as every switch can route
}

func (b *addressBook) of(end events.End) events.LID {
	if lid, changed := b.changed[end]; changed {
		return lid
	}
	return b.decided[end]
}

func (b *addressBook) usable(lid events.LID) bool { return lid > 0 && int(lid) < len(b.owners) }

func (b *addressBook) free(lid events.LID) bool {
	return b.usable(lid) && b.owners[lid] == events.End{}
}

func (b *addressBook) give(end events.End, lid events.LID) {
	b.owners[lid], b.changed[end] = end, lid
	b.changes = append(b.changes, events.Assignment{End: end, LID: lid})
}

// assignLIDs gives every port a LID: the one decided for it, else the one it has if that is free, else the lowest
// free one. Only when none is free does a port that is away lose its own.
func assignLIDs(s *projector.State) (*addressBook, error) {
	ports, capacity := portsByHome(s.Topology), smallestTable(s.Topology)
	if len(ports) >= capacity {
		return nil, fmt.Errorf("%d ports need a LID, but the fabric's smallest forwarding table has room for %d", len(ports), capacity-1)
	}
	b := &addressBook{decided: s.LIDs, changed: map[events.End]events.LID{}, owners: make([]events.End, capacity)}
	for end, lid := range s.LIDs {
		if b.usable(lid) {
			b.owners[lid] = end
		}
	}
	var needy []events.End
	for _, port := range ports {
		switch {
		case b.usable(s.LIDs[port.End]):
		case b.free(port.LID):
			b.give(port.End, port.LID)
		default:
			needy = append(needy, port.End)
		}
	}
	for lid := events.LID(1); len(needy) > 0 && b.usable(lid); lid++ {
		if b.free(lid) {
			b.give(needy[0], lid)
			needy = needy[1:]
		}
	}
	if len(needy) > 0 {
		b.reuse(needy, ports)
	}
	return b, nil
}

func (b *addressBook) reuse(needy []events.End, present []*events.PortStatus) {
	inUse := make([]bool, int(events.MaxLID)+1)
	for _, port := range present {
		inUse[b.of(port.End)] = true
	}
	for lid := events.LID(1); len(needy) > 0; lid++ {
		if !inUse[lid] {
			b.give(b.owners[lid], 0)
			b.give(needy[0], lid)
			needy = needy[1:]
		}
	}
}

// smallestTable returns how many entries every switch has, counting the one for LID 0.
func smallestTable(t *fabric.Topology) int {
	entries := int(events.MaxLID) + 1
	for _, node := range t.Nodes {
		if node.IsSwitch() && node.Capacity > 0 {
			entries = min(entries, node.Capacity)
		}
	}
	return entries
}

// portsByHome lists the ports that need a LID so that a switch and its hosts are together. A failure tends to
// hit their entries together, and then few blocks of a table change.
func portsByHome(t *fabric.Topology) []*events.PortStatus {
	var ports []*events.PortStatus
	for _, node := range t.Nodes {
		ports = slices.AppendSeq(ports, node.Addressed())
	}
	home := func(port *events.PortStatus) events.End { return cmp.Or(port.Peer, port.End) }
	slices.SortFunc(ports, func(a, b *events.PortStatus) int {
		return cmp.Or(home(a).Compare(home(b)), a.End.Compare(b.End))
	})
	return ports
}
