package stream

import (
	"slices"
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
	if plan, ok := event.Body.(*events.Plan); ok {
		sharePages(plan.Tables)
	}
	if body, ok := event.Body.(Body); ok {
		l.sum, l.body = entry.Sum, weak.Make((*T)(body))
	}
	return event, err
}

// sharePages cuts very long runs, as of whole LFTs, into pages, and stores equal pages once. The switches of a tree
// have most of theirs in common.
func sharePages(changes []events.TableChange) {
	const pageSize, longRun = 1024, 16 * 1024
	pages := map[string][]events.Port{}
	for i, change := range changes {
		if !slices.ContainsFunc(change.Runs, func(run events.Run) bool { return len(run.Ports) >= longRun }) {
			continue
		}
		var paged events.Runs
		for _, run := range change.Runs {
			first := run.First
			for ports := range slices.Chunk(run.Ports, pageSize) {
				page := pages[string(ports)]
				if page == nil {
					page = slices.Clip(slices.Clone(ports))
					pages[string(ports)] = page
				}
				paged, first = append(paged, events.Run{First: first, Ports: page}), first+pageSize
			}
		}
		changes[i].Runs = paged
	}
}
