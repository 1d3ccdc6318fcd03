package simulation

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var (
	seeds     = flag.Uint64("seeds", 30, "how many seeds TestSeeds runs")
	firstSeed = flag.Uint64("first-seed", 0, "and from which")
)

// TestSeeds throws failures at the manager, also in the middle of its work, and then lets it come to rest.
// Each subtest is named for its seed.
func TestSeeds(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runSeed(t, seed) })
	}
}

func runSeed(t *testing.T, seed uint64) {
	t.Parallel()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d; again: go test ./e2e/simulation -run TestSeeds -first-seed %[1]d -seeds 1 -trace", seed)
		}
	})
	random := rand.New(rand.NewPCG(seed, 1))
	w := newWorld(t, shapes.Shuffle(someShape(random), seed), someEngine(random), seed)
	for _, setup := range setups {
		setup(w, random)
	}
	w.wire.sa = &saWatch{w: w, random: random}
	if random.IntN(2) == 0 {
		powerCycle(w)
	}
	for range 4 {
		throwFailures(w, random)
		requireRecovery(w, random)
	}
	w.wire.loseTraps = false
	for _, restore := range restorations {
		restore(w, random)
	}
	w.rest(30 * time.Second)
	requireComplete(w)
	trials[seed%uint64(len(trials))](w, random)
	requireRecovery(w, random)
}

// someHardware chooses what holds for all of a seed.
func someHardware(w *world, random *rand.Rand) {
	w.devices.SetConditions(func(c *sim.Conditions) {
		c.Wild, c.StrictOrder, c.Unmatched = random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(4) == 0
		c.Training = pick(random, []time.Duration{0, 0, 300 * time.Millisecond, 4 * time.Second})
		c.SMATime, c.VL15Buffer = pick(random, []time.Duration{0, 0, 200 * time.Microsecond}), pick(random, []int{0, 3})
	})
}

func throwFailures(w *world, random *rand.Rand) {
	w.wire.loseTraps, w.crashChance = random.IntN(4) == 0, pick(random, []float64{0, 0, 0.05})
	w.devices.SetConditions(func(c *sim.Conditions) {
		c.Loss, c.Lateness = pick(random, []float64{0, 0, 0.02, 0.2}), pick(random, []float64{0, 0, 0.01, 0.1})
		c.Repeats = pick(random, []float64{0, 0, 0.05})
		w.trace("conditions: %+v", *c)
	})
	for range 1 + random.IntN(4) {
		w.wire.triggers[w.wire.sent+1+random.IntN(150)] = someFailure(w, random)
		someFailure(w, random)()
		if random.IntN(3) == 0 {
			pick(random, requests)(w, random)
		}
		someMembership(w, random)
		w.step(random.IntN(8))
	}
	w.run(time.Duration(random.IntN(12)) * time.Second)
}

// requireRecovery mends the devices, though not the cuts, and lets the manager come to rest.
func requireRecovery(w *world, random *rand.Rand) {
	w.trace("all devices are mended")
	clear(w.wire.triggers)
	w.devices.SetConditions(func(c *sim.Conditions) { c.Loss, c.Lateness, c.Repeats = 0, 0, 0 })
	w.crashChance, w.wire.sa.quiet = 0, true
	for _, node := range w.cabling.Nodes {
		setNodeFault(w, node, sim.Healthy)
		w.devices.Node(node.GUID).SetDelay(0)
	}
	w.rest(2 * time.Minute) // long enough for a port that was shut out to be tried again
	requireSound(w)
	requireComplete(w)
	if strings.Contains(w.said.String(), "share a GUID") {
		w.fail("a node was taken for a duplicate")
	}
	requireServed(w, random)
	w.wire.sa.quiet = false
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func someEngine(random *rand.Rand) events.Engine {
	return pick(random, []events.Engine{events.Auto, events.UpDown, events.LASH})
}

func someShape(random *rand.Rand) *fabric.Topology {
	return pick(random, []func() *fabric.Topology{
		func() *fabric.Topology { return shapes.Tree2(4, 2, 2, 1+random.IntN(2)) },
		func() *fabric.Topology { return shapes.Tree3(2, 2) },
		func() *fabric.Topology { return shapes.Random(8, 3, 1, random.Uint64()) },
		func() *fabric.Topology { return shapes.Torus([]int{3, 3}, 1) },
		func() *fabric.Topology { return shapes.Torus([]int{5, 2}, 1) },
		shapes.Crosslink, shapes.Service,
	})()
}

func someFailure(w *world, random *rand.Rand) func() {
	node, all := pick(random, w.cabling.Sorted()), w.cables()
	itsCables, err := w.cabling.Cables(node.GUID.String())
	w.must(err)
	one := []fabric.Cable{pick(random, all)}
	fault := pick(random, []sim.Fault{sim.Unresponsive, sim.Unresponsive, sim.RejectsSets, sim.IgnoresSets})
	delay := time.Duration(random.IntN(1200)) * time.Millisecond
	failures := map[string]func(){
		"cut " + w.cabling.CableName(one[0]):             func() { w.devices.SetCut(one, true) },
		"cut " + node.Name():                             func() { w.devices.SetCut(itsCables, true) },
		"restore " + node.Name():                         func() { w.devices.SetCut(itsCables, false) },
		"restore all":                                    func() { w.devices.SetCut(all, false) },
		"reboot " + node.Name():                          w.devices.Node(node.GUID).Reboot,
		fmt.Sprint("fault ", fault, " of ", node.Name()): func() { setNodeFault(w, node, fault) },
		fmt.Sprint("slow ", node.Name(), " ", delay):     func() { setNodeDelay(w, node, delay) },
		"crash": w.crash,
	}
	name := pick(random, slices.Sorted(maps.Keys(failures)))
	return func() {
		w.trace("failure: %s", name)
		failures[name]()
	}
}

// setNodeFault spares the manager's own node, without whose answers it stops.
func setNodeFault(w *world, node *fabric.Node, fault sim.Fault) {
	if node.GUID != w.cabling.Origin.Node {
		w.devices.Node(node.GUID).SetFault(fault)
	}
}

func setNodeDelay(w *world, node *fabric.Node, delay time.Duration) {
	if node.GUID != w.cabling.Origin.Node {
		w.devices.Node(node.GUID).SetDelay(delay)
	}
}
