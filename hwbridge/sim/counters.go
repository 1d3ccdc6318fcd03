package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// errorCounts are a port's. The zero value is that of power-on.
type errorCounts struct{ counted mad.PortCounters }

func (e *errorCounts) count(name events.Counter, errors uint16) {
	for i, counter := range mad.ErrorCounters {
		if counter.Name == name {
			e.counted.Errors[i] += min(errors, counter.Top()-e.counted.Errors[i])
		}
	}
}

// AddErrors makes a port count errors, as far as the counter goes.
func (f *Fabric) AddErrors(end events.PortID, counter events.Counter, errors uint16) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.port(end).count(counter, errors)
}

// ResetCounters does to a port what another tool may.
func (f *Fabric) ResetCounters(end events.PortID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.port(end).errorCounts = errorCounts{}
}

// answerCounters plays the performance agents. Their packets follow the tables both ways.
func (f *Fabric) answerCounters(request *mad.Packet) {
	if request.Method() == mad.Set {
		f.writes.Sets++
	}
	answer, at := *request, f.forward(f.origin, request.Peer.LID)
	number := mad.DecodePortCounters(request.Data()).Port
	switch {
	case at == nil || at.node.fault == Unresponsive || request.Peer.QP != 1 || f.forward(at, f.origin.info.LID) != f.origin:
		answer.Lost = true
	case request.Method() != mad.Get || request.Attribute() != mad.AttrPortCounters:
		answer.Answer(mad.Unsupported)
	case int(number) >= len(at.node.ports) || at.node.ports[number].addressed() != at:
		answer.Answer(mad.BadValue)
	default:
		*answer.Data() = mad.PortCounters{Port: number, Errors: at.node.ports[number].counted.Errors}.Encode()
		answer.Answer(mad.OK)
	}
	f.deliver(answer)
}
