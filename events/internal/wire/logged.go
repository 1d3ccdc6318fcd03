package wire

import (
	"strconv"
	"time"
)

// No event happens after the log has stored it. So JetStream's timestamp shows which authors' clocks are fast, and
// for their events it is kept: in an export on the event's line, and after a replay in a header of its message.

// ClockTolerance is how far clocks may differ and still count as one.
const ClockTolerance = time.Second

// LoggedHeader keeps a replayed message from being judged by the clock of the machine that replayed it.
// It holds nanoseconds since 1970, or 0 if the author's time stands.
const LoggedHeader = "Fabricctl-Logged"

// SetLogged notes when the log took the message, if that claims a later time. A replay's LoggedHeader takes
// the place of JetStream's timestamp.
func (m *Message) SetLogged(stored time.Time, loggedHeader string) {
	if loggedHeader != "" {
		nanoseconds, _ := strconv.ParseInt(loggedHeader, 10, 64)
		if nanoseconds <= 0 {
			return
		}
		stored = time.Unix(0, nanoseconds)
	}
	if m.Time.Sub(stored) > ClockTolerance {
		m.Logged = stored.UTC()
	}
}

// LoggedHeaderValue returns what a replay puts in LoggedHeader.
func (m *Message) LoggedHeaderValue() string {
	if m.Logged.IsZero() {
		return "0"
	}
	return strconv.FormatInt(m.Logged.UnixNano(), 10)
}
