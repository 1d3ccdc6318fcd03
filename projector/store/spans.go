package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Incidents are indexed by ID, which is the order of their discovery. One that reaches further, back to an earlier
// reading or on until a host returned, also has a span. Its value is two numbers and then its harms, so that
// a query can pass over it without decoding.
type span []byte

const endless = events.Seq(math.MaxUint64)

func newSpan(incident history.Incident, harms []history.Harm) (span, error) {
	incident.Harms = harms
	end := incident.Last
	for _, harm := range harms {
		end = max(end, harm.Until)
	}
	if incident.Open || lasts(harms) {
		end = endless
	}
	text, err := json.Marshal(harms)
	return append(extend(extend(nil, nanoseconds(incident.Start())), end), text...), err
}

func lasts(harms []history.Harm) bool {
	return slices.ContainsFunc(harms, func(harm history.Harm) bool { return harm.Until == 0 })
}

func (s span) start() uint64 { return binary.BigEndian.Uint64(s) }

func (s span) end() events.Seq { return events.Seq(binary.BigEndian.Uint64(s[8:])) }

func (s span) harms() (harms []history.Harm, err error) { return harms, json.Unmarshal(s[16:], &harms) }

// To find the spans over one event without reading all, each is also listed by its first event among those of a like
// length. Those of scale n are shorter than 4^n events, and the endless ones have a scale of their own.
const endlessScale = math.MaxUint8

func reachStem(scale int) []byte { return []byte{byte(reachKey), byte(scale)} }

func scaleOf(length events.Seq) int { return (bits.Len64(uint64(length)) + 1) / 2 }

// spansOver returns the IDs of all spans that go on beyond an event, and began by then, and of some that are near.
func (s *store) spansOver(seq events.Seq, err *error) (ids []events.Seq) {
	for id := range s.backward(reachStem(endlessScale), math.MaxUint64, err) {
		ids = append(ids, events.Seq(id))
	}
	const longestScale = 20
	for scale := range longestScale {
		for first, id := range s.backward(reachStem(scale), uint64(seq)+1, err) {
			if first+1<<(2*scale) < uint64(seq) {
				break
			}
			ids = append(ids, events.Seq(binary.BigEndian.Uint64(id)))
		}
	}
	return ids
}

// A spanWriter keeps the spans as the indexer closes incidents.
type spanWriter struct {
	*indexBatch
	through events.Seq // incidents that closed by this event are done: unlike the rest, they cannot be done twice
	lasting history.OpenHarms
	owners  map[events.Seq]history.Incident // of those harms
	wasOpen map[events.Seq]bool
	highest events.Seq // of the IDs so far
}

func newSpanWriter(batch *indexBatch) (w *spanWriter, err error) {
	s, w := batch.store, &spanWriter{indexBatch: batch, lasting: history.OpenHarms{}}
	w.owners, w.wasOpen = map[events.Seq]history.Incident{}, map[events.Seq]bool{}
	w.through, err = s.seq(spannedKey)
	for id := range s.backward(reachStem(endlessScale), math.MaxUint64, &err) {
		incident, failure := s.incident(events.Seq(id))
		err = errors.Join(err, failure)
		if incident.Open {
			w.wasOpen[incident.ID] = true
		} else {
			w.lasting[incident.ID], w.owners[incident.ID] = incident.Harms, incident
		}
	}
	return w, err
}

// add takes an incident that an event has closed, or left open.
func (w *spanWriter) add(record *history.Record, incident history.Incident, at events.Seq) {
	overtaken := incident.ID < w.highest // by one on the other fabric
	w.highest = max(w.highest, incident.ID)
	if incident.Open {
		w.wasOpen[incident.ID] = true
		w.write(incident, record.HarmsSoFar())
		return
	}
	if at <= w.through {
		return
	}
	if overtaken || w.wasOpen[incident.ID] || !incident.Earliest.IsZero() {
		w.write(incident, nil)
	}
	delete(w.wasOpen, incident.ID)
	for _, id := range w.lasting.Close(record) {
		if id == incident.ID {
			w.owners[id] = incident
		}
		w.write(w.owners[id], w.lasting[id])
		if !lasts(w.lasting[id]) {
			delete(w.lasting, id)
			delete(w.owners, id)
		}
	}
}

func (w *spanWriter) write(incident history.Incident, harms []history.Harm) {
	value, err := newSpan(incident, harms)
	w.set(key(spanKey, incident.ID), value, err)
	lasting := extend(reachStem(endlessScale), incident.ID)
	if value.end() == endless {
		w.set(lasting, nil, nil)
		return
	}
	w.delete(lasting)
	times := newTimes(w.store)
	first := min(incident.ID, times.seek(timeOf(value.start()).Add(-time.Nanosecond)).Sure)
	listed := extend(extend(reachStem(scaleOf(value.end()-first)), first), incident.ID)
	w.set(listed, extend(nil, incident.ID), times.err)
}

func (w *spanWriter) mark(at events.Seq) {
	w.set(key(spannedKey, uint64(0)), extend(nil, max(at, w.through)), nil)
}

// incident returns one with its harms.
func (s *store) incident(id events.Seq) (incident history.Incident, err error) {
	text, err := s.floor(incidentKey, uint64(id))
	err = errors.Join(err, json.Unmarshal(text, &incident))
	if err != nil {
		return incident, err
	}
	value, closer, err := s.db.Get(key(spanKey, id))
	if errors.Is(err, pebble.ErrNotFound) {
		return incident, nil
	} else if err != nil {
		return incident, err
	}
	defer closer.Close()
	incident.Harms, err = span(value).harms()
	return incident, err
}
