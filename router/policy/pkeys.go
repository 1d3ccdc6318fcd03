package policy

import (
	"fmt"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// PKeyChanges are the PKey tables that a plan writes, and what an operator should know of them.
type PKeyChanges struct {
	Revoked  []events.PKeyWrite // in a wave before the others
	Writes   []events.PKeyWrite
	Withheld []events.PKey
	Notes    []string
}

// PortPKeys is what an end port is to hold, and the switch port that faces it.
type PortPKeys struct {
	Port    *events.PortStatus
	Table   events.PKeyTable
	Facing  *events.PKeyTable // nil unless a switch port with a table faces it
	LeftOut []events.PKey     // for want of room

	Unenforced bool // for want of room in the switch port
}

// DecidePKeys yields the tables of some nodes' end ports, if those say how large their own are, which no topology
// file does.
func DecidePKeys(s *projector.State, nodes []*fabric.Node) iter.Seq[PortPKeys] {
	return func(yield func(PortPKeys) bool) {
		pkeys := s.PKeys()
		for _, node := range nodes {
			for port := range node.Addressed() {
				if node.Keys > 0 && !yield(tablesFor(s, port, pkeys.Keys(node.Kind, port))) {
					return
				}
			}
		}
	}
}

func tablesFor(s *projector.State, port *events.PortStatus, keys []events.PKey) PortPKeys {
	node, peer := s.Topology.Nodes[port.Node], s.Topology.Nodes[port.Peer.Node]
	want, last := PortPKeys{Port: port}, s.PKeyTables[port.PortID]
	want.Table.Keys, want.LeftOut = arrange(last.Keys, last.Freed, keys, node.Keys)
	if !node.IsSwitch() && peer != nil && peer.IsSwitch() && peer.PortKeys > 0 {
		want.Facing, want.Unenforced = facing(want.Table.Keys, peer)
	}
	return want
}

// isDue holds for any link that is not active, since either device may restart unnoticed until the link is armed.
func (p PortPKeys) isDue(logged projector.PKeyTables) bool {
	held := logged.Holds(p.Port.PortID, p.Table) && (p.Facing == nil || logged.Holds(p.Port.Peer, *p.Facing))
	return !held || p.Port.State == events.Waiting
}

// ChangePKeys returns the tables that the ports of some nodes are not known to hold.
func ChangePKeys(s *projector.State, nodes []*fabric.Node) (changes PKeyChanges) {
	order, configured := newPKeyOrder(s), s.Pending().Has(projector.Configured)
	if len(order.blocked) > 0 || s.Plan.Plan != nil && len(s.Plan.Withheld) > 0 {
		nodes = s.Topology.Sorted()
	}
	var due, full, unenforced []PortPKeys
	for want := range DecidePKeys(s, nodes) {
		want = order.withhold(want)
		isDue := want.isDue(s.PKeyTables)
		if isDue {
			due = append(due, want)
		}
		if (isDue || configured) && len(want.LeftOut) > 0 {
			full = append(full, want)
		}
		if (isDue || configured) && want.Unenforced {
			unenforced = append(unenforced, want)
		}
	}
	first, second := order.split(due)
	changes.Revoked, changes.Writes = writesOf(first), writesOf(second)
	changes.Withheld, changes.Notes = order.report()
	if len(full) > 0 {
		const format = "a port has no room for all its partitions: %s leaves out %v%s"
		name := s.Topology.PortName(full[0].Port.PortID)
		changes.Notes = append(changes.Notes, fmt.Sprintf(format, name, full[0].LeftOut, others(full)))
	}
	if len(unenforced) > 0 {
		const format = "a switch port has no room for its host's partitions, so it does not enforce them: %s%s"
		name := s.Topology.PortName(unenforced[0].Port.Peer)
		changes.Notes = append(changes.Notes, fmt.Sprintf(format, name, others(unenforced)))
	}
	return changes
}

// writesOf lists the ports that get the same tables together.
func writesOf(ports []PortPKeys) (writes []events.PKeyWrite) {
	byTables := map[string]int{}
	for _, want := range ports {
		tables := fmt.Sprint(want.Table, want.Facing)
		at, found := byTables[tables]
		if !found || len(writes[at].Ports) == events.MaxPortsInItem {
			at, byTables[tables] = len(writes), len(writes)
			writes = append(writes, events.PKeyWrite{Table: want.Table, Facing: want.Facing})
		}
		writes[at].Ports = append(writes[at].Ports, want.Port.PortID)
	}
	return writes
}

func others(ports []PortPKeys) string {
	if len(ports) == 1 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", len(ports)-1)
}

// facing returns the table of a switch port: its host's PKeys with no gaps, enforced if they all fit.
func facing(hosts []events.PKey, sw *fabric.Node) (_ *events.PKeyTable, tooMany bool) {
	keys := hosts
	if slices.Contains(keys, 0) {
		keys = slices.DeleteFunc(slices.Clone(keys), func(key events.PKey) bool { return key == 0 })
	}
	if len(keys) > sw.PortKeys {
		return &events.PKeyTable{Keys: keys[:sw.PortKeys]}, true
	}
	return &events.PKeyTable{Keys: keys, Inbound: sw.EnforcesInbound, Outbound: sw.EnforcesOutbound}, false
}

// arrange returns a table of some size with these keys and no others, and those for which there was no room.
//
// A queue pair names its partition by index. So the first key takes index 0, and any other stays where it is. A new
// one goes back to the index that it freed, or else behind all that were ever there, since in the place of one that
// left it would inherit its queue pairs.
func arrange(held, freed, keys []events.PKey, size int) (next, left []events.PKey) {
	if len(keys) <= size && (len(held) == 0 || slices.Equal(held, keys)) {
		return keys, nil
	}
	held = held[:min(len(held), size)]
	next = make([]events.PKey, max(1, len(held), min(len(freed), size)))
	next[0] = keys[0]
	rest := held[min(1, len(held)):]
	var fresh []events.PKey
	for _, key := range keys[1:] {
		at := slices.Index(rest, key)
		if at < 0 {
			at = slices.Index(rest, key^events.Full)
		}
		if at < 0 {
			fresh = append(fresh, key)
		} else {
			next[1+at] = key
		}
	}
	fresh = slices.DeleteFunc(fresh, func(key events.PKey) bool {
		at := slices.Index(freed, key.Number())
		returns := 0 < at && at < len(next) && next[at] == 0
		if returns {
			next[at] = key
		}
		return returns
	})
	for _, key := range fresh {
		gap, last := slices.Index(next, 0), size-1
		switch {
		case len(next) < size:
			next = append(next, key)
		case gap >= 0:
			next[gap] = key
		case key.Number() == events.DefaultPartition && last > 0:
			left, next[last] = append(left, next[last]), key // without it the port could not ask for a path
		default:
			left = append(left, key)
		}
	}
	for next[len(next)-1] == 0 {
		next = next[:len(next)-1]
	}
	return next, left
}
