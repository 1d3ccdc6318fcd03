package events

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// No event happens after the log has stored it. So JetStream's timestamp shows which authors' clocks are fast, and
// for their events it is kept: in an export on the event's line, and after a replay in a header of its message.

// ClockTolerance is how far clocks may differ and still count as one.
const ClockTolerance = time.Second

const (
	loggedHeader = "Fabricctl-Logged" // nanoseconds since 1970, or 0 if the author's time stands
	loggedOpens  = `"logged_ns":`
)

// When returns the time of the event by the log's clock: its author's, unless that was fast.
func (e Event) When() time.Time { return e.OnLogClock(e.Time) }

// OnLogClock converts a time that the event's author read from its clock.
func (e Event) OnLogClock(t time.Time) time.Time {
	if e.Logged.IsZero() || t.IsZero() {
		return t
	}
	return e.Logged.Add(-max(0, e.Time.Sub(t)))
}

// loggedAt notes JetStream's timestamp, if the message claims a later time.
func (m message) loggedAt(stored time.Time, header nats.Header) message {
	if replayed := header.Get(loggedHeader); replayed != "" {
		nanoseconds, _ := strconv.ParseInt(replayed, 10, 64)
		if nanoseconds <= 0 {
			return m
		}
		stored = time.Unix(0, nanoseconds)
	}
	if m.Time.Sub(stored) > ClockTolerance {
		m.logged = stored.UTC()
	}
	return m
}

// replayHeader tells readers not to judge the message by the clock of the machine that replayed it.
func (m message) replayHeader() nats.Header {
	if m.logged.IsZero() {
		return nats.Header{loggedHeader: {"0"}}
	}
	return nats.Header{loggedHeader: {strconv.FormatInt(m.logged.UnixNano(), 10)}}
}

// loggedFields returns what an export puts before the message's sum. That does not cover them, so they have their own.
func (m message) loggedFields() []byte {
	if m.logged.IsZero() {
		return nil
	}
	field := fmt.Appendf(nil, "%s%d,", loggedOpens, m.logged.UnixNano())
	return fmt.Appendf(field, `"logged_sum":"%s",`, checksum(field))
}

// cutLoggedFields undoes loggedFields. If they were changed it leaves them, and the line is then no event.
func cutLoggedFields(line []byte) (stored time.Time, rest []byte) {
	number, found := bytes.CutPrefix(line, []byte(loggedOpens))
	if !found {
		return time.Time{}, line
	}
	number, _, _ = bytes.Cut(number, []byte(","))
	nanoseconds, _ := strconv.ParseInt(string(number), 10, 64)
	stored = time.Unix(0, nanoseconds).UTC()
	return stored, bytes.TrimPrefix(line, message{logged: stored}.loggedFields())
}
