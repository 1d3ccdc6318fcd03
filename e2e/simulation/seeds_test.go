package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// isLarge says whether a seed has 200 hosts or more.
func isLarge(seed uint64) bool { return seed%10 == 9 }

// runSeed changes a fabric and throws failures at its managers, also in the middle of their work. After each round
// they must come to rest.
func runSeed(t failer, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	shape := someShape(random)
	if isLarge(seed) {
		shape = pick(random, largeShapes)
	}
	w := newWorld(t, shapes.Shuffle(shape.build(random), seed), someEngine(random), seed)
	defer endSecondManager(w, random)
	w.has(shape.kind)
	w.thorough = *thorough || seed/10%5 == 0
	for _, setup := range setups {
		setup(w, random)
	}
	last := pick(random, []action{throwFailures, makeChanges, makeChanges, someTrial})
	for _, round := range []action{throwFailures, last} {
		round(w, random)
		requireRecovery(w, random)
	}
	if w.thorough {
		w.has("plans and states compared with a restart's")
		requireReplayable(w)
	}
	return w
}

// someTrial makes the fabric whole first.
func someTrial(w *world, random *rand.Rand) {
	for _, restore := range restorations {
		restore(w, random)
	}
	w.settle(recoveryLimit, requireRested)
	w.has("a trial")
	pick(random, trials)(w, random)
}

// someHardware chooses what holds for all of a seed.
func someHardware(w *world, random *rand.Rand) {
	w.devices.SetConditions(func(c *sim.Conditions) {
		c.Wild, c.StrictOrder, c.Unmatched = random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(4) == 0
		c.Training = pick(random, []time.Duration{0, 0, 300 * time.Millisecond, 4 * time.Second})
		c.SMATime, c.VL15Buffer = pick(random, []time.Duration{0, 0, 200 * time.Microsecond}), pick(random, []int{0, 3})
	})
	if random.IntN(2) == 0 {
		powerCycle(w)
	}
}

// somePartitions configures up to three, besides the default one in which all hosts reach each other.
func somePartitions(w *world, random *rand.Rand) {
	partitions := projector.OpenPartitions()
	for key := range events.PKey(random.IntN(4)) {
		w.has("partitions")
		partition := events.Partition{Name: fmt.Sprint("p", key+1), Key: key + 1}
		for _, id := range someOf(random, w.cabledHosts()) {
			member := events.Member{Port: w.cabling.Port(id).GUID, Full: random.IntN(2) == 0}
			partition.Members = append(partition.Members, member)
		}
		partitions = append(partitions, partition)
	}
	w.configure(func(config *events.Config) { config.Partitions = partitions })
}

// sometimes does an action in one seed of so many.
func sometimes(seeds int, do action) action {
	return func(w *world, random *rand.Rand) {
		if random.IntN(seeds) == 0 {
			do(w, random)
		}
	}
}

// makeChanges comes one at a time to a fabric at rest, so that the router can build on its last plan.
func makeChanges(w *world, random *rand.Rand) {
	w.rest(time.Second)
	for range 2 + random.IntN(3) {
		someChange(w, random)()
		sometimes(4, pick(random, requests))(w, random)
		w.rest(pick(random, []time.Duration{time.Second, 5 * time.Second}))
	}
}

func throwFailures(w *world, random *rand.Rand) {
	loseTraps := random.IntN(4) == 0
	for _, m := range w.managers() {
		m.wire.loseTraps = loseTraps
	}
	w.crashChance = pick(random, []float64{0, 0, 0.05})
	w.devices.SetConditions(func(c *sim.Conditions) {
		c.Loss, c.Lateness = pick(random, []float64{0, 0, 0.02, 0.2}), pick(random, []float64{0, 0, 0.01, 0.1})
		c.Repeats = pick(random, []float64{0, 0, 0.05})
		w.trace("conditions: %+v", *c)
	})
	for range 1 + random.IntN(4) {
		wire := w.leader().wire
		wire.triggers[wire.sent+1+random.IntN(max(150, 2*len(w.cabling.Nodes)))] = someFailure(w, random)
		someFailure(w, random)()
		sometimes(3, pick(random, requests))(w, random)
		someMembership(w, random)
		w.step(random.IntN(8))
	}
	w.run(time.Duration(random.IntN(500)) * time.Millisecond)
	w.rest(time.Duration(random.IntN(12)) * time.Second)
}

// recoveryLimit is long enough for a port that was shut out to be tried again.
const recoveryLimit = 2 * time.Minute

// requireRecovery mends the devices, though not the cuts, and lets the managers come to rest.
func requireRecovery(w *world, random *rand.Rand) {
	w.trace("all devices are mended")
	for _, m := range w.managers() {
		clear(m.wire.triggers)
		m.wire.hearsStandby = w.second != nil
	}
	w.devices.SetConditions(func(c *sim.Conditions) { c.Loss, c.Lateness, c.Repeats = 0, 0, 0 })
	w.crashChance, w.hostsAsk = 0, false
	for guid := range w.cabling.Nodes {
		w.devices.Node(guid).SetFault(sim.Healthy)
		w.devices.Node(guid).SetDelay(0)
	}
	w.settle(recoveryLimit, requireRested)
	if strings.Contains(w.said.String(), "share a GUID") {
		w.fail("a node was taken for a duplicate")
	}
	requireServed(w, random)
	w.hostsAsk = true
	state := w.router.State()
	if w.features["torus"] && state.Routing.Engine == events.LASH {
		w.has("torus under LASH")
	}
	if len(state.Multicast.Trees) > 0 {
		w.has("multicast")
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// someOf keeps about half of a list.
func someOf[T any](random *rand.Rand, all []T) []T {
	return slices.DeleteFunc(all, func(T) bool { return random.IntN(2) == 0 })
}

func someEngine(random *rand.Rand) events.Engine {
	return pick(random, []events.Engine{events.Auto, events.UpDown, events.LASH})
}

// someNode is a switch as often as a host.
func someNode(w *world, random *rand.Rand) *fabric.Node {
	if random.IntN(2) == 0 {
		return w.cabling.Nodes[pick(random, w.plane.switches).guid]
	}
	return w.cabling.Nodes[pick(random, w.cabledHosts()).Node]
}

func someFailure(w *world, random *rand.Rand) func() {
	node := someNode(w, random)
	fault := pick(random, []sim.Fault{sim.Unresponsive, sim.Unresponsive, sim.RejectsSets, sim.IgnoresSets})
	delay := time.Duration(random.IntN(1200)) * time.Millisecond
	downtime := pick(random, []time.Duration{0, time.Second, sweep})
	switch random.IntN(8) {
	case 0:
		return w.failure("reboot "+node.Name(), w.devices.Node(node.GUID).Reboot)
	case 1:
		return w.failure(fmt.Sprint("fault ", fault, " of ", node.Name()), func() { setNodeFault(w, node, fault) })
	case 2:
		return w.failure(fmt.Sprint("slow ", node.Name(), " ", delay), func() { setNodeDelay(w, node, delay) })
	case 3:
		return w.failure("crash", func() { w.crashFor(downtime) })
	case 4:
		return w.failure("restore all", func() { restoreAll(w, random) })
	}
	return someChange(w, random)
}

// failure returns a function that traces and counts as well.
func (w *world) failure(name string, do func()) func() {
	return func() {
		w.trace("failure: %s", name)
		w.tally.failures++
		do()
	}
}

// hasManager says whether a node is a manager's own, without whose answers that stops.
func hasManager(w *world, node *fabric.Node) bool {
	return slices.ContainsFunc(w.managers(), func(m *manager) bool { return m.at.Node == node.GUID })
}

func setNodeFault(w *world, node *fabric.Node, fault sim.Fault) {
	if !hasManager(w, node) {
		w.devices.Node(node.GUID).SetFault(fault)
	}
}

func setNodeDelay(w *world, node *fabric.Node, delay time.Duration) {
	if !hasManager(w, node) {
		w.devices.Node(node.GUID).SetDelay(delay)
	}
}
