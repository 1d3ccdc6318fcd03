// Package simulation drives the real bridge, fold and router over the built-in fabric, in one goroutine and
// on a clock of its own, so that a story or a seed always runs the same way.
package simulation

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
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
	maxSteps  = 100_000
	maxStarts = 50
)

// The worlds are small and make much garbage, so by default the collector would never stop.
func init() { debug.SetGCPercent(800) }

type failer interface {
	Fatalf(format string, args ...any)
}

// A world is the managers' log and clock, with the devices and the router behind them.
type world struct {
	*manager          // the one at the cabling's origin
	second   *second  // or nil
	running  *manager // whose step is under way, or nil

	t        failer
	seamless bool // no pair may be cut off

	cabling *fabric.Topology
	wired   []fabric.Cable  // all of the cabling's
	hosts   []events.PortID // likewise
	devices *sim.Fabric
	router  *router.Router
	replica *projector.State // for requireUncachedPlan alone
	random  *rand.Rand
	plane   *dataPlane
	waits   waits

	now      time.Time
	log      []events.Event
	logError error // that the log reports
	said     strings.Builder
	ups      int
	onUp     func() // or nil
	features map[string]bool
	tally    tally

	counting time.Duration // between readings of the error counters, from the next restart
	keys     hwbridge.Keys // likewise

	crashChance float64 // just before an event is stored, and just after
	thorough    bool    // it makes the checks that cost as much as the work that they check
	resting     bool
	hostsAsk    bool     // the SA, if a wire has an saWatch
	foreignMFTs bool     // someone else has written MFT entries
	tenants     *tenants // or nil
	unplugged   []piece
}

func newWorld(t failer, cabling *fabric.Topology, engine events.Engine, seed uint64) *world {
	w := &world{t: t, cabling: cabling, now: epoch, thorough: true, features: map[string]bool{}}
	w.keys = hwbridge.Keys{SMKey: 1, SAKey: siteSAKey}
	w.listCabling()
	var err error
	w.devices, err = sim.New(cabling)
	w.must(err)
	w.manager, w.plane = newManager(w, cabling.Origin, w.devices.SMPort), newDataPlane(w.devices, cabling)
	w.random, w.waits.plane = rand.New(rand.NewPCG(seed, 0)), w.plane
	w.devices.SetClock(&w.now)
	w.devices.SetConditions(func(c *sim.Conditions) {
		c.Random, c.AfterSet = w.random, func() { w.require(writeInvariants) }
	})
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

func (w *world) listCabling() {
	for _, node := range w.cabling.Sorted() {
		for i := range node.Ports {
			port := &node.Ports[i]
			if port.Cabled() && fabric.CableAt(port)[0] == port.PortID {
				w.wired = append(w.wired, fabric.CableAt(port))
			}
			if port.Cabled() && !node.IsSwitch() {
				w.hosts = append(w.hosts, port.PortID)
			}
		}
	}
}

// cables returns all of them, cut or not.
func (w *world) cables() []fabric.Cable { return slices.Clone(w.wired) }

// cabledHosts returns the ports of all hosts, in reach or not.
func (w *world) cabledHosts() []events.PortID { return slices.Clone(w.hosts) }

// hostPorts returns those that the log has.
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
func (w *world) restart() { w.manager.crash(0) }

func (w *world) restartRouter() { w.router, w.replica = router.New(w.replayed()), nil }

func (w *world) up(*projector.State) {
	w.ups++
	if w.onUp != nil {
		w.onUp()
	}
}

// Append stores an event as its JSON, and lets the router answer it.
func (w *world) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	return appendAs(w, "", at, cause, body)
}

func appendAs(w *world, author events.Author, at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	w.nearAppend()
	header := events.Header{Schema: events.Schema, Kind: body.Kind(), Author: author, Time: at, Cause: cause}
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
	if w.second != nil {
		w.second.ran = false
	}
	if len(w.log) > maxEvents {
		w.fail("the log grows for ever, by %s", event.Kind)
	}
	w.router.Apply(event)
	w.nearAppend()
	w.decide()
	return event.Seq, nil
}

// nearAppend may crash the manager, but not for ever: a restart takes no time here, and forgets which ports have
// failed, so work that takes many events might never end.
func (w *world) nearAppend() {
	if w.running != nil && w.crashChance > 0 && w.tally.starts < maxStarts && w.random.Float64() < w.crashChance {
		w.crashFor(0)
	}
}

func (w *world) decide() {
	decision, cause := w.router.Next(w.now)
	if decision != nil {
		plan, ok := decision.(*events.Plan)
		if ok {
			w.tally.plans++
			if w.thorough {
				requireUncachedPlan(w, plan)
			}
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

// run lets the managers work for a while.
func (w *world) run(d time.Duration) {
	for end, steps := w.now.Add(d), 0; w.now.Before(end); steps++ {
		w.step(1)
		if steps > maxSteps {
			w.fail("the manager is busy for ever")
		}
	}
}

// rest is run for a while in which little happens. Timers may fire late, and here the idle loop's do.
func (w *world) rest(d time.Duration) {
	w.resting = true
	w.run(d)
	w.resting = false
}

// settle rests until a whole sweep interval has brought no event, Set or start, and an invariant holds.
// It must hold by the limit.
func (w *world) settle(limit time.Duration, invariant func(*world)) {
	activity := func() int { return len(w.log) + w.devices.Writes().Sets + w.tally.starts }
	end, quietSince := w.now.Add(limit), w.now
	for w.now.Before(end) {
		before := activity()
		w.rest(longWait)
		if activity() != before {
			quietSince = w.now
		} else if w.now.Sub(quietSince) > sweep {
			if w.holds(invariant) {
				return
			}
			quietSince = w.now
		}
	}
	invariant(w)
}

// holds tries an invariant, and does not end the test.
func (w *world) holds(invariant func(*world)) bool {
	test := w.t
	defer func() { w.t = test }()
	return attempt(func(t failer) { w.t = t; invariant(w) }) == ""
}

// step has the first manager take so many, unless it crashes.
func (w *world) step(steps int) {
	if w.second != nil {
		w.second.ran = false
	}
	for crashed := false; steps > 0 && !crashed; steps-- {
		crashed = w.manager.step()
	}
}

// crashFor ends the manager whose step is under way, or else the first. One that is alone starts again at once.
func (w *world) crashFor(downtime time.Duration) {
	if w.running != nil {
		panic(crash{downtime})
	}
	w.manager.crash(downtime)
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
