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
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A world is a leaf-spine fabric whose switches have bridges, and whose hash deals ports out in turn.
type world struct {
	*projector.State
	leaves, hosts, spines, parallel int
	down                            map[[2]int]bool // by leaf and uplink
}

func newWorld(leaves, hosts, spines, parallel int) *world {
	w := &world{projector.NewState(), leaves, hosts, spines, parallel, map[[2]int]bool{}}
	for spine := range spines {
		w.reportSpine(spine)
	}
	for leaf := range leaves {
		w.feed(&events.Ethernet{Switches: []events.EthernetSwitch{w.leaf(leaf)}})
	}
	return w
}

func (w *world) feed(body events.Body) { w.Apply(events.Event{Seq: w.Seq + 1, Body: body}) }

func name(kind string, n int) events.Name { return events.Name(fmt.Sprintf("%s%04d", kind, n)) }

func (w *world) address(host int) netip.Addr {
	leaf := host / w.hosts
	return netip.AddrFrom4([4]byte{10, byte(leaf >> 8), byte(leaf), byte(host % w.hosts)})
}

func (w *world) leaf(leaf int) events.EthernetSwitch {
	network := netip.PrefixFrom(w.address(leaf*w.hosts), 24)
	hosts := events.Link{Name: "hosts", Up: true, Networks: []netip.Prefix{network}}
	sw := events.EthernetSwitch{Name: name("leaf", leaf), Links: []events.Link{hosts}}
	for up := range w.spines * w.parallel {
		peer := events.LinkEnd{Switch: name("spine", up%w.spines), Link: name("down", leaf*w.parallel+up/w.spines)}
		sw.Links = append(sw.Links, events.Link{Name: name("up", up), Up: !w.down[[2]int{leaf, up}], Peer: peer})
	}
	return sw
}

func (w *world) reportSpine(spine int) {
	sw := events.EthernetSwitch{Name: name("spine", spine)}
	for n := range w.leaves * w.parallel {
		down := w.down[[2]int{n / w.parallel, n%w.parallel*w.spines + spine}]
		sw.Links = append(sw.Links, events.Link{Name: name("down", n), Up: !down})
	}
	w.feed(&events.Ethernet{Switches: []events.EthernetSwitch{sw}})
}

// reportLeaves samples every pair. The hash is resilient: a port keeps its uplink while that is up.
func (w *world) reportLeaves() {
	seen, uplinks := &events.Ethernet{}, w.spines*w.parallel
	for leaf := range w.leaves {
		seen.Switches = append(seen.Switches, w.leaf(leaf))
	}
	for flow := range w.Ethernet.Flows() {
		from, to := flow.From.As4(), flow.To.As4()
		leaf := int(from[1])<<8 | int(from[2])
		sample := events.Sample{Switch: seen.Switches[leaf].Name, Pair: flow.Pair}
		for up, link := range seen.Switches[leaf].Links[1:] {
			if port := events.FirstUDPPort + events.UDPPort((up+int(to[3]))%uplinks); link.Up {
				sample.Exits = append(sample.Exits, events.Exit{Link: link.Name, Ports: []events.UDPPort{port}})
			}
		}
		seen.Samples = append(seen.Samples, sample)
	}
	w.feed(seen)
}

func (w *world) register(job events.Name, flows int, target func(from int) int) {
	asked := &events.Job{Name: job}
	for i := range flows {
		from := i % (w.leaves * w.hosts)
		to := w.address(target(i) % (w.leaves * w.hosts))
		asked.Flows = append(asked.Flows, events.Pair{From: w.address(from), To: to})
	}
	w.feed(asked)
}

func (w *world) shift(job events.Name, leaves int) {
	w.register(job, w.leaves*w.hosts, func(from int) int { return from + leaves*w.hosts })
}

func (w *world) steer() ethernet.Status {
	w.feed(Steer(w.Ethernet, w.Seq))
	return w.Ethernet.Status()
}

func TestJobsAreBalancedTogetherAndRepairedWithFewMoves(t *testing.T) {
	w := newWorld(4, 4, 8, 1)
	expect := func(stage string, busiest, moved int) {
		t.Helper()
		w.reportLeaves()
		got := w.steer()
		if got.Busiest != busiest || got.Moved != moved || len(got.Unplanned) > 0 || !got.Converged {
			t.Errorf("%s: %+v, want %d on the busiest link and %d moved", stage, got, busiest, moved)
		}
	}
	w.shift("a", 1)
	expect("one job", 1, 0)
	w.shift("b", 1)
	expect("two jobs", 1, 0)
	w.down[[2]int{0, 5}] = true
	expect("an uplink down", 2, 2) // the flow that left by it, and the one that came in
	clear(w.down)
	expect("the uplink back", 1, 2)
	w.feed(&events.Job{Name: "a"})
	expect("one job ended", 1, 0)
	again := Steer(w.Ethernet, w.Seq)
	if len(again.Choices) > 0 {
		t.Errorf("with no change: %+v", again)
	}
}

func TestParallelUplinksAreBalancedOneByOne(t *testing.T) {
	w := newWorld(3, 8, 4, 2)
	w.shift("a", 1)
	w.reportLeaves()
	got := w.steer()
	if got.Busiest != 1 || len(got.Unplanned) > 0 {
		t.Errorf("%+v", got)
	}
}

func TestNothingIsPlannedOnAGuess(t *testing.T) {
	w := newWorld(2, 4, 4, 1)
	expect := func(why events.Unplanned, flows int) {
		t.Helper()
		got := w.steer()
		if got.Unplanned[why] != flows || got.Moved > 0 || awaitsSamples(w.Ethernet) {
			t.Errorf("%+v, want %d flows %s and none moved", got, flows, why)
		}
	}
	w.shift("a", 1)
	if !awaitsSamples(w.Ethernet) {
		t.Error("the bridges' samples are not waited for")
	}
	expect(events.NoSample, 8)
	flows := w.Ethernet.List("", netip.Addr{})
	if len(flows) != 8 || flows[0].Port < events.FirstUDPPort || flows[0].Port == flows[1].Port {
		t.Errorf("ports by mix: %+v", flows)
	}
	w.reportLeaves()
	w.steer()

	w.down[[2]int{0, 1}] = true
	w.reportSpine(1)
	if got := w.steer(); got.Unplanned[events.StaleSample] != 4 || got.Moved != 1 {
		t.Errorf("when only the spine has told, only the flow into that leaf can move: %+v", got)
	}
	for up := range w.spines {
		w.down[[2]int{0, up}] = true
	}
	w.reportLeaves()
	expect(events.NoPath, 8)
	w.feed(&events.Ethernet{Gone: []events.Name{name("leaf", 0)}})
	expect(events.NoLeaf, 8)
}

func TestSteeringDependsOnTheLogAlone(t *testing.T) {
	w := newWorld(6, 8, 4, 1)
	targets := rand.New(rand.NewPCG(1, 1)).Perm(48)
	w.register("a", 48, func(from int) int { return targets[from] })
	w.shift("b", 2)
	w.reportLeaves()
	w.steer()
	w.down[[2]int{2, 2}] = true
	w.reportLeaves()
	packed, err := w.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	restored, err := projector.Restore(packed)
	if err != nil {
		t.Fatal(err)
	}
	live, again := Steer(w.Ethernet, w.Seq), Steer(restored.Ethernet, w.Seq)
	if live.Moved == 0 || !reflect.DeepEqual(live, again) {
		t.Errorf("live %+v\nfrom a snapshot %+v", live, again)
	}
}

func TestRequests(t *testing.T) {
	state := ethernet.NewState()
	state.Hosts["gpu1"] = ethernet.Host{Address: netip.MustParseAddr("10.0.0.1")}
	for _, c := range []struct {
		Request
		flows int
		says  string
	}{
		{Request{Job: "j", Ring: "GPU1,10.0.0.[2-4]"}, 4, ""},
		{Request{Job: "j", AllToAll: "10.0.0.[1-4]", Connections: 2, Flows: []HostPair{{"gpu1", "fd00::1"}}}, 26, ""},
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

// BenchmarkScaling plans 10,000 and 100,000 flows in turn, and reports the ratio of the median times.
func BenchmarkScaling(b *testing.B) {
	const hosts, spines = 32, 32
	for _, shape := range []struct {
		name   string
		leaves func(flows int) int
	}{
		{"4096_hosts", func(int) int { return 4096 / hosts }},
		{"a_host_for_each_flow", func(flows int) int { return (flows + hosts - 1) / hosts }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			worlds := [2]*world{}
			for i, flows := range []int{10_000, 100_000} {
				w, targets := newWorld(shape.leaves(flows), hosts, spines, 1), rand.New(rand.NewPCG(1, 1)).Perm(flows)
				w.register("job", flows, func(from int) int { return targets[from] })
				w.reportLeaves()
				worlds[i] = w
			}
			var took [2][]float64
			for b.Loop() {
				for i, w := range worlds {
					began := time.Now()
					Steer(w.Ethernet, w.Seq)
					took[i] = append(took[i], time.Since(began).Seconds()*1000)
				}
			}
			median := func(ms []float64) float64 { return slices.Sorted(slices.Values(ms))[len(ms)/2] }
			b.ReportMetric(median(took[0]), "ms/10k")
			b.ReportMetric(median(took[1]), "ms/100k")
			b.ReportMetric(median(took[1])/median(took[0]), "ratio")
		})
	}
}
