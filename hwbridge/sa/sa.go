// Package sa is the subnet administrator: it answers hosts' queries from the state of the log.
// Queries are not events.
package sa

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// Administrator keeps indexes between queries. The zero value is ready.
type Administrator struct {
	state  *projector.State
	prefix uint64     // of the subnet
	seq    events.Seq // of the indexes
	ports  []*events.PortStatus
	byLID  map[events.LID]*events.PortStatus
	byGUID map[events.GUID]*events.PortStatus
}

// Answer turns a request into its answer. What it does not know gets a status, never silence.
func (a *Administrator) Answer(state *projector.State, prefix uint64, packet *mad.Packet) {
	get := packet.Method() == mad.Get
	switch {
	case packet.Version() != mad.AdminVersion:
		packet.AnswerQuery(mad.UnknownVersion)
	case get && packet.Attribute() == mad.AttrClassPortInfo:
		packet.AnswerQuery(mad.OK, mad.ClassPortInfo())
	case (get || packet.Method() == mad.GetTable) && packet.Attribute() == mad.AttrPathRecord:
		a.index(state)
		a.prefix = prefix
		record, components := packet.Query()
		records, status := a.paths(query{mad.DecodePathRecord(record), components})
		if get && status == mad.OK && len(records) == 0 {
			status = mad.NoRecords
		} else if get && (len(records) > 1 || status == mad.NoResources) {
			records, status = nil, mad.TooManyRecords
		}
		packet.AnswerQuery(status, records...)
	default:
		packet.AnswerQuery(mad.Unsupported)
	}
}

func (a *Administrator) index(state *projector.State) {
	if a.state == state && a.seq == state.Seq {
		return
	}
	*a = Administrator{state: state, seq: state.Seq, byLID: map[events.LID]*events.PortStatus{}, byGUID: map[events.GUID]*events.PortStatus{}}
	for _, node := range state.Topology.Sorted() {
		for port := range node.Addressed() {
			if port.LID.Valid() {
				a.ports, a.byLID[port.LID], a.byGUID[port.GUID] = append(a.ports, port), port, port
			}
		}
	}
}
