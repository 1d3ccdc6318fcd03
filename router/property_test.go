package router_test

import (
	"flag"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// TestMain fixes the seed and the number of cases, which -rapid.seed and -rapid.checks can still override.
func TestMain(m *testing.M) {
	flag.Lookup("rapid.seed").Value.Set("1")
	flag.Lookup("rapid.checks").Value.Set("60")
	m.Run()
}

func between(t *rapid.T, label string, low, high int) int {
	return rapid.IntRange(low, high).Draw(t, label)
}

func drawTree(t *rapid.T) *fabric.Topology {
	var tree *fabric.Topology
	switch between(t, "kind", 0, 5) {
	case 0:
		awkward := []func() *fabric.Topology{shapes.Crosslink, shapes.Lopsided, shapes.Service}
		tree = rapid.SampledFrom(awkward).Draw(t, "awkward")()
	case 1, 2:
		leaves, spines := between(t, "leaves", 2, 6), between(t, "spines", 1, 4)
		tree = shapes.Tree2(leaves, spines, between(t, "hosts", 1, 4), between(t, "parallel", 1, 2))
	default:
		tree = shapes.Tree3(between(t, "pods", 2, 4), between(t, "half", 2, 3))
	}
	seed := rapid.Uint64().Draw(t, "seed")
	return shapes.Shuffle(shapes.Cut(tree, between(t, "cuts", 0, 8), seed), seed)
}

func drawFabric(t *rapid.T) *fabric.Topology {
	if rapid.Bool().Draw(t, "tree") {
		return drawTree(t)
	}
	seed := rapid.Uint64().Draw(t, "seed")
	switches, degree := between(t, "switches", 2, 20), between(t, "degree", 2, 5)
	return shapes.Shuffle(shapes.Random(switches, degree, between(t, "hosts", 1, 2), seed), seed)
}

func drawConfig(t *rapid.T, whole *fabric.Topology) events.Config {
	some := func(label string) (guids []events.GUID) {
		for range max(0, between(t, label, -4, 3)) {
			guids = append(guids, rapid.SampledFrom(whole.Sorted()).Draw(t, label).GUID)
		}
		return guids
	}
	engine := rapid.SampledFrom([]events.Engine{events.FatTree, events.UpDown}).Draw(t, "engine")
	return events.Config{Engine: engine, Roots: some("roots"), Compute: some("compute"), IO: some("io")}
}

func drawWorld(t *rapid.T) *world {
	whole := drawFabric(t)
	return upWorld(t, whole, drawConfig(t, whole))
}

// drawPlace returns one cable, or all those of a node.
func drawPlace(t *rapid.T, w *world) []fabric.Cable {
	if between(t, "whole node", 0, 3) == 0 {
		return w.at(rapid.SampledFrom(w.whole.Sorted()).Draw(t, "node").GUID.String())
	}
	return []fabric.Cable{rapid.SampledFrom(w.cables(false)).Draw(t, "cable")}
}

func notes(plan *events.Plan, words string) bool {
	return slices.ContainsFunc(plan.Notes, func(note string) bool { return strings.Contains(note, words) })
}

// requireAdmitted fails if a plan fell back, or stopped traffic without saying so.
func requireAdmitted(t tester, plan *events.Plan, a *checker) {
	t.Helper()
	if notes(plan, "set aside") || len(a.dropped) > 0 && !notes(plan, "drop their packets") {
		t.Fatalf("%q drops %d paths, and notes %q", plan.Reason, len(a.dropped), plan.Notes)
	}
}

func TestDamagedTreesAreRoutedAsTrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := upWorld(t, drawTree(t), events.Config{Engine: events.Auto})
		s := w.State()
		if s.Routing.Engine != events.FatTree || len(s.Plan.Notes) > 0 {
			t.Fatalf("routed by %s (%s), with notes %q", s.Routing.Engine, s.Routing.Why, s.Plan.Notes)
		}
	})
}

func TestFailuresMoveOnlyWhatTheyBroke(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range 6 {
			for range between(t, "together", 1, 2) {
				w.set(true, drawPlace(t, w)...)
			}
			plan, a := w.settle()
			requireAdmitted(t, plan, a)
			if len(a.moved)+len(a.dropped) > 0 && !notes(plan, "new order") {
				t.Fatalf("%q moves %d healthy paths and drops %d", plan.Reason, len(a.moved), len(a.dropped))
			}
		}
	})
}

func TestAnyHistoryEndsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		var cuts [][]fabric.Cable
		for range 10 {
			switch step := between(t, "step", 0, 8); {
			case step == 0:
				w.Feed(&events.Rebalance{})
			case step == 1:
				w.Feed(new(drawConfig(t, w.whole)))
			case step < 5 && len(cuts) > 0:
				i := between(t, "restore", 0, len(cuts)-1)
				w.set(false, cuts[i]...)
				cuts = slices.Delete(cuts, i, i+1)
			default:
				cuts = append(cuts, drawPlace(t, w))
				w.set(true, cuts[len(cuts)-1]...)
			}
			if between(t, "interrupt", 0, 2) == 0 {
				interrupt(t, w)
			} else {
				plan, a := w.settle()
				requireAdmitted(t, plan, a)
			}
		}
		w.observe()
		w.settle()
		requireStable(t, w)
	})
}

// interrupt plays some waves of a plan and a part of the next.
func interrupt(t *rapid.T, w *world) {
	plan := w.decide()
	done := between(t, "waves", 0, len(plan.Waves))
	w.play(plan, done)
	lost := func(events.TableChange) bool { return rapid.Bool().Draw(t, "lost") }
	landed := slices.DeleteFunc(plan.TablesOf(events.Wave(done+1)), lost)
	w.Feed(&events.Observation{Trigger: events.OnFailure, Tables: landed})
}

// requireStable fails unless a restart changes nothing.
func requireStable(t tester, w *world) {
	t.Helper()
	w.Rehearsal = whatif.RehearseFrom(w.State())
	w.Feed(new(w.State().Config))
	w.observe()
	plan, _ := w.settle()
	writes := slices.ContainsFunc(plan.Waves, func(step events.Step) bool { return step != events.Address })
	if writes || len(plan.LIDs)+len(plan.Notes) > 0 || plan.Routing != nil {
		t.Fatalf("a restart brings %+v", plan)
	}
}

func TestGarbageInTheLFTsIsMadeSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		random, odds := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "garbage"), 0)), between(t, "odds", 1, 40)
		seen, g := &events.Observation{Trigger: events.OnSweep}, w.graph()
		for _, v := range g.Switches {
			var runs events.Runs
			for lid := range events.LID(len(g.Homes) + 8) {
				if random.IntN(odds) == 0 {
					runs = runs.Add(lid, events.Port(random.IntN(len(v.Far)+2)-1))
				}
			}
			seen.Tables = append(seen.Tables, events.TableChange{Switch: v.GUID, Runs: runs})
		}
		w.Feed(seen)
		if rapid.Bool().Draw(t, "afresh") {
			w.Feed(&events.Rebalance{})
		}
		plan, a := w.settle()
		requireAdmitted(t, plan, a)
		requireStable(t, w)
	})
}

func TestFreshRoutesDependOnlyOnTheCabling(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rapid.Check(t, func(t *rapid.T) {
		runtime.GOMAXPROCS(1)
		first := drawWorld(t)
		runtime.GOMAXPROCS(between(t, "cores", 2, 7))
		second := upWorld(t, first.whole, first.State().Config)
		place := drawPlace(t, second)
		for _, cut := range []bool{true, false} {
			second.set(cut, place...)
			second.settle()
		}
		config := first.State().Config
		otherLists := events.Config{Engine: config.Engine, IO: []events.GUID{1}} // which make it route afresh
		for _, config := range []events.Config{otherLists, config} {
			second.Feed(&config)
			second.settle()
		}
		if !reflect.DeepEqual(first.State().LFTs, second.State().LFTs) {
			t.Fatalf("the LFTs differ")
		}
	})
}
