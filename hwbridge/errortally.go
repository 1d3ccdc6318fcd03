package hwbridge

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// A port that goes on counting errors is reported at doubling intervals, up to this many readings.
const longestPause = 64

// An errorTally follows one port's counters from a first reading, which only sets the baseline. It ends with the
// link, since one that starts again counts errors that mean nothing.
type errorTally struct {
	last  mad.PortCounters
	since time.Time // the latest reading up to which all was reported, or nothing rose
	read  time.Time
	rises [len(mad.ErrorCounters)]uint32

	pause, paused int // readings between reports, and since the last
}

func newErrorTally(first mad.PortCounters, now time.Time) *errorTally {
	return &errorTally{last: first, since: now, read: now}
}

// blind says whether some counter can rise no more.
func (t *errorTally) blind() bool {
	for i, counter := range mad.ErrorCounters {
		if t.last.Errors[i] == counter.Top() {
			return true
		}
	}
	return false
}

// add takes in a reading, and says whether a report is due. One of a link that went down waits for the next reading,
// since a sweep may yet find that for itself.
func (t *errorTally) add(read mad.PortCounters, now time.Time) (due bool) {
	risen, fell := false, false
	for i, count := range read.Errors {
		if was := t.last.Errors[i]; count >= was { // or else somebody reset it, and all that it shows is new
			count -= was
		}
		fell = fell || mad.ErrorCounters[i].Name == events.LinkDowns && count > 0 && t.rises[i] == 0
		t.rises[i] += uint32(count)
		risen = risen || t.rises[i] > 0
	}
	t.last, t.read = read, now
	t.paused++
	if !risen {
		t.since = now
		if t.paused >= t.pause {
			t.pause = 0
		}
	}
	return risen && !fell && t.paused >= t.pause
}

func (t *errorTally) report(end events.PortID) events.PortErrors {
	report := events.PortErrors{PortID: end, Since: t.since.UTC(), Rises: map[events.Counter]uint32{}}
	for i, counter := range mad.ErrorCounters {
		if t.rises[i] == 0 {
			continue
		}
		report.Rises[counter.Name] = t.rises[i]
		if t.last.Errors[i] == counter.Top() {
			report.Full = append(report.Full, counter.Name)
		}
	}
	clear(t.rises[:])
	t.since, t.paused, t.pause = t.read, 0, min(max(1, 2*t.pause), longestPause)
	return report
}
