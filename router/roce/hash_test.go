package roce

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

func TestKnownPorts(t *testing.T) {
	for _, c := range []struct {
		Hash
		Connection
		want events.UDPPort
	}{
		{Linux, Connection{0x11, 0x12, false}, 49458},
		{Linux, Connection{0x1234, 0x5678, false}, 49178},
		{Linux, Connection{0xffffff, 0xfffffe, false}, 65298},
		{Linux, Connection{40000, 20049, true}, 64029},
		{Linux, Connection{0, 7, false}, 49152},
		{XOR, Connection{40000, 20049, true}, 40000 ^ 20049 | 0xC000},
		{XOR, Connection{0x123456, 0x123456, false}, 49152},
	} {
		label := c.Label(c.Connection)
		if label.Port() != c.want || label == 0 {
			t.Errorf("%s %+v: label %d and port %d, want port %d", c.Hash, c.Connection, label, label.Port(), c.want)
		}
	}
}

func TestEveryPortHasALabel(t *testing.T) {
	for port := 0xC000; port <= 0xFFFF; port++ {
		label := int(ethernet.LabelFor(events.UDPPort(port)))
		if byKernel := 0xC000 + (label%(1<<14) ^ label/(1<<14)); byKernel != port || label == 0 || label >= 1<<20 {
			t.Fatalf("port %d has label %d, which gives %d", port, label, byKernel)
		}
	}
}

func TestMixHitsEachPortFourTimesFromEitherEnd(t *testing.T) {
	for _, fixed := range []uint32{0, 1, 4791, 20049, 0x8000, 0xFFFF, 0xABCDEF} {
		for _, upper := range []uint32{0, 0x5A0000} {
			hits := make([]int, sourcePorts)
			for lower := range uint32(1 << 16) {
				port := mix(fixed, upper|lower)
				hits[port-events.FirstUDPPort]++
				if port != mix(upper|lower, fixed) {
					t.Fatalf("the ends of %d, %d disagree", fixed, upper|lower)
				}
			}
			for port, n := range hits {
				if n != 4 {
					t.Fatalf("with %d fixed, port %d is hit %d times", fixed, port, n)
				}
			}
		}
	}
}

// A random function makes each pair of connections collide with a chance of one in the number of ports.
func TestMixCollidesNoMoreThanChance(t *testing.T) {
	const runs, n = 200, ComparedConnections
	expected := float64(n*(n-1)/2) / float64(sourcePorts)
	deviation := math.Sqrt(expected)
	wide := func(a, b, i uint32) Connection { return Connection{(a + i) & MaxQPN, (b + i) & MaxQPN, false} }
	upper := func(a, b, i uint32) Connection { return Connection{(a + i<<12) & MaxQPN, b & MaxQPN, false} }
	near := func(a, b, i uint32) Connection { return Connection{a%4096 + i, a%4096 + i + 1 + b%8, false} }
	hard := []workload{{"24 bits, in step", wide}, {"upper bits", upper}, {"nearly equal", near}}
	for _, w := range append(workloads()[:4], hard...) {
		mean, worst := 0.0, 0.0
		for run := range uint64(runs) {
			hits, pairs := make([]int, sourcePorts), 0
			for _, port := range w.ports(Mix, rand.New(rand.NewPCG(run, 2))) {
				pairs += hits[port-events.FirstUDPPort]
				hits[port-events.FirstUDPPort]++
			}
			mean, worst = mean+float64(pairs)/runs, max(worst, float64(pairs))
		}
		t.Logf("%s: %.1f colliding pairs, at worst %.0f; by chance %.1f ± %.0f",
			w.name, mean, worst, expected, deviation)
		if mean > expected*1.02 || worst > expected+4*deviation {
			t.Errorf("%s collides too often", w.name)
		}
	}
}

func TestCompareShowsWhereXORCollapses(t *testing.T) {
	for _, score := range Compare() {
		collapsed := score.Entropy == 0 && score.Busiest == ComparedUplinks
		equal := score.Workload == workloads()[1].name || score.Workload == workloads()[2].name
		if collapsed != (score.Hash == XOR && equal) || score.Hash == Mix && score.Busiest > 2.65 {
			t.Errorf("%+v", score)
		}
	}
}
