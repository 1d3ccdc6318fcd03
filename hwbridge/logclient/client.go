// Package logclient is the bridge's side of the event log. It appends events, folds the log into the state, holds
// the lease on a log that several SMs share, and lets the bridge serve its port while the log keeps it waiting.
package logclient

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// Log stores and delivers events.
type Log interface {
	Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error)
	// Next returns the next event, and whether one came within wait.
	Next(wait time.Duration) (events.Event, bool, error)
}

// Config is what a Client is given.
type Config struct {
	Log      Log
	State    *projector.State // where Log begins; only the client changes it
	Lease    Lease            // nil if no other SM writes to the log
	LogError func() error     // if not nil, says why the log takes no events
	Logger   *slog.Logger
	Now      func() time.Time

	// WhileBlocked is called every few milliseconds while the log keeps a call waiting. An error ends that call.
	WhileBlocked func() error
	// BeforeApply, if not nil, is called for each event before the state has it.
	BeforeApply func(events.Event)
}

// A Client is used by one goroutine.
type Client struct {
	Config
	// Async has calls to the log run on a goroutine of their own. Without it a test that owns the clock owns all.
	Async bool

	requests     []events.Event // of operators, for the bridge
	lastByBridge events.Seq     // the latest event of any bridge
	leased       bool
	origin       events.PortID // our own port, while we hold the lease

	blocked    time.Time // since when the log has kept us waiting
	failing    time.Time // since when LogError has returned an error
	unreadable bool      // and we have said so

	stored    atomic.Uint64 // the latest event that we appended
	behind    bool          // we gave up a wait, and append nothing until the state has what came of it
	abandoned chan error    // the outcome of that call, while it is under way
}

// New returns a client that holds no lease.
func New(config Config) *Client { return &Client{Config: config} }

// Append stores an event, and does not wait for the state to have it.
func (c *Client) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	var seq events.Seq
	err := c.Call(func() (err error) {
		seq, err = c.Log.Append(at, cause, body)
		if err == nil {
			c.stored.Store(uint64(seq))
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return seq, nil
}

// Publish appends an event, and folds the log up to it.
func (c *Client) Publish(cause events.Seq, body events.Body) error {
	seq, err := c.Append(c.Now(), cause, body)
	if err != nil {
		return err
	}
	return c.CatchUp(seq)
}

// CatchUp folds the log up to an event.
func (c *Client) CatchUp(seq events.Seq) error {
	const wait = 20 * time.Millisecond
	for c.State.Seq < seq {
		came, err := c.foldNext(wait)
		if !came && err == nil {
			err = c.whileBlocked()
		}
		if err != nil {
			return err
		}
	}
	c.blocked = time.Time{}
	return nil
}

// Fold folds the first event that comes within wait, and those right behind it.
func (c *Client) Fold(wait time.Duration) error {
	for ; ; wait = 0 {
		came, err := c.foldNext(wait)
		if !came {
			return err
		}
	}
}

func (c *Client) foldNext(wait time.Duration) (bool, error) {
	event, came, err := c.Log.Next(wait)
	if !came {
		return false, err
	}
	if c.BeforeApply != nil {
		c.BeforeApply(event)
	}
	c.State.Apply(event)
	if event.Author == events.ByBridge {
		c.lastByBridge = event.Seq
	}
	switch body := event.Body.(type) {
	case *events.Sweep, *events.Handover:
		if c.Lease == nil || c.leased {
			c.requests = append(c.requests, event)
		}
	case *events.Observation:
		if c.leased && body.Origin != c.origin {
			return false, stream.ErrFenced
		}
	}
	return true, nil
}

// NextRequest takes the oldest sweep or handover that an operator asked for, if one can be answered now.
func (c *Client) NextRequest() (request events.Event, ok bool) {
	if len(c.requests) == 0 || c.behind {
		return request, false
	}
	request, c.requests = c.requests[0], c.requests[1:]
	return request, c.Writable()
}

// Writable says whether we may append.
func (c *Client) Writable() bool { return (c.Lease == nil || c.leased) && !c.behind }
