package router_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// shortestPaths routes as another manager might, with no thought of credit loops. With a seed it takes any
// shortest path, and without one the lowest port, which in a mesh is one axis after another.
func shortestPaths(t *fabric.Topology, seed uint64) fabric.LFTs {
	g, lfts, random := fabric.NewGraph(t, fabric.HeldLID), fabric.LFTs{}, rand.New(rand.NewPCG(seed, 0))
	for _, v := range g.Switches {
		lfts[v.GUID] = fabric.BlankLFT(len(g.Homes))
	}
	for lid, home := range g.Homes {
		if home.Switch == fabric.NoSwitch {
			continue
		}
		hops := g.Distances(home.Switch)
		lfts[g.Switches[home.Switch].GUID][lid] = home.Port
		for s, v := range g.Switches {
			noNearer := func(l fabric.Link) bool { return hops[l.To] >= hops[s] }
			nearer := slices.DeleteFunc(slices.Clone(v.Links), noNearer)
			if len(nearer) > 0 {
				lfts[v.GUID][lid] = nearer[random.IntN(len(nearer))*int(min(seed, 1))].Port
			}
		}
	}
	return lfts
}

// startOn reports the first sweep of a manager that finds the fabric running on these LFTs.
func startOn(w *world, running *fabric.Topology, lfts fabric.LFTs) {
	seen := running.Observation()
	for _, node := range running.Sorted() {
		runs := w.State().LFTs[node.GUID].Diff(lfts[node.GUID])
		if runs != nil {
			seen.Tables = append(seen.Tables, events.TableChange{Switch: node.GUID, Runs: runs})
		}
	}
	w.Feed(seen)
}

// handOver goes on with an empty log, on a fabric that holds these LFTs.
func handOver(w *world, lfts fabric.LFTs) {
	was := w.State()
	w.Rehearsal = whatif.RehearseFrom(projector.NewState())
	w.Feed(&was.Config)
	startOn(w, was.Topology, lfts)
}

func checkLFTs(w *world, lfts fabric.LFTs) verify.Report {
	g := w.graph()
	return verify.Check(g, g.Routes(lfts), nil)
}

// drawTakeover returns a router that has just met another's LFTs: with an empty log, after it was stopped, or
// after it watched. The LFTs may have a credit loop.
func drawTakeover(t *rapid.T) *world {
	whole, seed := drawFabric(t), uint64(between(t, "paths", 0, 3))
	if between(t, "mesh", 0, 3) == 0 {
		whole, seed = shapes.Mesh([]int{between(t, "x", 2, 4), between(t, "y", 2, 4)}, 1), 0
	}
	config := drawConfig(t, whole)
	config.LMC = uint8(between(t, "lmc", 0, 1))
	w := upWorld(t, whole, config)
	running, lfts := w.State().Topology.Clone(), shortestPaths(w.State().Topology, seed)
	if between(t, "by us", 0, 3) == 0 {
		other := drawConfig(t, whole)
		lfts = upWorld(t, running, other).State().LFTs
	}
	switch between(t, "history", 0, 2) {
	case 0:
		handOver(w, lfts)
	case 1:
		startOn(w, running, lfts)
	case 2:
		w.Feed(&events.Config{Observe: true})
		startOn(w, running, lfts)
		w.Feed(&config)
		w.Feed(&events.Observation{Trigger: events.OnStart})
	}
	return w
}

func TestSoundLFTsAreKeptAndOthersReplaced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawTakeover(t)
		before := cloneState(w.State())
		plan, a := w.settle()
		if !reflect.DeepEqual(w.State().Topology, before.Topology) {
			t.Fatalf("ports changed, by %+v", plan.LIDs)
		}
		if checkLFTs(w, before.LFTs).CreditLoop {
			if !notes(plan, "has a credit loop") || len(a.dropped) > 0 && !notes(plan, "drop their packets") {
				t.Fatalf("%d paths were dropped, with the notes %q", len(a.dropped), plan.Notes)
			}
		} else if len(plan.Tables)+len(plan.Notes) > 0 {
			t.Fatalf("%d entries were written, with the notes %q", plan.Entries(), plan.Notes)
		}
		requireStable(t, w)
	})
}

func TestLFTsFoundInPlaceAreRepairedGently(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawTakeover(t)
		w.settle()
		if !w.State().Routing.Found {
			return
		}
		var cuts []fabric.Cable
		for range 4 {
			place := drawPlace(t, w)
			w.set(true, place...)
			cuts = append(cuts, place...)
			plan, a := w.settle()
			requireAdmitted(t, plan, a)
			if len(a.moved)+len(a.dropped) > 0 && !notes(plan, "some that work have moved") {
				t.Fatalf("%q moves %d healthy paths and drops %d", plan.Reason, len(a.moved), len(a.dropped))
			}
		}
		w.set(false, cuts...)
		if rapid.Bool().Draw(t, "interrupt") {
			interrupt(t, w)
		}
		plan, a := w.settle()
		requireAdmitted(t, plan, a)
		if !w.State().Routing.Found {
			t.Fatalf("%q gave up the LFTs, with the notes %q", plan.Reason, plan.Notes)
		}
		requireStable(t, w)
		w.Feed(&events.Rebalance{})
		if plan, _ := w.settle(); w.State().Routing.Found != notes(plan, "those in place stay") {
			t.Fatalf("a rebalance kept the LFTs: %t, with the notes %q", w.State().Routing.Found, plan.Notes)
		}
	})
}

func TestOnlyTheMissingPathsAreAddedToLFTsFoundInPlace(t *testing.T) {
	w := upWorld(t, shapes.Service(), auto)
	g, lfts := w.graph(), shortestPaths(w.State().Topology, 0)
	last := g.Switches[len(g.Switches)-1]
	for lid, home := range g.Homes {
		if home.IsHost() && lid%2 == 0 {
			lfts[last.GUID][lid], lfts[g.Switches[0].GUID][lid] = events.NoRoute, events.NoRoute
		}
	}
	handOver(w, lfts)
	plan, a := w.settle()
	if !notes(plan, "pairs of hosts apart, so those get new paths") || len(a.moved)+len(a.dropped) > 0 {
		t.Fatalf("%d paths moved and %d dropped, with the notes %q", len(a.moved), len(a.dropped), plan.Notes)
	}
}

func TestLFTsThatAreMostlyMissingAreReplaced(t *testing.T) {
	w := upWorld(t, shapes.Tree2(4, 2, 2, 1), auto)
	first := w.graph().Switches[0].GUID
	handOver(w, fabric.LFTs{first: w.State().LFTs[first]})
	plan, a := w.settle()
	if !notes(plan, "54 of 56 pairs") || w.State().Routing.Found || len(a.dropped) > 0 {
		t.Fatalf("%d paths dropped, with the notes %q", len(a.dropped), plan.Notes)
	}
}

func TestAnEmptyLogRecognisesFreshRoutesByLASH(t *testing.T) {
	w := upWorld(t, shapes.Torus([]int{5, 5}, 1), auto)
	before := w.State()
	handOver(w, before.LFTs)
	plan, _ := w.settle()
	if len(plan.Tables) > 0 || !slices.Equal(w.State().SLs, before.SLs) {
		t.Fatalf("%d entries were written, with the notes %q", plan.Entries(), plan.Notes)
	}
}

func TestCablesThatReturnToLFTsFoundInPlaceCarryTheirShareAgain(t *testing.T) {
	w := upWorld(t, shapes.Tree2(8, 4, 8, 1), auto)
	load, trunks := w.maxLoad(), w.cables(true)
	handOver(w, w.State().LFTs)
	w.settle()
	for turn := range 60 {
		for _, cut := range []bool{true, false} {
			w.set(cut, trunks[turn*7%len(trunks)])
			w.settle()
		}
	}
	if !w.State().Routing.Found || w.maxLoad() > load+load/10 {
		t.Fatalf("the busiest cable had %d pairs and has %d, routed by %q", load, w.maxLoad(), w.State().Routing.Why)
	}
}
