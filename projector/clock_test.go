package projector

import (
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

func TestSeekPassesOverWrongDates(t *testing.T) {
	const year = 365 * 24 * 60
	for name, c := range map[string]struct {
		minutes []int
		want    map[int]events.Seq // by minute
	}{
		"forward and back":         {[]int{10, 20, 600, 610, 40, 50}, map[int]events.Seq{5: 0, 25: 2, 45: 5, 605: 6}},
		"fast from the start":      {[]int{year, year + 1, 10, 20}, map[int]events.Seq{5: 0, 15: 3, 25: 4}},
		"a boot without a battery": {[]int{10, 20, -year, 1 - year, 40}, map[int]events.Seq{15: 1, 25: 4, 45: 5}},
	} {
		at := func(minute int) time.Time { return time.Unix(1.7e9+60*int64(minute), 0) }
		log := func(yield func(events.Event, error) bool) {
			for n, minute := range c.minutes {
				header := events.Header{Author: events.ByBridge, Time: at(minute)}
				yield(events.Event{Seq: events.Seq(n + 1), Header: header}, nil)
			}
		}
		for minute, want := range c.want {
			if got, _ := Seek(log, at(minute)); got != want {
				t.Errorf("%s: minute %d is after event %d, not %d", name, minute, got, want)
			}
		}
	}
}
