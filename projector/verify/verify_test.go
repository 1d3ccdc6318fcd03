package verify

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestCheckNamesTheLoop(t *testing.T) {
	g := graphOf(ring())
	want := Report{CreditLoop: true, VLs: 1}
	for _, vertex := range g.Switches {
		want.Loop = append(want.Loop, events.PortID{Node: vertex.GUID, Port: 2})
	}
	if got := Check(g, clockwise(g), nil); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	pathSLs := NewPathSLs(g)
	for s := range fabric.Switch(4) {
		pathSLs.Add(s, events.LID(5+(s+2)%4), 3)
		pathSLs.Add(s, events.LID(5+(s+3)%4), 3)
	}
	want.VLs, want.LoopVL = 2, 3
	if got := Check(g, clockwise(g), pathSLs); !reflect.DeepEqual(got, want) {
		t.Errorf("with the long paths on VL 3, got %+v, want %+v", got, want)
	}
}

func TestCheckNamesBrokenPairs(t *testing.T) {
	g := graphOf(ring())
	routes := clockwise(g)
	routes[1][7] = events.NoRoute
	host := func(s int) events.PortID { return g.Switches[s].Hosts[0].PortID }
	got := Check(g, routes, nil)
	want := []Pair{{host(0), host(2)}, {host(1), host(2)}, {host(3), host(2)}}
	if !reflect.DeepEqual(got.Broken, want) {
		t.Errorf("got %v, want %v", got.Broken, want)
	}
}

func TestCheckLimitsTheLengthOfPaths(t *testing.T) {
	for switches, want := range map[int]int{maxHops + 1: 0, maxHops + 2: 2} {
		g := graphOf(address(shapes.Mesh([]int{switches}, 1), 1))
		if got := Check(g, upDown(g, 0, g.BlankRoutes()), nil).Unreachable; got != want {
			t.Errorf("a chain of %d has %d unreachable pairs, want %d", switches, got, want)
		}
	}
}

func TestNothingToCheck(t *testing.T) {
	g := graphOf(address(shapes.FromCables("host0:host1"), 1))
	if got := Check(g, g.BlankRoutes(), nil); !reflect.DeepEqual(got, Report{}) || MaxLoad(g, nil) != 0 {
		t.Errorf("two hosts with no switch give %+v", got)
	}
	gate := NewGate(g, g.BlankRoutes(), nil)
	must(t, gate.Wave(nil), gate.Complete())
}

func TestVerdictsDoNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	s := newStory(1)
	s.graph = graphOf(address(shapes.Torus([]int{8, 8}, 3), 1))
	s.last = s.graph.Homes
	g, routes := s.graph, s.spoil(upDown(s.graph, 0, s.graph.BlankRoutes()), 200)
	verdicts := func(cores int) (Report, string) {
		runtime.GOMAXPROCS(cores)
		gate := NewGate(g, g.BlankRoutes(), nil)
		refusal := gate.Wave(waveBetween(g.BlankRoutes(), routes))
		return Check(g, routes, nil), refusal.Error() + NewGate(g, routes, nil).Complete().Error()
	}
	report, errs := verdicts(1)
	if other, otherErrs := verdicts(7); !reflect.DeepEqual(report, other) || errs != otherErrs {
		t.Errorf("one core gives %+v, %s; seven give %+v, %s", report, errs, other, otherErrs)
	}
}

func TestTwoSafeRoutingsNeedADropBetween(t *testing.T) {
	g := graphOf(address(shapes.Torus([]int{6}, 1), 1))
	before, after := upDown(g, 0, g.BlankRoutes()), upDown(g, 3, g.BlankRoutes())
	gate := NewGate(g, clone(before), nil)
	must(t, gate.Complete())
	wantError(t, gate.Wave(waveBetween(before, after)), "loop")
	between := common(before, after)
	must(t, gate.Wave(waveBetween(before, between)))
	wantError(t, gate.Complete(), "do not reach")
	must(t, gate.Wave(waveBetween(between, after)), gate.Complete())
}

func TestSLsBreakALoop(t *testing.T) {
	g := graphOf(ring())
	routes := clockwise(g)
	routes[2][6], routes[3][7], routes[1][5], routes[0][8] = 3, 3, 3, 3 // a neighbour's host is reached directly
	wantError(t, NewGate(g, clone(routes), nil).Complete(), "credit loop on VL 0")
	gate := NewGate(g, routes, dateline)
	must(t, gate.Complete())
	wantError(t, gate.ChangeSLs(nil), "old and new SLs")

	// A gate that never saw a host must still tell which SLs lead to it.
	g.Homes[5], g.Switches[0].Hosts = fabric.Home{Switch: fabric.NoSwitch}, nil
	must(t, NewGate(g, routes, dateline).Complete())
}

func TestEntriesOfUnusedLIDsCount(t *testing.T) {
	g := graphOf(ring())
	routes := clockwise(g)
	for lid := 5; lid <= 8; lid++ {
		g.Homes[lid] = fabric.Home{Switch: fabric.NoSwitch}
	}
	wantError(t, NewGate(g, routes, nil).Complete(), "credit loop")
	for _, row := range routes {
		copy(row[5:], fabric.BlankLFT(4))
	}
	must(t, NewGate(g, routes, nil).Complete()) // the switches' own LIDs still go round, which is harmless
}

// Three LIDs each make one turn clockwise. The fourth turn is made only while one switch has its new entry and its
// neighbour the old one.
func TestALoopInOneMixIsFound(t *testing.T) {
	g := graphOf(ring())
	for first := range 4 {
		a := g.BlankRoutes()
		for i := 1; i < 4; i++ {
			a[(first+i)%4][4+i], a[(first+i+1)%4][4+i] = 2, 2
		}
		b := clone(a)
		a[first][8], b[(first+1)%4][8] = 2, 2
		for _, limit := range []int{0, 100} {
			for _, change := range [][2]fabric.Routes{{a, b}, {b, a}} {
				gate := NewGate(g, clone(change[0]), nil)
				gate.limit = limit
				wantError(t, gate.Wave(waveBetween(change[0], change[1])), "credit loop")
			}
		}
	}
}

func TestAReturningCableCanCloseAForwardingLoop(t *testing.T) {
	topology := ring()
	cables, err := topology.Cables("a:2")
	must(t, err)
	g := without(topology, cables)
	routes := g.BlankRoutes()
	routes[0][3], routes[1][3] = 2, 3
	gate := NewGate(g, routes, nil)
	gate.limit, gate.looping.limit = 100, 100
	must(t, gate.Wave(fabric.Wave{{Switch: 0, Runs: events.Runs{}.Add(1, 0)}}))
	gate.Recable(graphOf(topology))
	wantError(t, gate.Wave(fabric.Wave{{Switch: 1, Runs: events.Runs{}.Add(2, 0)}}), "forwarding loop for LID 3")
}

func TestAHostThatMovesTakesItsNewSwitchsSLs(t *testing.T) {
	g := graphOf(ring())
	routes := clockwise(g)
	for s := range routes {
		routes[s][5+(s+3)%4] = 3
	}
	onlyToFirst := fabric.SLs{{1, 0, 0, 0}, {1, 0, 0, 0}, {1, 0, 0, 0}, {1, 0, 0, 0}}
	gate := NewGate(g, routes, onlyToFirst)
	must(t, gate.Complete())
	g.Homes[5] = g.Homes[6]
	gate.Recable(g)
	wantError(t, gate.Wave(fabric.Wave{{Switch: 0, Runs: events.Runs{}.Add(1, 0)}}), "credit loop on VL 0")
}

func TestASwitchMayReturnWithMorePorts(t *testing.T) {
	whole, broken := graphOf(ring()), ring()
	cables, err := broken.Cables("d")
	must(t, err)
	g := without(broken, cables)
	g.Switches[3].Far = nil
	routes := upDown(g, 0, g.BlankRoutes())
	gate := NewGate(g, clone(routes), nil)
	must(t, gate.Complete())
	gate.Recable(whole)
	wantError(t, gate.Complete(), "do not reach")
	must(t, gate.Wave(waveBetween(routes, upDown(whole, 0, routes))), gate.Complete())
}

func TestMalformedWavesAreRefused(t *testing.T) {
	g := graphOf(ring())
	gate, one := NewGate(g, g.BlankRoutes(), nil), events.Runs{}.Add(1, 0)
	wantError(t, gate.Wave(fabric.Wave{{Switch: 0, Runs: one}, {Switch: 0, Runs: one}}), "out of order")
	wantError(t, gate.Wave(fabric.Wave{{Switch: 4, Runs: one}}), "unknown")
	wantError(t, gate.Wave(fabric.Wave{{Switch: 0, Runs: one.Add(9, 1)}}), "out of range")
}
