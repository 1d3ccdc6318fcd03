package projector

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// PKeyTables are those of end ports and of the switch ports that face hosts. That of a host which has left is
// remembered, so that its PKeys have the same indexes when it returns. Ports share their Keys, which are never edited.
type PKeyTables map[events.PortID]LastPKeys

// LastPKeys is the table that a port last showed or acknowledged.
type LastPKeys struct {
	events.PKeyTable
	Stale bool // the port may hold another by now
}

// Holds says whether a port is known to have a table.
func (h PKeyTables) Holds(port events.PortID, table events.PKeyTable) bool {
	return h.Known(port) && h[port].Equal(table)
}

// Known says whether the log has the table that a port holds now.
func (h PKeyTables) Known(port events.PortID) bool {
	last, found := h[port]
	return found && !last.Stale
}

func (h PKeyTables) markStale(port events.PortID) {
	if last, found := h[port]; found {
		h[port] = LastPKeys{last.PKeyTable, true}
	}
}

// observe takes any change in a port for one that may have touched its table. With no LID, it has been reset.
func (h PKeyTables) observe(seen *events.Observation) {
	for _, port := range seen.Ports {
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
				h[port] = LastPKeys{PKeyTable: *reading.Table}
			}
		}
	}
}

// write takes in a wave. Of one that failed anywhere, any write may have been left out.
func (h PKeyTables) write(t *fabric.Topology, writes []events.PKeyWrite, failed bool) {
	set := func(port events.PortID, table events.PKeyTable) {
		if failed {
			h.markStale(port)
		} else {
			h[port] = LastPKeys{PKeyTable: table}
		}
	}
	for _, write := range writes {
		for _, id := range write.Ports {
			set(id, write.Table)
			if port := t.Port(id); port != nil && port.Cabled() && write.Facing != nil {
				set(port.Peer, *write.Facing)
			}
		}
	}
}
