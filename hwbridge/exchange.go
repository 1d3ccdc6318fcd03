package hwbridge

import (
	"errors"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

var errSilent = errors.New("no answer")

// A request is one directed Get or Set. Its reply is called once, with the answer's data if err is nil.
type request struct {
	path      mad.DRPath
	method    mad.Method
	attribute mad.Attribute
	modifier  mad.Modifier
	data      mad.Data
	once      bool // an answer is unlikely, so do not wait for retries
	reply     func(data *mad.Data, err error)

	id          mad.TID
	attempts    int
	first, last time.Time
}

// An exchange keeps a window of requests in flight. Replies run inside finish, and may ask for more.
type exchange struct {
	transport Transport
	now       func() time.Time
	window    int
	key       mad.Key
	gauges    *Gauges
	serve     func(*mad.Packet) bool // turns a device's request into our answer, if it gets one
	mayWrite  func() error
	woke      func() error // after a lapse, before anything else is sent
	stopped   func() error

	awake   time.Time
	losses  losses
	waiting []*request
	flying  []*request
	sent    uint32
	unsent  int // in a row
	packet  mad.Packet
}

func (x *exchange) ask(r *request) { x.waiting = append(x.waiting, r) }

func (x *exchange) get(path mad.DRPath, attribute mad.Attribute, modifier mad.Modifier, reply func(*mad.Data, error)) {
	x.ask(&request{path: path, method: mad.Get, attribute: attribute, modifier: modifier, reply: reply})
}

func (x *exchange) set(path mad.DRPath, attribute mad.Attribute, modifier mad.Modifier, data mad.Data, reply func(*mad.Data, error)) {
	x.ask(&request{path: path, method: mad.Set, attribute: attribute, modifier: modifier, data: data, reply: reply})
}

// each works through jobs, a window of them at a time. A job asks one thing after another, and calls done
// from its last reply. So a device has one request at a time, and a long list takes no memory.
func each[Job any](x *exchange, jobs []Job, start func(job Job, done func())) error {
	running := 0
	for len(jobs) > 0 || running > 0 {
		for ; len(jobs) > 0 && running < x.window; jobs = jobs[1:] {
			running++
			start(jobs[0], func() { running-- })
		}
		if err := x.advance(); err != nil {
			return err
		}
	}
	return nil
}

// finish returns when every request has had its reply.
func (x *exchange) finish() error {
	for len(x.waiting)+len(x.flying) > 0 {
		if err := x.advance(); err != nil {
			return err
		}
	}
	return nil
}

// advance fills the window, and handles one packet or one timeout.
func (x *exchange) advance() error {
	if x.stopped != nil && x.stopped() != nil {
		return x.stopped()
	}
	for len(x.waiting) > 0 && len(x.flying) < x.window {
		r := x.waiting[0]
		x.waiting[0], x.waiting = nil, x.waiting[1:]
		if err := x.send(r); err != nil {
			return err
		}
	}
	if len(x.flying) == 0 {
		return nil
	}
	// The transport should report a loss by then; this is for when it does not.
	oldest := x.flying[0]
	overdue := oldest.last.Add(answerPatience * 3 / 2)
	if _, err := x.receive(overdue.Sub(x.now())); err != nil {
		return err
	}
	if len(x.flying) > 0 && x.flying[0] == oldest && !x.now().Before(overdue) {
		x.flying = slices.Delete(x.flying, 0, 1)
		x.retry(oldest)
	}
	return nil
}

// listen serves what devices send unasked: the first packet within wait, and those right behind it.
func (x *exchange) listen(wait time.Duration) error {
	// A storm must leave time for work. A query is only queued, and a trap may be behind thousands of them.
	const most, mostQueries = 256, 1 << 14
	for others, queries := 0, 0; others < most && queries < mostQueries; wait = 0 {
		if came, err := x.receive(wait); !came {
			return err
		}
		if x.packet.Class() == mad.SubnAdm {
			queries++
		} else {
			others++
		}
	}
	return nil
}

func (x *exchange) send(r *request) error {
	if err := x.wake(); err != nil {
		return err
	}
	if r.method == mad.Set && r.attribute != mad.AttrSMInfo {
		if err := x.mayWrite(); err != nil {
			return err
		}
	}
	r.attempts, r.last = r.attempts+1, x.now()
	if r.attempts == 1 {
		r.first = r.last
	}
	x.flying = append(x.flying, r)
	return x.post(r)
}

// post sends a request once, and waits for nothing.
func (x *exchange) post(r *request) error {
	x.sent++
	x.gauges.Sent.Add(1)
	r.id = mad.TID(x.sent) // a new one each time: the kernel refuses one that is in flight
	x.packet = mad.Packet{MAD: mad.NewSMP(mad.SubnDirectedRoute, r.method, r.attribute, r.modifier, r.data), Peer: mad.Address{LID: mad.PermissiveLID}}
	x.packet.SetDRPath(r.path)
	x.packet.SetMKey(x.key)
	x.packet.SetTID(r.id)
	// A send can fail for a passing reason, and then counts as lost.
	err := x.transport.Send(&x.packet, answerPatience)
	x.unsent++
	if err == nil {
		x.unsent = 0
	}
	if x.unsent < mostAttempts {
		return nil
	}
	return err
}

func (x *exchange) receive(wait time.Duration) (bool, error) {
	packet := &x.packet
	came, err := x.transport.Receive(packet, wait)
	if err = errors.Join(err, x.wake()); err != nil || !came {
		return false, err
	}
	ours := packet.IsSMP() && (packet.Lost || packet.IsAnswer())
	// What a manager says of itself counts, however late it comes.
	if (!ours || !packet.Lost && packet.Attribute() == mad.AttrSMInfo) && x.serve(packet) {
		// What cannot be answered is asked again; a dead port shows in our own requests.
		_ = x.transport.Send(packet, 0)
	}
	if !ours {
		return true, nil
	}
	at := slices.IndexFunc(x.flying, func(r *request) bool { return r.id == packet.TID() })
	if at < 0 || packet.Class() != mad.SubnDirectedRoute || packet.Attribute() != x.flying[at].attribute {
		return true, nil // late, or one of our own answers that did not arrive
	}
	r := x.flying[at]
	status := packet.Status()
	if !packet.Lost && status&mad.Busy != 0 {
		return true, nil // it is asked again when its time is up
	}
	x.flying = slices.Delete(x.flying, at, at+1)
	switch {
	case packet.Lost:
		x.retry(r)
	case status != mad.OK:
		r.reply(nil, status)
	default:
		x.losses.note(r.attempts, x.now())
		r.reply(packet.Data(), nil)
	}
	return true, nil
}
