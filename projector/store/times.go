package store

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

func nanoseconds(t time.Time) uint64 { return uint64(max(0, t.Sub(time.Unix(0, 0)))) }

func timeOf(nanoseconds uint64) time.Time { return time.Unix(0, int64(nanoseconds)).UTC() }

// A run is a stretch of the log in which its clock did not go back.
type run struct {
	first events.Seq
	began time.Time
}

// times finds events by time, for one query. The first failure is left in err.
type times struct {
	store *store
	runs  []run
	err   error
}

func newTimes(s *store) *times {
	t := &times{store: s}
	for first, began := range s.backward([]byte{byte(runKey)}, math.MaxUint64, &t.err) {
		t.runs = append(t.runs, run{events.Seq(first), timeOf(binary.BigEndian.Uint64(began))})
	}
	t.runs = append(t.runs, run{})
	slices.Reverse(t.runs)
	return t
}

// floor returns a run's last event up to a time, or 0.
func (t *times) floor(r run, limit uint64) (events.Seq, time.Time) {
	for at, seq := range t.store.backward(key(timeKey, r.first), limit, &t.err) {
		return events.Seq(binary.BigEndian.Uint64(seq)), timeOf(at)
	}
	return 0, time.Time{}
}

func (t *times) seek(target time.Time) projector.Seeker {
	seeker := projector.Seeker{Target: target}
	for _, r := range t.runs {
		for _, limit := range []uint64{nanoseconds(target), math.MaxUint64} {
			if seq, at := t.floor(r, limit); seq != 0 {
				seeker.See(seq, at)
			}
		}
	}
	return seeker
}

// resolve returns the last event up to a moment.
func (t *times) resolve(when projector.When) events.Seq {
	switch {
	case when.Seq != 0:
		return when.Seq
	case when.Time.IsZero():
		return math.MaxInt64
	}
	return t.seek(when.Time).Seq
}

// possibleDates returns an incident with each of the dates that it may have. If the clock was later set back to before
// it, then it happened between the last time that was not taken back and the time to which the clock was set.
// Its own date may be right too, since a clock can also be set back in error, unless that date is yet to come.
func (t *times) possibleDates(incident history.Incident, now time.Time) []history.Incident {
	own, limit, setBack := t.runs[0], now, false
	for _, r := range t.runs[1:] {
		if r.first <= incident.ID {
			own = r
		} else if r.began.Before(limit) {
			limit, setBack = r.began, true
		}
	}
	if incident.Began.Sub(limit) <= stream.ClockTolerance {
		return []history.Incident{incident}
	}
	seq, earliest := t.floor(own, nanoseconds(limit))
	redated := incident.Between(earliest, limit)
	switch {
	case setBack && incident.Began.After(now):
		return []history.Incident{redated}
	case seq != 0:
		return []history.Incident{incident, redated}
	}
	return []history.Incident{incident}
}
