package projector

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// When is a moment in a log, by sequence or by time. The zero When is the latest.
type When struct {
	Seq  events.Seq `json:"seq,omitzero"`
	Time time.Time  `json:"time,omitzero"`
}

// ParseWhen reads a sequence number, an age such as 2h, a date and time, or a time of day, which means the
// last time that the clock showed it. A time with no offset is in now's zone.
func ParseWhen(text string, now time.Time) (When, error) {
	text = strings.TrimSpace(text)
	if seq, err := strconv.ParseUint(text, 10, 64); err == nil && seq > 0 {
		return When{Seq: events.Seq(seq)}, nil
	}
	if age, ok := parseAge(text); ok {
		return When{Time: now.Add(-age)}, nil
	}
	spelled := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, spelled, now.Location()); err == nil {
			return When{Time: at}, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
			if at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return When{Time: at}, nil
		}
	}
	return When{}, fmt.Errorf("%q is no moment: give a sequence from 1, an age such as 2h, or a time such as 03:12 or 2026-05-17 03:12", text)
}

func parseAge(text string) (time.Duration, bool) {
	text, unit := strings.TrimSpace(strings.TrimSuffix(text, "ago")), time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, unit = days+"h", 24
	}
	age, err := time.ParseDuration(text)
	return age * unit, err == nil && text != "0" && age >= 0 && age*unit/unit == age
}

// Excludes says whether an event lies behind the moment. The first that does ends it, whatever follows.
func (w When) Excludes(event events.Event) bool {
	return w.Seq != 0 && event.Seq > w.Seq || !w.Time.IsZero() && event.Time.After(w.Time)
}

// Within returns an error if the moment is a sequence that a log ending at last has not reached.
func (w When) Within(last events.Seq) error {
	if w.Seq > last {
		return fmt.Errorf("the log ends at %d, before %d", last, w.Seq)
	}
	return nil
}

// Fold applies events up to a moment.
func (s *State) Fold(log iter.Seq2[events.Event, error], until When) error {
	for event, err := range log {
		if err != nil || until.Excludes(event) {
			return err
		}
		if s.Apply(event); event.Seq == until.Seq {
			break // what follows is not needed, and may be damaged
		}
	}
	return nil
}
