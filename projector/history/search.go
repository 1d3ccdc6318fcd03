package history

import (
	"cmp"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A Log is a fabric's past, as the questions here need it.
type Log interface {
	// State returns the fabric after an event, or with 0 before the first. The caller may keep it.
	State(after events.Seq) (*projector.State, error)
	// Events yields the events after one, up to another.
	Events(after, last events.Seq) iter.Seq2[events.Event, error]
}

// Search returns the incidents that an index gives for a filter. With a focus it returns those that touched its
// pairs, as they felt them. No index could hold every pair, so that takes a second look at each.
func Search(log Log, index func(Filter) ([]Incident, error), filter Filter, focus *Focus) ([]Incident, error) {
	for wide := filter; ; wide.Last *= 4 {
		candidates, err := index(wide)
		if err != nil || focus == nil {
			return candidates, err
		}
		touched := []Incident{}
		for _, oneFabric := range [][]Incident{OnInfiniBand(candidates), onEthernet(candidates)} {
			for record, err := range Revisit(log, oneFabric) {
				if err != nil {
					return nil, err
				}
				if incident := record.Measure(focus); incident.touched() {
					touched = append(touched, incident)
				}
			}
		}
		slices.SortFunc(touched, func(a, b Incident) int { return cmp.Compare(a.ID, b.ID) })
		if len(touched) >= filter.Last || len(candidates) < wide.Last {
			return filter.Trim(touched), nil
		}
	}
}

// OnInfiniBand leaves out the incidents on Ethernet.
func OnInfiniBand(incidents []Incident) []Incident {
	return slices.DeleteFunc(slices.Clone(incidents), func(i Incident) bool { return i.Ethernet })
}

func onEthernet(incidents []Incident) []Incident {
	return slices.DeleteFunc(slices.Clone(incidents), func(i Incident) bool { return !i.Ethernet })
}

// Revisit folds the log through some incidents again, and yields their records, which have the frames.
// They must be of one fabric, since only those never overlap.
func Revisit(log Log, incidents []Incident) iter.Seq2[*Record, error] {
	// Within this many events, folding on is cheaper than fetching a state.
	const near = 1000
	return func(yield func(*Record, error) bool) {
		for rest := incidents; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].First()-rest[n-1].Last < near {
				n++
			}
			state, err := log.State(rest[0].First() - 1)
			if err != nil {
				yield(nil, err)
				return
			}
			for record, err := range NewChronicle(state).Records(log.Events(state.Seq, rest[n-1].Last)) {
				if err == nil && (n == 0 || record.ID != rest[0].ID) {
					continue
				}
				if !yield(record, err) || err != nil {
					return
				}
				rest, n = rest[1:], n-1
			}
			rest = rest[n:]
		}
	}
}
