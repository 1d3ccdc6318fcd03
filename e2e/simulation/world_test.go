// Package simulation drives the real bridge, fold and router over the built-in fabric, in one goroutine and
// on a clock of its own, so that a story or a seed always runs the same way.
package simulation

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router"
)

const (
	sweep     = 10 * time.Second
	maxEvents = 50_000
)

// The worlds are small and make much garbage, so by default the collector would never stop.
func init() { debug.SetGCPercent(800) }

type failer interface {
	Fatalf(format string, args ...any)
}

// A world is the bridge's log and clock, with the devices and the router behind them.
type world struct {
	t       failer
	cabling *fabric.Topology
	devices *sim.Fabric
	wire    *wire
	bridge  *hwbridge.Bridge
	router  *router.Router
	random  *rand.Rand

	now      time.Time
	log      []events.Event
	unread   int   // the bridge's place in log
	logError error // that the log reports
	said     strings.Builder
	ups      int
	onUp     func() // or nil
	features map[string]bool

	counting time.Duration // between readings of the error counters, from the next restart
	priority uint8         // likewise
	keys     hwbridge.Keys

	crashChance  float64 // just before an event is stored, and just after
	stepping     bool
	foreignMFTs  bool // someone else has written MFT entries
	lastSafe     safetyCheck
	decodedAgain []events.Event // the log, for requireReplayable alone
}

func newWorld(t failer, cabling *fabric.Topology, engine events.Engine, seed uint64) *world {
	w := &world{t: t, cabling: cabling, now: epoch, features: map[string]bool{}}
	w.keys = hwbridge.Keys{SMKey: 1, SAKey: siteSAKey}
	var err error
	w.devices, err = sim.New(cabling)
	w.must(err)
	w.wire = &wire{devices: w.devices, trace: w.traceMAD, triggers: map[int]func(){}}
	w.random = rand.New(rand.NewPCG(seed, 0))
	w.devices.SetClock(&w.now)
	w.devices.SetConditions(func(c *sim.Conditions) { c.Random, c.AfterSet = w.random, func() { w.require(writeInvariants) } })
	w.restart()
	w.Append(w.now, 0, &events.Config{Source: events.FromSim, Engine: engine})
	return w
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// fail ends the test, and shows the last that the manager said.
func (w *world) fail(format string, args ...any) {
	w.t.Fatalf("%s:\n%s", fmt.Sprintf(format, args...), tail(w.said.String()))
}

func (w *world) require(invariants []func(*world)) {
	for _, invariant := range invariants {
		invariant(w)
	}
}

// has notes a feature of this seed. A run prints how many seeds had each.
func (w *world) has(feature string) { w.features[feature] = true }

func (w *world) cables() (cables []fabric.Cable) {
	for _, node := range w.cabling.Sorted() {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() && fabric.CableAt(port)[0] == port.PortID {
				cables = append(cables, fabric.CableAt(port))
			}
		}
	}
	return cables
}

func (w *world) hostPorts() (ids []events.PortID) {
	for _, node := range w.router.State().Topology.Sorted() {
		for port := range node.Addressed() {
			if !node.IsSwitch() {
				ids = append(ids, port.PortID)
			}
		}
	}
	return ids
}

func (w *world) replayed() *projector.State {
	state := projector.NewState()
	for _, event := range w.log {
		state.Apply(event)
	}
	return state
}

// restart replaces the manager by one that knows only the log.
func (w *world) restart() {
	w.trace("the manager starts")
	w.devices.Reopen()
	if w.wire.sa != nil {
		w.wire.sa.restarted()
	}
	w.decodedAgain = nil // it may be another log
	w.router, w.unread = router.New(w.replayed()), len(w.log)
	w.bridge = hwbridge.New(hwbridge.Options{
		Transport: w.wire, Log: w, Now: func() time.Time { return w.now }, State: w.replayed(),
		Logger: slog.New(slog.NewTextHandler(&w.said, nil)), Window: 4,
		SweepInterval: sweep, CounterInterval: w.counting,
		Observe: w.router.State().Config.Observe, Priority: w.priority, Keys: w.keys,
		LogError: func() error { return w.logError },
		OnUp:     w.up,
	})
}

func (w *world) up(*projector.State) {
	w.ups++
	if w.onUp != nil {
		w.onUp()
	}
}

// Append stores an event as its JSON, and lets the router answer it.
func (w *world) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	w.nearAppend()
	header := events.Header{Schema: events.Schema, Kind: body.Kind(), Time: at, Cause: cause}
	event := events.Event{Seq: events.Seq(len(w.log) + 1), Header: header}
	var err error
	event.Data, err = json.Marshal(body)
	w.must(err)
	w.must(event.Decode())
	if event.Flaw != "" {
		w.t.Fatalf("event %d %s", event.Seq, event.Flaw)
	}
	w.log = append(w.log, event)
	w.trace("event %d %s %s", event.Seq, event.Kind, event.Data)
	if len(w.log) > maxEvents {
		w.fail("the log grows for ever, by %s", event.Kind)
	}
	w.router.Apply(event)
	w.nearAppend()
	w.decide()
	return event.Seq, nil
}

func (w *world) nearAppend() {
	if w.stepping && w.crashChance > 0 && w.random.Float64() < w.crashChance {
		w.crash()
	}
}

func (w *world) decide() {
	decision, cause := w.router.Next(w.now)
	if decision != nil {
		plan, ok := decision.(*events.Plan)
		if ok {
			fmt.Fprintln(&w.said, plan.Reason, plan.Notes)
		} else if trees, ok := decision.(*events.Trees); ok && len(trees.Notes) > 0 {
			fmt.Fprintln(&w.said, trees.Notes)
		}
		w.Append(w.now, cause, decision)
	}
}

// configure records a change to the configuration.
func (w *world) configure(change func(*events.Config)) {
	config := w.router.State().Config
	change(&config)
	w.Append(w.now, 0, &config)
}

func (w *world) Next(wait time.Duration) (events.Event, bool, error) {
	if w.unread == len(w.log) {
		w.now = w.now.Add(wait)
		return events.Event{}, false, nil
	}
	w.unread++
	return w.log[w.unread-1], true, nil
}

// run lets the manager work for a while.
func (w *world) run(d time.Duration) {
	const maxSteps = 100_000
	for id, steps := w.now.Add(d), 0; w.now.Before(id); steps++ {
		w.step(1)
		if steps > maxSteps {
			w.fail("the manager is busy for ever")
		}
	}
}

// rest is run for a long while in which little happens. Timers may fire late, and here the idle loop's do.
func (w *world) rest(d time.Duration) {
	w.wire.oversleeps = true
	w.run(d)
	w.wire.oversleeps = false
}

// A crash unwinds the manager from wherever it is, as the end of its process does.
type crash struct{}

func (w *world) step(steps int) {
	defer func() {
		failure := recover()
		if failure == (crash{}) {
			w.restart()
		} else if failure != nil {
			panic(failure)
		}
	}()
	w.stepping = true
	defer func() { w.stepping = false }()
	for range steps {
		w.decide()
		w.must(w.bridge.Step())
	}
}

// crash ends the manager now.
func (w *world) crash() {
	if w.stepping {
		panic(crash{})
	}
	w.restart()
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
