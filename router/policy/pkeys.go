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
	Writes []events.PKeyWrite
	Notes  []string
}

// PortPKeys is what an end port is to hold, and the switch port that faces it.
type PortPKeys struct {
	Port    *events.PortStatus
	Table   events.PKeyTable
	Facing  *events.PKeyTable // nil unless a switch port with a table faces it
	LeftOut []events.PKey     // for want of room

	Unenforced bool // for want of room in the switch port
}

// DecidePKeys yields the tables of every end port that says how large its own is, which no topology file does.
func DecidePKeys(s *projector.State) iter.Seq[PortPKeys] {
	return func(yield func(PortPKeys) bool) {
		pkeys := s.PKeys()
		for _, node := range s.Topology.Sorted() {
			for port := range node.Addressed() {
				if node.Keys == 0 {
					continue
				}
				want := PortPKeys{Port: port}
				held := s.PKeyTables[port.PortID].Keys
				want.Table.Keys, want.LeftOut = arrange(held, pkeys.Keys(node.Kind, port), node.Keys)
				peer := s.Topology.Nodes[port.Peer.Node]
				if !node.IsSwitch() && peer != nil && peer.IsSwitch() && peer.PortKeys > 0 {
					want.Facing, want.Unenforced = facing(want.Table.Keys, peer)
				}
				if !yield(want) {
					return
				}
			}
		}
	}
}

// ChangePKeys returns the tables that ports are not known to hold. A link that is not active always has its tables
// written, since either device may restart unnoticed until the link is armed.
func ChangePKeys(s *projector.State) (changes PKeyChanges) {
	var full, unenforced []PortPKeys
	byTables, configured := map[string]int{}, s.Pending().Has(projector.Configured)
	for want := range DecidePKeys(s) {
		port := want.Port
		held := s.PKeyTables.Holds(port.PortID, want.Table) &&
			(want.Facing == nil || s.PKeyTables.Holds(port.Peer, *want.Facing))
		due := !held || port.State == events.Waiting
		if due || configured {
			if len(want.LeftOut) > 0 {
				full = append(full, want)
			}
			if want.Unenforced {
				unenforced = append(unenforced, want)
			}
		}
		if !due {
			continue
		}
		tables := fmt.Sprint(want.Table, want.Facing)
		at, found := byTables[tables]
		if !found || len(changes.Writes[at].Ports) == events.MaxPortsInItem {
			at, byTables[tables] = len(changes.Writes), len(changes.Writes)
			changes.Writes = append(changes.Writes, events.PKeyWrite{Table: want.Table, Facing: want.Facing})
		}
		changes.Writes[at].Ports = append(changes.Writes[at].Ports, port.PortID)
	}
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
// one goes behind all that were there, since in the place of one that left it would inherit its queue pairs.
func arrange(held, keys []events.PKey, size int) (next, left []events.PKey) {
	if len(keys) <= size && (len(held) == 0 || slices.Equal(held, keys)) {
		return keys, nil
	}
	held = held[:min(len(held), size)]
	next = make([]events.PKey, max(1, len(held)))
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
