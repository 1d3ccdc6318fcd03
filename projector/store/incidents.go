package store

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

// maxTrapLag is how many events may lie between a trap and the reading that opens its incident.
const maxTrapLag = 256

// A search gathers the incidents that a filter picks. The first failure is left in err.
type search struct {
	*times
	filter history.Filter
	links  []string // what its place stands for on Ethernet
	now    time.Time
	found  map[events.Seq]history.Incident

	before, last events.Seq // the period begins after the one, and ends after the other
	low, high    events.Seq // incidents beyond these are in the period only by their spans
}

func newSearch(s *store, filter history.Filter, end events.Seq) *search {
	q := &search{times: newTimes(s), filter: filter, now: time.Now(), found: map[events.Seq]history.Incident{}}
	if since := filter.Since; since.Seq != 0 {
		q.before, q.low = since.Seq-1, since.Seq-1
	} else if !since.Time.IsZero() {
		seeker := q.seek(since.Time.Add(-time.Nanosecond))
		q.before, q.low = seeker.Seq, seeker.Sure
	}
	q.last = min(q.resolve(filter.Until), end)
	q.high = q.last + maxTrapLag
	if !filter.Until.Time.IsZero() { // what came before the clock was set back may be older than its date
		q.high = max(q.high, q.runs[len(q.runs)-1].first)
		if q.now.Before(q.latest()) {
			q.high = end
		}
	}
	return q
}

func (q *search) latest() time.Time {
	_, at := q.floor(q.runs[len(q.runs)-1], math.MaxUint64)
	return at
}

// gather considers the incidents of a place, from the end of the period back to its beginning.
func (q *search) gather(place events.PortID) {
	admitted := 0
	for id := range q.store.backward(placeStem(place), uint64(q.high), &q.err) {
		incident := q.read(events.Seq(id))
		if q.err != nil || !incident.Open && incident.Last <= q.low {
			break
		}
		if q.consider(incident, place) {
			admitted++
		}
		if admitted > 0 && admitted == q.filter.Last {
			break
		}
	}
}

// gatherSpans considers the incidents that reach into the period from before it or behind it.
func (q *search) gatherSpans(places []events.PortID) {
	until := nanoseconds(q.filter.Until.Time)
	candidates := q.store.spansOver(q.low, &q.err)
	if !q.filter.Until.Time.IsZero() {
		candidates = append(candidates, q.store.spansOver(q.high, &q.err)...)
	}
	slices.Sort(candidates)
	for _, id := range slices.Compact(candidates) {
		value, err := q.store.floor(spanKey, uint64(id))
		if err != nil {
			q.err = err
			return
		}
		reachesBack := id > q.high && !q.filter.Until.Time.IsZero() && span(value).start() <= until
		if !reachesBack && (id > q.low || span(value).end() <= q.low) {
			continue
		}
		incident := q.read(id)
		for _, place := range places {
			if place.Node == 0 || slices.Contains(incident.Places(), place) {
				q.consider(incident, place)
			}
		}
	}
}

func (q *search) read(id events.Seq) history.Incident {
	incident, err := q.store.incident(id)
	q.err = errors.Join(q.err, err)
	return incident
}

func (q *search) consider(recorded history.Incident, place events.PortID) (admitted bool) {
	if q.filter.Place != "" && place.Node == 0 && !recorded.Involves(q.links) {
		return false
	}
	for _, incident := range q.possibleDates(recorded, q.now) {
		incident.Harms = slices.Clone(incident.Harms)
		for i := range incident.Harms {
			incident.Harms[i].Probes = q.probes(incident, incident.Harms[i])
		}
		if q.filter.Admits(incident) {
			q.found[incident.ID] = incident
			return true
		}
	}
	return false
}

// probes returns the first and the last event of the period after which a harm held. If paths changed between the
// two, that is an incident of its own.
func (q *search) probes(incident history.Incident, harm history.Harm) []events.Seq {
	if !harm.Since.IsZero() { // counters showed it only afterwards
		if q.filter.Past(incident) || !q.filter.Until.Time.IsZero() && harm.Since.After(q.filter.Until.Time) {
			return nil
		}
		first := min(max(q.seek(harm.Since).Seq, q.before), harm.Until)
		return []events.Seq{first, max(first, min(q.last, harm.Until))}
	}
	first := max(harm.From, q.before)
	incident.Harms = nil
	switch {
	case !q.filter.Reaches(incident): // only its errors go back into the period
		return nil
	case harm.Until == 0 || harm.Until > q.last:
		return []events.Seq{first, max(first, q.last)}
	case harm.Until > q.before:
		return []events.Seq{first}
	}
	return nil
}
