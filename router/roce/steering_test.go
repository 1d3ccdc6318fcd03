package roce

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

func twoTiers(leaves, hosts, spines int) rocetest.Shape {
	return rocetest.Shape{Pods: 1, Leaves: leaves, Hosts: hosts, Spines: spines}
}

var threeTiers = rocetest.Shape{Pods: 3, Leaves: 2, Hosts: 4, Spines: 4, Cores: 2}

// imported replaces the bridges by a table, which measures the pairs of some shifts.
func (w *world) imported(ports int, shifts ...int) {
	var pairs []events.Pair
	for _, leaves := range shifts {
		for from := range w.Size() {
			pairs = append(pairs, w.pair(from, from+leaves*w.Hosts))
		}
	}
	table := w.table(pairs, ports)
	for _, sw := range w.Switches {
		table.Gone = append(table.Gone, sw.Name)
	}
	w.feed(table)
}

func TestJobsAreBalancedTogetherAndRepairedWithFewMoves(t *testing.T) {
	w := newWorld(t, twoTiers(4, 4, 8))
	w.Resilient = true
	check := func(stage string, busiest, moved int) {
		t.Helper()
		got := w.steer()
		planned := len(got.Unplanned) == 0 && got.Converged
		if got.Busiest != busiest || w.busiest() != busiest || got.Moved != moved || !planned {
			t.Errorf("%s: %+v, want %d on the busiest link and %d moved", stage, got, busiest, moved)
		}
	}
	w.shift("a", 1)
	check("one job", 1, 0)
	w.shift("b", 1)
	check("two jobs", 1, 0)
	uplink := w.Switches[0].Ports[5]
	w.feed(w.Cut(uplink, true))
	check("an uplink down", 2, 0) // the switches have moved the flow that left by it, and the one that came in
	w.feed(w.Cut(uplink, false))
	check("the uplink back", 1, 0)
	w.feed(&events.Job{Name: "a"})
	check("one job ended", 1, 0)
	expect(t, "with no change", w.steering().Choices, "[]")
}

func TestRegisteredFlowsGetTheirShareOnAnyTwoTiers(t *testing.T) {
	for seed := range *seeds {
		chance := rand.New(rand.NewPCG(seed, 1))
		shape := twoTiers(2+chance.IntN(6), 1+chance.IntN(12), 1+chance.IntN(8))
		shape.Parallel, shape.Polarised = chance.IntN(2), chance.IntN(2) == 0
		shape.Polarised = shape.Polarised && shape.Parallel == 0
		w := newWorld(t, shape)
		for _, job := range []events.Name{"a", "b"} {
			w.feed(&events.Job{Name: job, Flows: anyJob(w, chance)})
			w.steer()
			if excess := w.excess(); excess != 0 {
				t.Fatalf("seed %d, %+v: %d above the least", seed, shape, excess)
			}
		}
	}
}

func TestRegisteredFlowsAreWithinOneOfTheirShareOnThreeTiers(t *testing.T) {
	for seed := range *seeds {
		chance := rand.New(rand.NewPCG(seed, 2))
		w := anyWorld(t, chance)
		w.feed(&events.Job{Name: "a", Flows: anyJob(w, chance)})
		w.feed(&events.Job{Name: "b", Flows: anyJob(w, chance)})
		for _, change := range []events.Body{&events.Ethernet{}, &events.Job{Name: "a"}} {
			w.feed(change)
			w.steer()
			if excess := w.excess(); excess > 1 {
				t.Errorf("seed %d, %+v: %d above the least", seed, w.Shape, excess)
			}
			if again := w.steering(); again.Moved > 0 {
				t.Errorf("seed %d, %+v: with no change, %d moved", seed, w.Shape, again.Moved)
			}
		}
	}
}

func (w *world) excess() int {
	w.busiest()
	j := newJudge(w)
	for flow := range w.log.Ethernet.Flows() {
		j.add(ethernet.Connection{Pair: flow.Pair, Port: flow.Port}, +1)
	}
	return j.Excess()
}

func TestATableServesForThreeTiers(t *testing.T) {
	w := newWorld(t, threeTiers)
	w.imported(128, 2, 3)
	w.shift("a", 2)
	expect(t, "unplanned", w.steer().Unplanned, "map[]")
	expect(t, "busiest link", w.busiest(), "1")
	for from := range w.Size() {
		w.open("b", w.pair(from, from+3*w.Hosts))
	}
	if busiest := w.busiest(); busiest > 3 {
		t.Errorf("with connections, %d on the busiest link", busiest)
	}
	wiring := w.log.Ethernet.Wiring()
	for flow := range w.log.Ethernet.Flows() {
		if way := wiring.Trace(flow); len(way.Hops) != 5 || way.Broke+way.Unknown != "" {
			t.Errorf("%+v", way)
		}
	}
}

func TestParallelCablesThatWereNotMeasuredAreOneBundle(t *testing.T) {
	shape := twoTiers(3, 8, 4)
	shape.Parallel = 1
	w := newWorld(t, shape)
	for _, spine := range w.Switches[3:] {
		w.absent[spine.Name] = true
	}
	w.shift("a", 1)
	got := w.steer()
	expect(t, "busiest link and unplanned", fmt.Sprint(got.Busiest, got.Unplanned), "1 map[]")
	expect(t, "a path", w.log.Ethernet.Jobs["a"].Flows[0].Path, "leaf0:swp000 spine0:*")
}

func TestNothingIsPlannedOnAGuess(t *testing.T) {
	w := newWorld(t, twoTiers(2, 4, 4))
	check := func(why events.Unplanned, flows, moved int) {
		t.Helper()
		if got := w.steer(); got.Unplanned[why] != flows || got.Moved != moved {
			t.Errorf("%+v, want %d flows %s and %d moved", got, flows, why, moved)
		}
	}
	w.absent["leaf0"] = true
	w.shift("a", 1)
	check(events.NoAnswer, 4, 0)
	w.imported(64)
	check(events.NoSample, 8, 0)
	flows := w.log.Ethernet.List("", netip.Addr{})
	if len(flows) != 8 || flows[0].Port < events.FirstUDPPort || flows[0].Port == flows[1].Port {
		t.Errorf("ports by mix: %+v", flows)
	}
	w.imported(64, 1)
	w.steer()

	// Only the spine tells, and the leaf's table is older. So only the flow into that leaf can move.
	spine := w.Cut(w.Switches[0].Ports[1], true)
	other := func(sw events.EthernetSwitch) bool { return sw.Name != "spine1" }
	spine.Switches = slices.DeleteFunc(spine.Switches, other)
	w.feed(spine)
	check(events.StaleSample, 4, 1)
	for _, uplink := range w.Switches[0].Ports {
		w.Cut(uplink, true)
	}
	w.feed(w.Report())
	check(events.NoPath, 8, 0)
	w.feed(&events.Ethernet{Gone: []events.Name{"leaf0"}})
	check(events.NoLeaf, 8, 0)
}

func TestAnotherRouterSteersTheSame(t *testing.T) {
	w := newWorld(t, twoTiers(6, 8, 4))
	targets := rand.New(rand.NewPCG(1, 1)).Perm(48)
	w.register("a", 48, func(from int) int { return targets[from] })
	w.shift("b", 2)
	w.steer()
	w.feed(w.Cut(w.Switches[2].Ports[2], true))
	live := w.steering()
	w.restart()
	if again := w.steering(); live.Moved == 0 || !reflect.DeepEqual(live, again) {
		t.Errorf("live %+v\nfrom a snapshot %+v", live, again)
	}
}

func TestRequests(t *testing.T) {
	state := ethernet.NewState()
	state.Hosts["gpu1"] = ethernet.Host{Address: netip.MustParseAddr("10.0.0.1")}
	for name, n := range map[events.Name]byte{"two": 2, "three": 3} {
		rail := func(rail byte) netip.Addr { return netip.AddrFrom4([4]byte{10, 1, rail, n}) }
		state.Hosts[name] = ethernet.Host{Address: rail(0), Rails: []netip.Addr{rail(1), rail(2)}[:n-1]}
	}
	for _, c := range []struct {
		Request
		flows int
		says  string
	}{
		{Request{Job: "j", Ring: "GPU1,10.0.0.[2-4]"}, 4, ""},
		{Request{Job: "j", AllToAll: "10.0.0.[1-4]", Connections: 2, Flows: []HostPair{{"gpu1", "fd00::1"}}}, 26, ""},
		{Request{Job: "j", Ring: "two,three"}, 4, ""},
		{Request{Job: "j", AllToAll: "gpu1,two,three"}, 8, ""},
		{Request{Job: "j", Ring: "two,10.1.1.2"}, 0, "given twice"},
		{Request{Job: "j"}, 0, "no flows"},
		{Request{Job: "a b", Ring: "10.0.0.[1-2]"}, 0, "cannot be a name"},
		{Request{Job: "j", Ring: "gpu[1-2]"}, 0, `no Ethernet host is called "gpu2"`},
		{Request{Job: "j", Ring: "gpu1"}, 0, "one host"},
		{Request{Job: "j", Ring: "gpu1,10.0.0.1"}, 0, "given twice"},
		{Request{Job: "j", AllToAll: "10.0.[0-99].[0-99]"}, 0, "250000 flows"},
		{Request{Job: "j", Ring: "10.0.0.[1-2]", Connections: 1 << 62}, 0, "250000 flows"},
	} {
		job, err := c.Expand(state)
		missed := c.says != "" && !strings.Contains(fmt.Sprint(err), c.says)
		if c.says == "" && (err != nil || len(job.Flows) != c.flows) || missed {
			t.Errorf("%+v: %+v, %v", c.Request, job, err)
		}
	}
}

// BenchmarkScaling plans 10,000 and 100,000 registered flows among 4,096 hosts, with the switches' answers.
func BenchmarkScaling(b *testing.B) {
	var took [2][]float64
	for b.Loop() {
		for i, flows := range []int{10_000, 100_000} {
			w, targets := newWorld(b, twoTiers(128, 32, 32)), rand.New(rand.NewPCG(1, 1)).Perm(flows)
			w.register("job", flows, func(from int) int { return targets[from] })
			began := cpuTime()
			w.steering()
			took[i] = append(took[i], float64(cpuTime()-began)/float64(time.Millisecond))
		}
	}
	b.ReportMetric(slices.Min(took[0]), "ms/10k")
	b.ReportMetric(slices.Min(took[1]), "ms/100k")
	b.ReportMetric(slices.Min(took[1])/slices.Min(took[0]), "ratio")
}
