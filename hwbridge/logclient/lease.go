package logclient

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Lease is the right to write to a log that several SMs share. Only the master holds it.
type Lease interface {
	// Held says whether the SM that had the lease last is still alive and writing.
	Held() bool
	// Begin takes the lease, and returns the log's latest sequence. The first event fences off the holder before.
	// It waits for the log until ctx ends.
	Begin(ctx context.Context) (events.Seq, error)
	// End gives the lease up, if it was taken.
	End()

	// Connected says whether a server of the log was in reach a moment ago.
	Connected() bool
	// LastHeard returns when the SM at a port last said, while we held the lease, that it uses this log.
	LastHeard(port events.GUID) time.Time
}

// SharedWith says whether the SM at a port has lately used our log, through servers that we reach too.
func (c *Client) SharedWith(port events.GUID, within time.Duration) bool {
	return c.Lease != nil && c.Now().Sub(c.Lease.LastHeard(port)) < within
}

// HeldByAnother says whether a live SM holds the lease. It does not ask a log that has kept us waiting.
func (c *Client) HeldByAnother() (bool, error) {
	if c.Lease == nil || c.leased || c.behind {
		return false, nil
	}
	return c.held()
}

// CheckLease is for a master that has logged its first observation. It returns ErrFenced if another SM has taken the
// lease since, and given it up again. Nobody writes then, and we would find out only by losing our next event.
//
// While the other holds it we wait for its observation. Without that the log would still show our part of a split
// fabric, and we would take the lease back from an SM that sees more.
func (c *Client) CheckLease() error {
	if !c.leased || c.lastByBridge <= events.Seq(c.stored.Load()) {
		return nil
	}
	c.Lease.End() // or we would answer our own question
	held, err := c.held()
	if held || err != nil {
		return err
	}
	return stream.ErrFenced
}

func (c *Client) held() (bool, error) {
	var held bool
	err := c.Call(func() error {
		held = c.Lease.Held()
		return nil
	})
	return err == nil && held, err
}

// Acquire waits until a new master can write to the log, and has all that it holds. From then on an observation
// from any port but origin means that another SM has taken the lease.
func (c *Client) Acquire(origin events.PortID) error {
	if c.Writable() {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel() // if we give up, a late claim must not fence off the next master
	var last events.Seq
	err := c.Call(func() (err error) {
		last = events.Seq(c.stored.Load())
		if c.Lease != nil {
			last, err = c.Lease.Begin(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	c.behind = false
	err = c.CatchUp(last)
	c.leased, c.origin = c.Lease != nil, origin
	return err
}

// Release gives the lease up, and with it the operators' requests.
func (c *Client) Release() {
	if c.leased {
		c.leased, c.requests = false, nil
		c.Lease.End()
	}
}
