package simulation

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
)

// A manager is one process with a bridge, and that bridge's view of the world's log.
type manager struct {
	world    *world
	at       events.PortID
	wire     *wire
	bridge   *hwbridge.Bridge
	lease    *lease // nil unless it shares the log
	priority uint8  // from the next start
	unread   int    // its place in the log

	downUntil time.Time // zero while it runs
	stranger  bool      // at its last start the log had none of its switches
	logged    int       // events as its last step began
}

func newManager(w *world, at events.PortID, port *sim.SMPort) *manager {
	return &manager{world: w, at: at, wire: &wire{port: port, trace: w.traceMAD, triggers: map[int]func(){}}}
}

// start replaces the bridge by one that knows only the log.
func (m *manager) start() {
	w := m.world
	w.trace("the manager starts at %s", m.at)
	w.tally.starts++
	m.wire.reopen()
	m.unread, m.downUntil = len(w.log), time.Time{}
	logger := slog.New(slog.NewTextHandler(&w.said, nil))
	options := hwbridge.Options{
		Transport: m.wire, Log: m, Now: func() time.Time { return w.now }, State: w.replayed(),
		Logger: logger, Window: 4,
		SweepInterval: sweep, CounterInterval: w.counting,
		Observe: w.router.State().Config.Observe, Priority: m.priority, Keys: w.keys,
		LogError: func() error { return w.logError },
		OnUp:     w.up,
	}
	if m.lease != nil {
		m.lease.End()
		options.Lease, options.Logger = m.lease, logger.With("at", m.at)
	}
	m.bridge = hwbridge.New(options)
}

func (m *manager) isMaster() bool { return !m.isDown() && m.bridge.Gauges.Role() == mad.Master }

// stop ends a manager that shares the log. It starts again after a while.
func (m *manager) stop(d time.Duration) {
	m.world.trace("the manager stops at %s", m.at)
	m.wire.port.Close()
	m.lease.End()
	m.downUntil = m.world.now.Add(d)
}

func (m *manager) isDown() bool { return !m.downUntil.IsZero() }

// A crash unwinds a manager from wherever it is, as the end of its process does.
type crash struct{ downtime time.Duration }

// step takes one, and says whether that ended in a crash.
func (m *manager) step() (crashed bool) {
	w := m.world
	outer := w.running
	w.running = m
	defer func() {
		w.running = outer
		failure := recover()
		end, isCrash := failure.(crash)
		if failure != nil && !isCrash {
			panic(failure)
		}
		if isCrash {
			m.crash(end.downtime)
		}
		crashed = isCrash
	}()
	if m.isDown() {
		m.awaitStart()
		return false
	}
	w.decide()
	m.wire.oversleeps = w.resting && m.logged == len(w.log)
	m.logged = len(w.log)
	err := m.bridge.Step()
	m.stranger = errors.Is(err, hwbridge.ErrOtherFabric)
	if m.lease != nil && refusesToStart(err) {
		fmt.Fprintln(&w.said, err)
		panic(crash{sweep})
	}
	w.must(err)
	return false
}

// refusesToStart holds for a manager that finds none of the switches that the other has logged so far, or cannot read
// what it should keep of the other's settings. Its supervisor starts it again.
func refusesToStart(err error) bool {
	cannotKeep := err != nil && strings.Contains(err.Error(), "so nothing was written")
	return cannotKeep || errors.Is(err, hwbridge.ErrOtherFabric)
}

func (m *manager) awaitStart() {
	w := m.world
	for end := w.now.Add(longWait); w.now.Before(end); {
		_, _ = m.wire.port.Receive(new(mad.Packet), end.Sub(w.now)) // which lets the devices' time pass
	}
	for ; m.unread < len(w.log); m.unread++ { // the invariants read the first manager's state, even while it is down
		m.bridge.State.Apply(w.log[m.unread])
	}
	if !w.now.Before(m.downUntil) {
		m.start()
	}
}

// crash takes the router with it, unless that is the other manager's.
func (m *manager) crash(downtime time.Duration) {
	if m.lease == nil || m.lease.held {
		m.world.restartRouter()
	}
	if downtime > 0 && m.lease != nil {
		m.stop(downtime)
	} else {
		m.start()
	}
}

func (m *manager) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	if m.lease != nil && m.lease.fenced {
		return 0, stream.ErrFenced
	}
	return appendAs(m.world, events.ByBridge, at, cause, body)
}

func (m *manager) Next(wait time.Duration) (events.Event, bool, error) {
	w := m.world
	for end := w.now.Add(wait); m.unread == len(w.log); w.sleep(end) {
		if !w.now.Before(end) {
			return events.Event{}, false, nil
		}
	}
	m.unread++
	return w.log[m.unread-1], true, nil
}
