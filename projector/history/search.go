package history

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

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

// Search returns the incidents that an index gives for a filter. With a focus it returns those of any kind that cut
// off, moved or degraded its pairs in the period, as they felt them. No index could hold every pair, so that takes
// a replay of each.
func Search(log Log, index func(Filter) ([]Incident, error), filter Filter, focus *Focus) ([]Incident, error) {
	if focus == nil {
		incidents, err := index(filter)
		if filter.Since.Seq != 0 && filter.Place == "" { // a program that polls from its last event wants only news
			incidents = slices.DeleteFunc(incidents, filter.Past)
		}
		for n := range incidents {
			incidents[n].healedBy(incidents[n].Harms)
			incidents[n].Harms = nil
		}
		return incidents, err
	}
	wide := filter
	for wide.All = true; ; wide.Last *= 4 {
		candidates, err := index(wide)
		if err != nil {
			return nil, err
		}
		touched, err := affecting(log, candidates, filter, focus)
		if err != nil || len(touched) >= filter.Last || len(candidates) < wide.Last {
			return filter.Trim(touched), err
		}
	}
}

// affecting returns the candidates that affected the pairs in focus in the period.
func affecting(log Log, candidates []Incident, filter Filter, focus *Focus) ([]Incident, error) {
	exposures, err := expose(log, candidates, filter, focus)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(i Incident) bool {
		i.Harms = nil // so that only its own events count
		return !filter.overlaps(i) && !exposures[i.ID].affected
	})
	touched := []Incident{}
	for _, oneFabric := range ByFabric(candidates) {
		for record, err := range Replay(log, oneFabric) {
			if err != nil {
				return nil, err
			}
			at, _ := slices.BinarySearchFunc(oneFabric, record.ID, func(i Incident, id events.Seq) int {
				return cmp.Compare(i.ID, id)
			})
			listed, incident, exposure := oneFabric[at], record.Measure(focus), exposures[record.ID]
			if !incident.touched() && !exposure.affected {
				continue
			}
			incident.Earliest, incident.Began, incident.Ended = listed.Earliest, listed.Began, listed.Ended
			incident.Degraded = exposure.degraded
			incident.healedBy(slices.DeleteFunc(slices.Clone(listed.Harms), func(harm Harm) bool {
				routed := harm.Kind == NoRoute && incident.Lost == 0
				avoided := (harm.Kind == SlowCable || harm.Kind == Congested) && exposure.degraded == 0
				return routed || avoided || !focus.concerns(harm.Cause)
			}))
			touched = append(touched, incident)
		}
	}
	slices.SortFunc(touched, func(a, b Incident) int { return cmp.Compare(a.ID, b.ID) })
	return touched, nil
}

// An exposure is what an incident's harms did to the pairs in focus.
type exposure struct {
	affected bool
	degraded int
}

// expose judges each incident's harms, on the paths that there were during the period.
func expose(log Log, incidents []Incident, filter Filter, focus *Focus) (map[events.Seq]exposure, error) {
	exposures, probes := map[events.Seq]exposure{}, map[events.Seq]map[events.Seq][]Cause{} // by event, then ID
	for _, incident := range incidents {
		for _, harm := range incident.Harms {
			switch {
			case len(harm.Probes) == 0 || harm.Minor && !filter.All || !focus.concerns(harm.Cause):
			case harm.Kind == HostAway || harm.Kind == HostUnknown || harm.Kind == FlowBroken:
				exposures[incident.ID] = exposure{affected: true}
			default:
				for _, seq := range slices.Compact(slices.Clone(harm.Probes)) {
					if probes[seq] == nil {
						probes[seq] = map[events.Seq][]Cause{}
					}
					probes[seq][incident.ID] = append(probes[seq][incident.ID], harm.Cause)
				}
			}
		}
	}
	var state *projector.State
	for _, seq := range slices.Sorted(maps.Keys(probes)) {
		var err error
		if state == nil || seq-state.Seq > near {
			state, err = log.State(seq)
		} else {
			err = state.Fold(log.Events(state.Seq, seq), projector.When{})
		}
		if err != nil {
			return nil, err
		}
		frame := FrameOf(state)
		drops := sync.OnceValue(func() map[Cause]int { return frame.drops(focus) })
		for id, causes := range probes[seq] {
			e := exposures[id]
			var ports []events.PortID
			for _, cause := range causes {
				if cause.Kind == NoRoute {
					e.affected = e.affected || drops()[cause] > 0
				} else {
					ports = append(append(ports, cause.At, cause.Peer), heldUpBy(state, cause)...)
				}
			}
			if len(ports) > 0 {
				e.degraded = max(e.degraded, frame.crossing(focus, ports))
			}
			exposures[id] = exposure{e.affected || e.degraded > 0, e.degraded}
		}
	}
	return exposures, nil
}

// Within this many events, folding on is cheaper than fetching a state.
const near = 1000

// ByFabric parts incidents into those on InfiniBand and those on Ethernet.
func ByFabric(incidents []Incident) [2][]Incident {
	return [2][]Incident{
		slices.DeleteFunc(slices.Clone(incidents), func(i Incident) bool { return i.Ethernet }),
		slices.DeleteFunc(slices.Clone(incidents), func(i Incident) bool { return !i.Ethernet }),
	}
}

// Replay folds the log through some incidents again, and yields their records, which have the frames.
// They must be of one fabric, since only those never overlap.
func Replay(log Log, incidents []Incident) iter.Seq2[*Record, error] {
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
			for record, err := range NewRecorder(state).Records(log.Events(state.Seq, rest[n-1].Last)) {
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
