package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// errorCounters are a port's, in the order of mad.ErrorCounters.
type errorCounters [len(mad.ErrorCounters)]uint16

func (e *errorCounters) add(name events.Counter, errors uint16) {
	for i, counter := range mad.ErrorCounters {
		if counter.Name == name {
			e[i] += min(errors, counter.Top()-e[i])
		}
	}
}

// AddErrors makes a port count errors, as far as the counter goes.
func (p Port) AddErrors(counter events.Counter, errors uint16) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	p.counters.add(counter, errors)
}

// ResetCounters does to a port what another tool may.
func (p Port) ResetCounters() {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	p.counters = errorCounters{}
}
