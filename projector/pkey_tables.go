package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// PKeyTables are those of end ports and of the switch ports that face hosts. That of a host which has left is
// remembered, so that its PKeys have the same indexes when it returns. Ports share their Keys, which are never edited.
type PKeyTables map[events.PortID]LastPKeys

// LastPKeys is the table that a port last showed or acknowledged.
type LastPKeys struct {
	events.PKeyTable
	Stale bool          // the port may hold another by now
	Sent  []events.PKey // that it may hold too, since a plan was to write them

	// Of an end port:
	GUID  events.GUID
	Kind  events.NodeKind
	Freed []events.PKey // by index, the partition that left it last; queue pairs may still name that index
}

// Lost returns the partitions in which the port may hold more than some PKeys give it.
func (l LastPKeys) Lost(given PKeyTable) (partitions []events.PKey) {
	for _, keys := range [][]events.PKey{l.Keys, l.Sent} {
		for _, key := range keys {
			if key.Number() != 0 && !given.Covers(key) {
				partitions = append(partitions, key.Number())
			}
		}
	}
	return partitions
}

// Holds says whether a port is known to have a table.
func (h PKeyTables) Holds(port events.PortID, table events.PKeyTable) bool {
	return h.Known(port) && h[port].Equal(table)
}

// Known says whether the log has the table that a port holds now.
func (h PKeyTables) Known(port events.PortID) bool {
	last, found := h[port]
	return found && !last.Stale && len(last.Sent) == 0
}

func (h PKeyTables) markStale(port events.PortID) {
	if last, found := h[port]; found {
		last.Stale = true
		h[port] = last
	}
}

func (h PKeyTables) set(t *fabric.Topology, id events.PortID, table events.PKeyTable) {
	last, now := h[id], LastPKeys{PKeyTable: table}
	port := t.Port(id)
	if port != nil && (id.Port == 0 || !t.Nodes[id.Node].IsSwitch()) {
		now.GUID, now.Kind, now.Freed = port.GUID, t.Nodes[id.Node].Kind, last.Freed
		for at, key := range last.Keys {
			if key != 0 && (at >= len(table.Keys) || table.Keys[at] == 0) {
				now.Freed = slices.Concat(now.Freed, make([]events.PKey, max(0, at+1-len(now.Freed))))
				now.Freed[at] = key.Number()
			}
		}
	}
	h[id] = now
}

// observe takes any change in a port for one that may have touched its table. With no LID, it has been reset.
// A switch port keeps its table while its host does not respond.
func (h PKeyTables) observe(t *fabric.Topology, seen *events.Observation) {
	for _, port := range seen.Ports {
		if port.State == events.Unresponsive {
			continue
		}
		if port.LID == 0 && port.State != events.Down {
			delete(h, port.PortID)
		}
		h.markStale(port.PortID)
	}
	for _, reading := range seen.PKeys {
		for _, port := range reading.Ports {
			if reading.Table == nil {
				h.markStale(port)
			} else {
				h.set(t, port, *reading.Table)
			}
		}
	}
}

// send takes in writes that are about to be made. The manager may end before it logs that they were.
func (h PKeyTables) send(t *fabric.Topology, writes []events.PKeyWrite) {
	eachPKeyTable(t, writes, func(port events.PortID, table events.PKeyTable) {
		last, found := h[port]
		for _, key := range table.Keys {
			if found && key != 0 && !PKeyTable(last.Keys).Covers(key) && !PKeyTable(last.Sent).Covers(key) {
				last.Sent = append(slices.Clip(last.Sent), key)
				h[port] = last
			}
		}
	})
}

// write takes in a wave. Of one that failed anywhere, any write may have been left out.
func (h PKeyTables) write(t *fabric.Topology, writes []events.PKeyWrite, failed bool) {
	eachPKeyTable(t, writes, func(port events.PortID, table events.PKeyTable) {
		if failed {
			h.markStale(port)
		} else {
			h.set(t, port, table)
		}
	})
}

func eachPKeyTable(t *fabric.Topology, writes []events.PKeyWrite, do func(events.PortID, events.PKeyTable)) {
	for _, write := range writes {
		for _, id := range write.Ports {
			do(id, write.Table)
			if port := t.Port(id); port != nil && port.Cabled() && write.Facing != nil {
				do(port.Peer, *write.Facing)
			}
		}
	}
}
