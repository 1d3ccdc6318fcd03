package madclient

import (
	"errors"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Hooks connect a client to the other parts. Any of them may be nil.
type Hooks struct {
	Trap    func(*mad.Packet) // the client then sends the TrapRepress
	SA      func(*mad.Packet) // any MAD of that class
	PerfMgt func(*mad.Packet) // likewise
	// SMInfo takes requests and responses alike. It says whether it turned the MAD into a response to send.
	SMInfo func(*mad.Packet) bool

	// An error from one of these ends the call that is under way.
	BeforeSet  func() error // before each Set of anything but SMInfo
	AfterPause func() error // when the process was paused, before anything else is sent; it may send SMPs
	Stopped    func() error // before each wait
}

func call(hook func() error) error {
	if hook == nil {
		return nil
	}
	return hook()
}

func deliver(hook func(*mad.Packet), packet *mad.Packet) {
	if hook != nil {
		hook(packet)
	}
}

// Listen handles unsolicited MADs: the first that comes within wait, and those right behind it.
func (c *Client) Listen(wait time.Duration) error {
	// A storm must leave time for work. An SA query is only queued, and a trap may be behind thousands of them.
	const maxOthers, maxQueries = 256, 1 << 14
	for others, queries := 0, 0; others < maxOthers && queries < maxQueries; wait = 0 {
		came, err := c.receive(wait)
		if !came {
			return err
		}
		if c.packet.Class() == mad.SubnAdm {
			queries++
		} else {
			others++
		}
	}
	return nil
}

func (c *Client) receive(wait time.Duration) (bool, error) {
	packet := &c.packet
	came, err := c.Transport.Receive(packet, wait)
	err = errors.Join(err, c.noticePause())
	if err != nil || !came {
		return false, err
	}
	solicited := packet.IsSMP() && (packet.Lost || packet.IsAnswer())
	// What an SM says of itself counts, however late it comes.
	if !solicited || !packet.Lost && packet.Attribute() == mad.AttrSMInfo {
		c.dispatch(packet)
	}
	if solicited {
		c.complete(packet)
	}
	return true, nil
}

// dispatch gives a MAD to its hook, and sends the response if there is one.
func (c *Client) dispatch(packet *mad.Packet) {
	switch {
	case packet.Class() == mad.SubnAdm:
		deliver(c.Hooks.SA, packet)
	case packet.Class() == mad.PerfMgt:
		deliver(c.Hooks.PerfMgt, packet)
	case !packet.IsSMP():
	case packet.Method() == mad.Trap:
		deliver(c.Hooks.Trap, packet)
		packet.Repress()
		packet.SetMKey(c.MKey)
		c.Send(packet, 0)
	case packet.Attribute() == mad.AttrSMInfo:
		respond := c.Hooks.SMInfo != nil && c.Hooks.SMInfo(packet)
		if respond {
			c.Send(packet, 0)
		}
	case packet.ExpectsAnswer():
		packet.Answer(mad.Unsupported)
		c.Send(packet, 0)
	}
}

// complete takes the response to an SMP, or the report of its loss.
func (c *Client) complete(packet *mad.Packet) {
	at := slices.IndexFunc(c.inFlight, func(smp *SMP) bool { return smp.tid == packet.TID() })
	if at < 0 || packet.Class() != mad.SubnDirectedRoute || packet.Attribute() != c.inFlight[at].Attribute {
		return // late, or one of our own responses that did not arrive
	}
	smp, status := c.inFlight[at], packet.Status()
	if !packet.Lost && status&mad.Busy != 0 {
		return // it is sent again when it is overdue
	}
	c.inFlight = slices.Delete(c.inFlight, at, at+1)
	switch {
	case packet.Lost:
		c.retry(smp)
	case status != mad.OK:
		smp.Reply(nil, status)
	default:
		c.losses.note(smp.attempts, c.Now())
		smp.Reply(packet.Data(), nil)
	}
}

// pauseThreshold is a pause of this process that is long enough for an SM which is starting to give up on us.
const pauseThreshold = deadline * 9 / 10

// noticePause calls AfterPause if the process was paused. The SMPs under way are set aside until that returns.
func (c *Client) noticePause() error {
	before := c.lastRun
	c.lastRun = c.Now()
	c.Stats.Heard.Store(c.lastRun.UnixNano())
	if c.lastRun.Sub(before) < pauseThreshold {
		return nil
	}
	queued, inFlight, packet := c.queued, c.inFlight, c.packet
	c.Drop()
	err := call(c.Hooks.AfterPause)
	c.queued, c.inFlight, c.packet = queued, inFlight, packet
	return err
}
