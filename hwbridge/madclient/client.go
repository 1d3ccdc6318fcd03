// Package madclient sends directed-route SMPs, a window of them at a time, and retries those that are lost. It
// hands every other MAD that arrives to a handler. All of it runs on the caller's goroutine.
package madclient

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Transport carries MADs: a real port, or the built-in fabric.
type Transport interface {
	// Send sends a MAD. A request with no response within timeout may come back marked as lost.
	Send(packet *mad.Packet, timeout time.Duration) error
	// Receive fills in the next MAD, and says whether one came. It waits no longer than wait.
	Receive(packet *mad.Packet, wait time.Duration) (bool, error)
}

// Stats may be read by other goroutines.
type Stats struct {
	Sent, Lost atomic.Uint64 // SMPs, and those of them that got no response
	Heard      atomic.Int64  // when the port was last listened to, in Unix nanoseconds
}

// Config is what a Client is given.
type Config struct {
	Transport Transport
	Now       func() time.Time
	Window    int // SMPs in flight
	MKey      mad.Key
	Stats     *Stats
}

// A Reply is called once for an SMP, with the data of the response if err is nil. It may queue more SMPs.
type Reply = func(data *mad.Data, err error)

// An SMP is one directed-route Get or Set.
type SMP struct {
	Path      mad.DRPath
	Method    mad.Method
	Attribute mad.Attribute
	Modifier  mad.Modifier
	Data      mad.Data
	Once      bool // a response is unlikely, so do not wait for retries
	Reply     Reply

	tid         mad.TID
	attempts    int
	first, last time.Time
}

// A Client queues SMPs. They are sent, and their replies called, inside Advance, Finish and Each.
type Client struct {
	Config
	Hooks Hooks

	lastRun    time.Time
	losses     losses
	queued     []*SMP
	inFlight   []*SMP
	sent       uint32
	sendErrors int // in a row
	packet     mad.Packet
}

// New returns a client with no hooks.
func New(config Config) *Client {
	config.Stats = cmp.Or(config.Stats, new(Stats))
	return &Client{Config: config, lastRun: config.Now()}
}

// Queue queues an SMP.
func (c *Client) Queue(smp *SMP) { c.queued = append(c.queued, smp) }

// Get queues a SubnGet.
func (c *Client) Get(path mad.DRPath, attribute mad.Attribute, modifier mad.Modifier, reply Reply) {
	c.Queue(&SMP{Path: path, Method: mad.Get, Attribute: attribute, Modifier: modifier, Reply: reply})
}

// Set queues a SubnSet.
func (c *Client) Set(path mad.DRPath, attribute mad.Attribute, modifier mad.Modifier, data mad.Data, reply Reply) {
	c.Queue(&SMP{Path: path, Method: mad.Set, Attribute: attribute, Modifier: modifier, Data: data, Reply: reply})
}

// Drop forgets the SMPs that are queued or in flight. Their replies are never called.
func (c *Client) Drop() { c.queued, c.inFlight = nil, nil }

// ActCount returns how many SMPs have been sent, for SMInfo.
func (c *Client) ActCount() uint32 { return c.sent }

// Each works through jobs, a window of them at a time. A job sends one SMP after another, and calls done
// from its last reply. So a device has one SMP at a time, and a long list takes no memory.
func Each[Job any](c *Client, jobs []Job, start func(job Job, done func())) error {
	running := 0
	for len(jobs) > 0 || running > 0 {
		for ; len(jobs) > 0 && running < c.Window; jobs = jobs[1:] {
			running++
			start(jobs[0], func() { running-- })
		}
		if err := c.Advance(); err != nil {
			return err
		}
	}
	return nil
}

// Finish returns when every SMP has had its reply.
func (c *Client) Finish() error {
	for len(c.queued)+len(c.inFlight) > 0 {
		if err := c.Advance(); err != nil {
			return err
		}
	}
	return nil
}

// Advance fills the window, and handles one MAD or one timeout.
func (c *Client) Advance() error {
	if err := call(c.Hooks.Stopped); err != nil {
		return err
	}
	for len(c.queued) > 0 && len(c.inFlight) < c.Window {
		smp := c.queued[0]
		c.queued[0], c.queued = nil, c.queued[1:]
		if err := c.start(smp); err != nil {
			return err
		}
	}
	if len(c.inFlight) == 0 {
		return nil
	}
	oldest := c.inFlight[0]
	overdue := oldest.last.Add(Overdue)
	_, err := c.receive(overdue.Sub(c.Now()))
	if err != nil {
		return err
	}
	if len(c.inFlight) > 0 && c.inFlight[0] == oldest && !c.Now().Before(overdue) {
		c.inFlight = slices.Delete(c.inFlight, 0, 1)
		c.retry(oldest)
	}
	return nil
}

func (c *Client) start(smp *SMP) error {
	if err := c.noticePause(); err != nil {
		return err
	}
	if smp.Method == mad.Set && smp.Attribute != mad.AttrSMInfo {
		if err := call(c.Hooks.BeforeSet); err != nil {
			return err
		}
	}
	smp.attempts++
	smp.last = c.Now()
	if smp.attempts == 1 {
		smp.first = smp.last
	}
	c.inFlight = append(c.inFlight, smp)
	return c.Post(smp)
}

// Post sends an SMP once, outside the window, and waits for nothing. A send can fail for a passing reason, and
// then counts as lost: only a run of such failures is an error.
func (c *Client) Post(smp *SMP) error {
	c.sent++
	c.Stats.Sent.Add(1)
	smp.tid = mad.TID(c.sent) // a new one for each attempt: the kernel refuses one that is in flight
	c.packet = mad.Packet{
		MAD:  mad.NewSMP(mad.SubnDirectedRoute, smp.Method, smp.Attribute, smp.Modifier, smp.Data),
		Peer: mad.Address{LID: mad.PermissiveLID},
	}
	c.packet.SetDRPath(smp.Path)
	c.packet.SetMKey(c.MKey)
	c.packet.SetTID(smp.tid)
	err := c.Transport.Send(&c.packet, Timeout)
	c.sendErrors++
	if err == nil {
		c.sendErrors = 0
	}
	if c.sendErrors < maxAttempts {
		return nil
	}
	return err
}

// Send sends any other MAD. An error counts as a loss, which every protocol survives; a dead port shows in the SMPs.
func (c *Client) Send(packet *mad.Packet, timeout time.Duration) {
	_ = c.Transport.Send(packet, timeout)
}
