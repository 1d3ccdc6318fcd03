package projector

import (
	"maps"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// HeldVLs are the SL2VL and VLArb tables that ports have acknowledged since their links last started.
// Ports share their tables, which are never edited.
type HeldVLs map[events.PortID]*events.VLTables

// SL2VLs returns the maps that ports hold after some changes. Nothing is known of a port that is left out.
func (h HeldVLs) SL2VLs(changes ...events.VLChange) fabric.SL2VLs {
	sl2vls := make(fabric.SL2VLs, len(h))
	for port, tables := range h {
		sl2vls[port] = tables.SL2VL
	}
	for _, change := range changes {
		for port := range change.Ports {
			sl2vls[port] = change.Tables.SL2VL
		}
	}
	return sl2vls
}

func (h HeldVLs) write(changes []events.VLChange, failed failures) {
	for _, change := range changes {
		tables := change.Tables
		for port := range change.Ports {
			if failed.at(port) {
				delete(h, port)
			} else {
				h[port] = &tables
			}
		}
	}
}

// observe forgets the tables that may have been reset, or written by another master. The topology is the new one.
func (h HeldVLs) observe(t *fabric.Topology, seen *events.Observation, left departure) {
	if seen.Trigger == events.OnStart || seen.Master != 0 {
		clear(h)
	}
	for _, port := range seen.Ports {
		if port.State == events.Down || port.State == events.Waiting {
			delete(h, port.PortID)
			delete(h, port.Peer)
		}
	}
	for _, id := range left.ports {
		delete(h, id)
	}
	if seen.Unknown != nil {
		maps.DeleteFunc(h, func(port events.PortID, _ *events.VLTables) bool { return t.Port(port) == nil })
	}
}
