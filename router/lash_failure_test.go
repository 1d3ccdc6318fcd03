package router_test

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// fork returns a world that goes on from the same state.
func fork(w *world) *world {
	return &world{whatif.RehearseFrom(projector.Clone(w.State())), w.t, w.whole, maps.Clone(w.cut)}
}

func TestNoCutOfATorusTouchesAHealthyPathNorDoesItsReturnStopOne(t *testing.T) {
	for _, whole := range []*fabric.Topology{
		shapes.Torus([]int{5, 5}, 1), shapes.Shuffle(shapes.Torus([]int{6, 3}, 2), 1), shapes.Torus([]int{7}, 1),
	} {
		up := upWorld(t, whole, onLASH)
		for _, cable := range up.cables(true) {
			w := fork(up)
			w.set(true, cable)
			_, a := w.settle()
			if len(a.moved)+len(a.dropped) > 0 {
				t.Fatalf("cutting %s moves %d paths and drops %d", whole.CableName(cable), len(a.moved), len(a.dropped))
			}
			w.set(false, cable)
			plan := settleSeamlessly(w, "restoring", cable)
			if w.maxLoad() > up.maxLoad() && !namesRebalance(plan) {
				t.Fatalf("restoring %s leaves a load of %d, with no note", whole.CableName(cable), w.maxLoad())
			}
		}
	}
}

func drawLASHWorld(t *rapid.T) *world {
	seed := rapid.Uint64().Draw(t, "seed")
	whole := shapes.Torus([]int{between(t, "x", 4, 6), between(t, "y", 2, 5)}, 1)
	if rapid.Bool().Draw(t, "random") {
		whole = shapes.Random(between(t, "switches", 8, 20), between(t, "degree", 3, 4), 1, seed)
	}
	return upWorld(t, shapes.Shuffle(whole, seed), events.Config{Engine: events.LASH, Lanes: between(t, "lanes", 2, 5)})
}

// admitsMoving says whether a plan's notes say that it touches healthy traffic.
func admitsMoving(plan *events.Plan) bool {
	return notes(plan, "paths that work have moved") || notes(plan, "set aside")
}

func TestFailuresUnderLASHTouchOnlyWhatTheyBroke(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawLASHWorld(t)
		for i := 0; i < 4 && w.State().Routing.Engine == events.LASH; i++ {
			w.set(true, drawPlace(t, w)...)
			plan, a := w.settle()
			if len(a.moved)+len(a.dropped) > 0 && !admitsMoving(plan) {
				t.Fatalf("%q moves %d healthy paths and drops %d, with the notes %q",
					plan.Reason, len(a.moved), len(a.dropped), plan.Notes)
			}
		}
	})
}

func TestReturnsUnderLASHStopNoPair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawLASHWorld(t)
		var cuts [][]fabric.Cable
		for range between(t, "cuts", 1, 3) {
			cuts = append(cuts, drawPlace(t, w))
			w.set(true, cuts[len(cuts)-1]...)
			w.settle()
		}
		for _, place := range cuts {
			wasLASH := w.State().Routing.Engine == events.LASH
			w.set(false, place...)
			plan, a := w.settle()
			if wasLASH && len(a.dropped) > 0 && !admitsMoving(plan) {
				t.Fatalf("%q stops %d working paths, with the notes %q", plan.Reason, len(a.dropped), plan.Notes)
			}
		}
	})
}
