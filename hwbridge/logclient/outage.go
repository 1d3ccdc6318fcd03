package logclient

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Call does something that needs the log, and calls WhileBlocked for as long as that takes. If that ends the call,
// the work goes on, and the next call waits for it.
func (c *Client) Call(work func() error) error {
	if !c.Async {
		return work()
	}
	if c.abandoned != nil {
		if err := c.await(c.abandoned); err != nil {
			return err
		}
		c.forgetAbandoned()
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	if err := c.await(done); err != nil {
		c.abandoned = done
		return err
	}
	c.blocked = time.Time{}
	return <-done
}

// await returns when a call has ended, and leaves its outcome in the channel.
func (c *Client) await(done chan error) error {
	const first, later = 50 * time.Millisecond, 2 * time.Millisecond
	for wait := first; ; wait = later {
		select {
		case outcome := <-done:
			done <- outcome
			return nil
		case <-time.After(wait):
		}
		if err := c.whileBlocked(); err != nil {
			return err
		}
	}
}

func (c *Client) whileBlocked() error {
	if c.blocked.IsZero() {
		c.blocked = c.Now()
	}
	return c.WhileBlocked()
}

// forgetAbandoned follows the end of an abandoned call. If that took the lease, we no longer want it.
func (c *Client) forgetAbandoned() {
	c.abandoned = nil
	if c.Lease != nil && !c.leased {
		c.Lease.End()
	}
}

// GiveUpAfter is for WhileBlocked, and says whether the call has waited so long. If it has, the caller ends it,
// and the log is not Writable until Recovered or Acquire has found what came of it.
func (c *Client) GiveUpAfter(timeout time.Duration) bool {
	if c.Now().Sub(c.blocked) < timeout {
		return false
	}
	c.behind = true
	return true
}

// Recovered returns true once, when a call that was given up has ended and the state has all that we appended.
func (c *Client) Recovered() bool {
	if !c.behind {
		return false
	}
	select {
	case <-c.abandoned:
		c.forgetAbandoned()
	default:
	}
	if c.abandoned != nil || c.State.Seq < events.Seq(c.stored.Load()) {
		return false
	}
	c.behind, c.blocked = false, time.Time{}
	return true
}

// Err returns why the log takes no events, if that is known.
func (c *Client) Err() error {
	if c.LogError == nil {
		return nil
	}
	return c.LogError()
}

// CheckHealth notices when the log fails, and when it works again.
func (c *Client) CheckHealth() {
	err := c.Err()
	if err == nil {
		c.failing = time.Time{}
	} else if c.failing.IsZero() {
		c.failing = c.Now()
	}
	if stream.Unreadable(err) && !c.unreadable {
		c.unreadable = true
		c.Logger.Error(err.Error())
	}
}

// Blocked says whether the log is keeping a call waiting.
func (c *Client) Blocked() bool { return !c.blocked.IsZero() }

// FailingFor says whether the log has taken no events for so long.
func (c *Client) FailingFor(d time.Duration) bool {
	long := func(since time.Time) bool { return !since.IsZero() && c.Now().Sub(since) >= d }
	return long(c.blocked) || long(c.failing)
}

// Unavailable says whether this SM could make no repairs if it became master now.
func (c *Client) Unavailable() bool {
	return c.behind || !c.failing.IsZero() || c.Lease != nil && !c.Lease.Connected()
}
