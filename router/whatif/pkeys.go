package whatif

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/router/policy"
)

// forecastPKeys reports how the tables that the router decides differ from those that were read.
func forecastPKeys(s *projector.State, report *preflight.Report) {
	add := func(items *preflight.Items, what string, port events.PortID) {
		place := s.Topology.PortName(port)
		if port.Port == 0 {
			place = s.Topology.Name(port.Node)
		}
		items.Add(preflight.Partitions, what, place)
	}
	for want := range policy.DecidePKeys(s, s.Topology.Sorted()) {
		own, peer := want.Port.PortID, want.Port.Peer
		if !s.PKeyTables.Known(own) || want.Facing != nil && !s.PKeyTables.Known(peer) {
			add(&report.Unknown, "the partitions of ports that do not tell them", own)
			continue
		}
		if len(want.LeftOut) > 0 {
			add(&report.Breaks, "ports have no room for all their partitions", own)
		}
		changes := pkeyChanges(s.PKeyTables[own].Keys, want.Table.Keys)
		for _, what := range changes {
			add(&report.Changes, what, own)
		}
		if want.Facing == nil {
			continue
		}
		held := s.PKeyTables[peer]
		if len(changes) == 0 && !slices.Equal(held.Keys, want.Facing.Keys) {
			add(&report.Changes, "switch ports get the partitions of their hosts", peer)
		}
		switch {
		case held.Inbound == want.Facing.Inbound && held.Outbound == want.Facing.Outbound:
		case want.Facing.Inbound || want.Facing.Outbound:
			add(&report.Changes, "switch ports begin to enforce partitions", peer)
		default:
			add(&report.Changes, "switch ports cease to enforce partitions", peer)
		}
	}
}

// pkeyChanges words what happens to each partition of a port.
func pkeyChanges(held, want []events.PKey) (changes []string) {
	add := func(format string, args ...any) { changes = append(changes, fmt.Sprintf(format, args...)) }
	membership := map[bool]string{true: "full", false: "limited"}
	for at, key := range held {
		switch {
		case key == 0 || at < len(want) && want[at] == key:
		case slices.Contains(want, key):
			add("%s moves to another index, which breaks the connections in it", key.Number())
		case slices.Contains(want, key^events.Full):
			add("%s members of %s become %s", membership[key.IsFull()], key.Number(), membership[!key.IsFull()])
		default:
			add("ports leave %s, which the configuration does not give them", key.Number())
		}
	}
	for _, key := range want {
		if key != 0 && !projector.PKeyTable(held).Has(key) {
			add("ports join %s as %s members", key.Number(), membership[key.IsFull()])
		}
	}
	return changes
}
