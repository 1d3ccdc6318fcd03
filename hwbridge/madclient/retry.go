package madclient

import (
	"errors"
	"time"
)

// ErrTimeout is the reply to an SMP that got no response in all its attempts.
var ErrTimeout = errors.New("no answer")

// SMPs have no flow control and are dropped freely. One is tried until it has used both its fewest attempts and
// its deadline, or else its most attempts: a transport may report losses at once.
const (
	Timeout     = 200 * time.Millisecond // of one attempt
	Overdue     = Timeout * 3 / 2        // for when the transport does not report a loss
	MinAttempts = 4

	maxAttempts = 16
	deadline    = 800 * time.Millisecond
	lossMemory  = time.Minute
)

// losses is how many attempts responses have taken of late. Where SMPs get lost, a timeout takes more attempts.
type losses struct {
	worst int
	at    time.Time
}

func (l *losses) note(attempts int, now time.Time) {
	if attempts >= l.worst || now.Sub(l.at) > lossMemory {
		l.worst, l.at = attempts, now
	}
}

func (c *Client) retry(smp *SMP) {
	c.Stats.Lost.Add(1)
	worst, spent := c.losses.worst, c.Now().Sub(smp.first)
	fewest, most, limit := min(max(MinAttempts, 3*worst), maxAttempts), max(maxAttempts, 8*worst), deadline
	if smp.Once {
		fewest, most, limit = 1, 2*worst-1, Timeout
	}
	if smp.attempts >= most || smp.attempts >= fewest && spent >= limit {
		smp.Reply(nil, ErrTimeout)
		return
	}
	c.Queue(smp)
}
