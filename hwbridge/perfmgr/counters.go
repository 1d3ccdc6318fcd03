package perfmgr

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// A port that goes on counting errors is reported at doubling intervals, up to this many readings.
const maxBackoff = 64

// portCounters follows one port's counters from a first reading, which only sets the baseline. It ends with the
// link, since one that starts again counts errors that mean nothing.
type portCounters struct {
	port  *subnet.Port
	epoch uint32 // its LinkEpoch at the first reading

	last  mad.PortCounters
	since time.Time // the latest reading up to which all was reported, or nothing rose
	read  time.Time
	rises [len(mad.ErrorCounters)]uint32

	backoff, readings int // readings between reports, and since the last
}

func newPortCounters(p *subnet.Port, first mad.PortCounters, now time.Time) *portCounters {
	return &portCounters{port: p, epoch: p.LinkEpoch, last: first, since: now, read: now}
}

// current says whether the link is still the one that was first read.
func (c *portCounters) current() bool { return c.epoch == c.port.LinkEpoch }

// saturated says whether some counter can rise no more.
func (c *portCounters) saturated() bool {
	for i, counter := range mad.ErrorCounters {
		if c.last.Errors[i] == counter.Top() {
			return true
		}
	}
	return false
}

// add takes in a reading, and says whether a report is due. One of a link that went down waits for the next reading,
// since a sweep may yet find that for itself.
func (c *portCounters) add(read mad.PortCounters, now time.Time) (due bool) {
	risen, fell := false, false
	for i, count := range read.Errors {
		if was := c.last.Errors[i]; count >= was { // or else somebody reset it, and all that it shows is new
			count -= was
		}
		fell = fell || mad.ErrorCounters[i].Name == events.LinkDowns && count > 0 && c.rises[i] == 0
		c.rises[i] += uint32(count)
		risen = risen || c.rises[i] > 0
	}
	c.last, c.read = read, now
	c.readings++
	if !risen {
		c.since = now
		if c.readings >= c.backoff {
			c.backoff = 0
		}
	}
	return risen && !fell && c.readings >= c.backoff
}

func (c *portCounters) report() events.PortErrors {
	report := events.PortErrors{PortID: c.port.ID(), Since: c.since.UTC(), Rises: map[events.Counter]uint32{}}
	for i, counter := range mad.ErrorCounters {
		if c.rises[i] == 0 {
			continue
		}
		report.Rises[counter.Name] = c.rises[i]
		if c.last.Errors[i] == counter.Top() {
			report.Full = append(report.Full, counter.Name)
		}
	}
	clear(c.rises[:])
	c.since, c.readings, c.backoff = c.read, 0, min(max(1, 2*c.backoff), maxBackoff)
	return report
}
