package stream

import (
	"sync"
	"weak"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// decoded lets the followers of one Log share the bodies that can be large, which none of them may change. A plan
// can unpack to 160 MB.
type decoded struct {
	plan        latest[events.Plan, *events.Plan]
	observation latest[events.Observation, *events.Observation]
}

func (d *decoded) decode(entry wire.Entry) (events.Event, error) {
	switch entry.Kind {
	case new(events.Plan).Kind():
		return d.plan.decode(entry)
	case new(events.Observation).Kind():
		return d.observation.decode(entry)
	}
	return decode(entry)
}

// latest is the last body of one kind, for as long as anybody uses it.
type latest[T any, Body interface {
	*T
	events.Body
}] struct {
	mu   sync.Mutex
	sum  wire.Sum
	body weak.Pointer[T]
}

func (l *latest[T, Body]) decode(entry wire.Entry) (events.Event, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if body := l.body.Value(); body != nil && l.sum == entry.Sum && entry.Flaw == "" {
		event := withoutBody(entry)
		event.Body = Body(body)
		return event, nil
	}
	event, err := decode(entry)
	if body, ok := event.Body.(Body); ok {
		l.sum, l.body = entry.Sum, weak.Make((*T)(body))
	}
	return event, err
}
