package roce

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

var seeds = flag.Uint64("seeds", 25, "how many fabrics to draw for each property")

func anyShape(chance *rand.Rand) rocetest.Shape {
	shape := rocetest.Shape{Pods: 1, Leaves: 2 + chance.IntN(4), Spines: 2 + chance.IntN(5), Hosts: 2 + chance.IntN(6)}
	if chance.IntN(4) > 0 {
		shape.Pods, shape.Leaves, shape.Cores = 2+chance.IntN(3), 1+chance.IntN(3), 1+chance.IntN(4)
		shape.Mesh = chance.IntN(4) == 0
	}
	shape.Parallel = chance.IntN(4) / 3
	return shape
}

// anyJob returns the pairs of a ring or an all-to-all, in one of the orders in which programs connect.
func anyJob(w *world, chance *rand.Rand) (pairs []events.Pair) {
	hosts := chance.Perm(w.Size())[:2+chance.IntN(w.Size()-1)]
	ring := chance.IntN(2) == 0
	if !ring {
		hosts = hosts[:min(len(hosts), 20)]
	}
	if chance.IntN(2) == 0 {
		slices.Sort(hosts)
	}
	for i, from := range hosts {
		if ring {
			next := w.pair(from, hosts[(i+1)%len(hosts)])
			pairs = append(pairs, slices.Repeat([]events.Pair{next}, 1+len(hosts)%4)...)
			continue
		}
		for _, to := range hosts {
			if to != from {
				pairs = append(pairs, w.pair(from, to))
			}
		}
	}
	if chance.IntN(2) == 0 {
		chance.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	}
	return pairs
}

// A judge counts connections where the switches send them.
type judge struct {
	*rocetest.Load
	fabric *rocetest.Fabric
}

func newJudge(w *world) judge { return judge{rocetest.NewLoad(w.Fabric), w.Fabric} }

func (j judge) add(c ethernet.Connection, by int) { j.Add(c.Pair, j.fabric.Path(c.Pair, c.Port), by) }

// anyWorld has lost a cable, every third time.
func anyWorld(t *testing.T, chance *rand.Rand) *world {
	w := newWorld(t, anyShape(chance))
	if ports := w.Switches[chance.IntN(len(w.Switches))].Ports; chance.IntN(3) == 0 {
		w.feed(w.Cut(ports[chance.IntN(len(ports))], true))
	}
	return w
}

// openTwoJobs has them arrive one after the other, or at the same time.
func openTwoJobs(w *world, chance *rand.Rand) (opened []ethernet.Connection) {
	a, b, together := anyJob(w, chance), anyJob(w, chance), chance.IntN(2) == 0
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && together && chance.IntN(2) == 0 {
			opened, b = append(opened, w.open("b", b[0])), b[1:]
		} else {
			opened, a = append(opened, w.open("a", a[0])), a[1:]
		}
	}
	return opened
}

// Connections cannot move, so how even they stay depends on the order in which they leave. With -v, this tells.
func TestConnectionsArriveWithinOneOfTheLeastPossible(t *testing.T) {
	worst := map[string][]int{} // by order: how many fabrics had each excess
	var cut bool
	note := func(order string, excess int) {
		if cut {
			order = "with a cable down, " + order
		}
		worst[order] = append(worst[order], make([]int, max(0, excess+1-len(worst[order])))...)
		worst[order][excess]++
	}
	var missed uint64 // a planner that does not know what comes next can be forced to, though seldom
	for seed := range *seeds {
		chance := rand.New(rand.NewPCG(seed, 0))
		w := anyWorld(t, chance)
		cut = len(w.log.Ethernet.Status().Down) > 0
		opened, j, excess := openTwoJobs(w, chance), newJudge(w), 0
		for _, c := range opened {
			j.add(c, +1)
			excess = max(excess, j.Excess())
		}
		note("arriving, or leaving last in first out", excess)
		if excess > 1 {
			missed++
		}
		if excess > 2 || excess > 1 && !cut || missed > *seeds/100 || w.busiest() != j.Busiest() {
			t.Errorf("seed %d, %+v: %d above the least", seed, w.Shape, excess)
		}
		leave := func(order string, compare func(a, b ethernet.Connection) int) {
			slices.SortStableFunc(opened, compare)
			excess := 0
			for _, c := range opened {
				j.add(c, -1)
				excess = max(excess, j.Excess())
			}
			for _, c := range opened {
				j.add(c, +1)
			}
			note(order, excess)
		}
		byJob := func(a, b ethernet.Connection) int { return cmp.Compare(a.Job, b.Job) }
		leave("job by job, first in first out", byJob)
		leave("job by job, host by host", func(a, b ethernet.Connection) int {
			return cmp.Or(byJob(a, b), a.From.Compare(b.From))
		})
		chance.Shuffle(len(opened), func(a, b int) { opened[a], opened[b] = opened[b], opened[a] })
		leave("by chance", func(_, _ ethernet.Connection) int { return 0 })
		for _, c := range opened {
			if c.Job == "a" {
				j.add(c, -1)
			}
		}
		note("once the first job has gone", j.Excess())
		if j.Excess() > 1 && !cut {
			t.Errorf("seed %d, %+v: the second job alone is %d above the least", seed, w.Shape, j.Excess())
		}
	}
	for _, order := range slices.Sorted(maps.Keys(worst)) {
		t.Logf("%s: fabrics with 0, 1, 2… above the least: %v", order, worst[order])
	}
}

func TestAnAllToAllArrivesWithinOneOnAWideFabric(t *testing.T) {
	w := newWorld(t, rocetest.Shape{Pods: 4, Leaves: 4, Hosts: 3, Spines: 4, Cores: 3})
	j := newJudge(w)
	for step := 1; step < w.Size(); step++ {
		for from := range w.Size() {
			j.add(w.open("all", w.pair(from, from+step)), +1)
			if excess := j.Excess(); excess > 1 {
				t.Fatalf("%d above the least at connection %d", excess, w.lastID)
			}
		}
	}
}

// They connect in turn, so that going round the uplinks would give each just one.
func TestTheLastHostOfAJobHasAllTheUplinks(t *testing.T) {
	w := newWorld(t, rocetest.Shape{Pods: 1, Leaves: 5, Hosts: 4, Spines: 4})
	last := newJudge(w)
	for to := w.Hosts; to < w.Size(); to++ {
		for from := range w.Hosts {
			c := w.open("job", w.pair(from, to))
			if from == 0 {
				last.add(c, +1)
			}
		}
	}
	expect(t, "above the least", last.Excess(), "0")
}
