package projector

import (
	"iter"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// A Clock is the time of a log, in runs within which it never goes back. A new run begins where a manager's event
// is dated before earlier ones, since the clock was set back. No other writer's slow clock can begin one.
type Clock struct {
	Run    events.Seq // the first event of this run, or 0 in the first
	Latest time.Time
}

// Tick moves the clock to the next event.
func (c *Clock) Tick(event events.Event) {
	at := event.When()
	switch {
	case at.After(c.Latest):
		c.Latest = at
	case c.Latest.Sub(at) > stream.ClockTolerance && slices.Contains(stream.Managers, event.Author):
		c.Run, c.Latest = event.Seq, at
	}
}

// A clock that is set back by more than this, to before times that it has really shown, has lost its time, as at
// a boot without a battery.
const longestSetback = 24 * time.Hour

// A Seeker finds where a log was at a time. If several runs pass that time the last wins, since a clock is
// set back to correct it.
type Seeker struct {
	Target time.Time
	Seq    events.Seq // the last event up to Target
	Sure   events.Seq // the last before any that is dated later

	best               time.Time
	passed, everPassed bool
}

// See takes the clock's time after an event. Of each run it needs only the last up to Target, and the last of all.
func (s *Seeker) See(seq events.Seq, at time.Time) {
	if at.After(s.Target) {
		s.passed, s.everPassed = true, true
		return
	}
	if s.passed && s.best.Sub(at) > longestSetback {
		return
	}
	s.Seq, s.passed = seq, false
	if at.After(s.best) {
		s.best = at
	}
	if !s.everPassed {
		s.Sure = seq
	}
}

// Seek returns the last event of a log up to a time, or 0. Damage behind that time is no error.
func Seek(log iter.Seq2[events.Event, error], target time.Time) (events.Seq, error) {
	clock, seeker := Clock{}, Seeker{Target: target}
	for event, err := range log {
		if err != nil && !seeker.passed {
			return 0, err
		} else if err != nil {
			break
		}
		clock.Tick(event)
		seeker.See(event.Seq, clock.Latest)
	}
	return seeker.Seq, nil
}
