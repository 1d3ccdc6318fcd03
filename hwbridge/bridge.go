// Package hwbridge talks to a fabric's devices. It publishes what they say and writes what the router
// decided, and decides nothing itself.
package hwbridge

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// Transport carries management packets: a real port, or the built-in fabric.
type Transport interface {
	// Send sends a packet. A request with no answer within patience may come back marked as lost.
	Send(packet *mad.Packet, patience time.Duration) error
	// Receive fills in the next packet, and says whether one came. It waits no longer than wait.
	Receive(packet *mad.Packet, wait time.Duration) (bool, error)
}

// Log is the bridge's side of the event log.
type Log interface {
	Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error)
	// Next returns the next event, and whether one came within wait.
	Next(wait time.Duration) (events.Event, bool, error)
}

// Options is all that a bridge is given.
type Options struct {
	Transport       Transport
	Log             Log
	Now             func() time.Time
	State           *projector.State // where Log begins; the bridge takes it over
	Logger          *slog.Logger
	Window          int           // requests in flight
	SweepInterval   time.Duration // between looks at every switch
	CounterInterval time.Duration // between readings of every port's error counters; 0 for never
	Observe         bool          // only read
	Priority        uint8
	MasterTimeout   time.Duration // with a master that does not answer; 0 for DefaultMasterTimeout
	Keys            Keys
	Lease           Lease        // nil if no other manager writes to the log
	LogError        func() error // if not nil, says why the log takes no events
	Gauges          *Gauges      // if not nil, kept up to date
	OnUp            func(*projector.State)

	LeftOut LeftOut
	// OnMaster, if not nil, is called as we first become master. It returns the configuration that it recorded, or 0.
	OnMaster func(stoodBy bool) (events.Seq, error)
}

const (
	idleWait     = 20 * time.Millisecond // for a packet, before a look at the log
	planWait     = 2 * time.Millisecond  // for the router, before a look at the port
	planPatience = 5 * time.Second       // for the router, before reading on without it
	pulse        = 500 * time.Millisecond
)

// Bridge is one manager's link to its fabric. It runs in one goroutine and waits only inside its Transport
// and its Log, so a test that owns those and the clock owns all that it does.
//
// It takes turns with the router: report news, wait for the plan, apply a wave, look for news again.
type Bridge struct {
	Options
	exchange *exchange
	view     *view
	traps    trapQueue
	strikes  strikes
	sa       saLink
	counters counters
	requests []events.Event // of operators
	watch    watch
	logWait  logWait
	interim  interim
	takeover takeover
	mastery

	running   bool      // by the real clock
	busy      bool      // a chore has more to do at once
	reported  time.Time // the latest observation
	nextPulse time.Time
	lastSweep time.Time
	nextSweep time.Time
	sweeps    int
	announced events.Seq
}

// New returns a bridge that has not yet read anything.
func New(options Options) *Bridge {
	options.Gauges = cmp.Or(options.Gauges, new(Gauges))
	options.MasterTimeout = cmp.Or(options.MasterTimeout, DefaultMasterTimeout)
	b := &Bridge{Options: options, strikes: strikes{}, mastery: mastery{stale: true, heard: map[events.GUID]hearing{}, led: options.Now()}}
	b.exchange = &exchange{
		transport: b.Transport, now: b.Now, window: b.Window, key: b.Keys.MKey, gauges: b.Gauges,
		serve: b.serve, mayWrite: b.mayWrite, woke: b.confirm, awake: b.Now(),
	}
	return b
}

// Run manages the fabric until ctx ends, or the port or the log fails.
func (b *Bridge) Run(ctx context.Context) error {
	b.exchange.stopped, b.Log = ctx.Err, attendedLog{b.Log, b}
	b.running = true
	defer b.leaveLog()
	defer b.sa.stop()
	for ctx.Err() == nil {
		if err := b.Step(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Step does the next thing that is due, or waits a moment for one.
func (b *Bridge) Step() error {
	err := b.step()
	if errors.Is(err, stream.ErrFenced) && b.Lease != nil {
		err = b.depose("another manager has written to the log")
	}
	if errors.Is(err, errDeposed) {
		b.exchange.drop()
		return nil
	}
	return err
}

func (b *Bridge) step() (err error) {
	if b.stale {
		defer func() { b.interim.unlogged, b.sa.state = false, nil }()
		return b.discover()
	}
	b.Gauges.PortGUID.Store(uint64(b.view.origin.guid))
	b.Gauges.PortDown.Store(b.view.origin.state() == events.Down)
	if err := b.wait(); err != nil {
		return err
	}
	if err := b.mindManagers(); err != nil || b.stale {
		return err
	}
	if err := b.takeRequest(); err != nil {
		return err
	}
	switch {
	case b.Observe:
		err = b.observe()
	case b.rules():
		err = b.manage()
	default:
		return b.standBy()
	}
	if err != nil {
		return err
	}
	return b.doChores()
}

func (b *Bridge) manage() error {
	if b.State.Plan.Live {
		if err := b.applyWave(); err != nil {
			return err
		}
	}
	if b.State.Converged() && b.announced != b.State.Plan.Seq {
		b.announced, b.interim, b.sa.state = b.State.Plan.Seq, interim{}, nil
		if !b.State.CutOff() {
			b.takeover.late = true
			b.OnUp(b.State)
		}
		b.sweepSoon() // traps follow the tables, so some may have been lost while those were wrong
	}
	if b.routersTurn() {
		return nil
	}
	b.updateSA()
	return b.look()
}

// doChores gives a short turn to each thing that can wait for a repair.
func (b *Bridge) doChores() error {
	b.busy = false
	for _, chore := range []func() (more bool, err error){b.serveSA, b.graft, b.count} {
		more, err := chore()
		b.busy = b.busy || more
		if err != nil {
			return err
		}
	}
	return nil
}

// healing says whether a repair is under way, or may be about to be.
func (b *Bridge) healing() bool {
	return b.traps.hinted() || b.State.Plan.Live || b.State.WaveFailed || b.routersTurn()
}

// routersTurn holds back reading while a plan is due, so that a stream of news cannot void every plan.
func (b *Bridge) routersTurn() bool {
	return b.State.AwaitsPlan() && b.Now().Sub(b.reported) < planPatience
}

// wait takes in what the port and the log have, and pauses on whichever is likelier to speak next.
func (b *Bridge) wait() error {
	var onPort, onLog time.Duration
	idle := b.traps.wake(b.Now(), b.sa.idleWait())
	switch {
	case !b.rules() && !b.Observe:
		onPort = idleWait
	case b.State.Plan.Live && b.rules():
	case b.routersTurn():
		onLog = planWait
	case b.busy:
	case b.awaitsTrees():
		onLog = planWait
	case !b.traps.hinted():
		onPort = idle
	}
	if err := b.exchange.listen(onPort); err != nil {
		return err
	}
	for ; ; onLog = 0 {
		if came, err := b.fold(onLog); !came {
			return err
		}
	}
}

func (b *Bridge) fold(wait time.Duration) (bool, error) {
	event, came, err := b.Log.Next(wait)
	if !came {
		return false, err
	}
	b.sa.snapshots.Note(b.State, event)
	b.State.Apply(event)
	switch body := event.Body.(type) {
	case *events.Sweep, *events.Handover:
		if b.Lease == nil || b.tenured {
			b.requests = append(b.requests, event)
		}
	case *events.Observation:
		if b.tenured && body.Origin != b.view.origin.end() {
			return false, stream.ErrFenced
		}
	}
	return true, nil
}

// publish appends an event, and folds the log up to it.
func (b *Bridge) publish(cause events.Seq, body events.Body) error {
	seq, err := b.Log.Append(b.Now(), cause, body)
	if err != nil {
		return err
	}
	return b.catchUp(seq)
}

func (b *Bridge) catchUp(seq events.Seq) error {
	for b.State.Seq < seq {
		came, err := b.fold(idleWait)
		if !came && err == nil {
			err = b.meanwhile()
		}
		if err != nil {
			return err
		}
	}
	b.logWait.delayed = time.Time{}
	return nil
}
