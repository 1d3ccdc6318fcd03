// Package simulation drives the real bridge, fold and router over the built-in fabric, in one goroutine and
// on a clock of its own, so that a story or a seed always runs the same way.
package simulation

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router"
)

const (
	sweep      = 10 * time.Second
	mostEvents = 50_000
)

type failer interface {
	Fatalf(format string, args ...any)
}

// A world is the bridge's transport, log and clock, with the devices and the router behind them.
type world struct {
	t       failer
	cabling *fabric.Topology
	devices *sim.Fabric
	bridge  *hwbridge.Bridge
	router  *router.Router

	now    time.Time
	log    []events.Event
	unread int // the bridge's place in log
	said   strings.Builder
	ups    int

	counting time.Duration // between readings of the error counters, from the next restart
	priority uint8         // likewise
	keys     hwbridge.Keys
	trouble  error // of the log

	random    *rand.Rand
	loss      float64 // of packets, each way
	lateness  float64 // likewise
	late      []delayed
	fragile   float64 // the chance of a crash just before an event is stored, and just after
	stepping  bool
	deaf      bool           // every trap is lost
	sent      int            // requests
	ambushes  map[int]func() // what happens when that many requests have been sent
	injected  []mad.Packet
	answer    mad.MAD // the manager's latest, to a management packet
	repressed int
	planted   bool // someone else has written multicast entries
}

func newWorld(t failer, cabling *fabric.Topology, engine events.Engine, seed uint64) *world {
	w := &world{t: t, cabling: cabling, now: time.Unix(1e9, 0), random: rand.New(rand.NewPCG(seed, 0)), ambushes: map[int]func(){}}
	w.keys = hwbridge.Keys{SMKey: 1, SAKey: siteSAKey}
	var err error
	w.devices, err = sim.New(cabling)
	w.must(err)
	w.restart()
	w.Append(w.now, 0, &events.Config{Source: events.FromSim, Engine: engine})
	return w
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatalf("%v", err)
	}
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
	for came := true; came; {
		came, _ = w.devices.Receive(new(mad.Packet), 0)
	}
	w.router, w.unread = router.New(w.replayed()), len(w.log)
	w.bridge = hwbridge.New(hwbridge.Options{
		Transport: w, Log: w, Now: func() time.Time { return w.now }, State: w.replayed(),
		Logger: slog.New(slog.NewTextHandler(&w.said, nil)), Window: 4, SweepInterval: sweep, CounterInterval: w.counting,
		Observe: w.router.State().Config.Observe, Priority: w.priority, Keys: w.keys, LogError: func() error { return w.trouble },
		OnUp: func(*projector.State) { w.ups++ },
	})
}

// Append stores an event as its JSON, and lets the router answer it.
func (w *world) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	w.nearAppend()
	event := events.Event{Seq: events.Seq(len(w.log) + 1), Header: events.Header{Schema: events.Schema, Kind: body.Kind(), Time: at, Cause: cause}}
	var err error
	event.Data, err = json.Marshal(body)
	w.must(err)
	w.must(event.Decode())
	if event.Flaw != "" {
		w.t.Fatalf("event %d %s", event.Seq, event.Flaw)
	}
	w.log = append(w.log, event)
	if len(w.log) > mostEvents {
		w.t.Fatalf("the log grows for ever, by %s:\n%s", event.Kind, tail(w.said.String()))
	}
	w.router.Apply(event)
	w.nearAppend()
	w.decide()
	return event.Seq, nil
}

func (w *world) nearAppend() {
	if w.stepping && w.fragile > 0 && w.random.Float64() < w.fragile {
		w.crash()
	}
}

func (w *world) decide() {
	if decision, cause := w.router.Next(w.now); decision != nil {
		if plan, ok := decision.(*events.Plan); ok {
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
	const mostSteps = 100_000
	for end, steps := w.now.Add(d), 0; w.now.Before(end); steps++ {
		w.step(1)
		if steps > mostSteps {
			w.t.Fatalf("the manager is busy for ever:\n%s", tail(w.said.String()))
		}
	}
}

// A crash unwinds the manager from wherever it is, as the end of its process does.
type crash struct{}

func (w *world) step(steps int) {
	defer func() {
		if failure := recover(); failure == (crash{}) {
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
