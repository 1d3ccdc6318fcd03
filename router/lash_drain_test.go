package router_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var onLASH = events.Config{Engine: events.LASH}

// settleSeamlessly fails if the plan stops a pair or changes an SL.
func settleSeamlessly(w *world, what string, cable fabric.Cable) *events.Plan {
	w.t.Helper()
	plan, a := w.settle()
	if len(a.dropped)+len(plan.Relevelled)+plan.Stopped > 0 {
		w.t.Fatalf("%s %s dropped %d paths: %v", what, w.whole.CableName(cable), len(a.dropped), plan.Notes)
	}
	return plan
}

func namesRebalance(plan *events.Plan) bool {
	return slices.ContainsFunc(plan.Notes, func(note string) bool { return strings.Contains(note, "`rebalance`") })
}

func TestADrainOnAGridStopsNoPair(t *testing.T) {
	for name, whole := range map[string]*fabric.Topology{
		"6x6":  shapes.Shuffle(shapes.Torus([]int{6, 6}, 2), 1),
		"8x8":  shapes.Torus([]int{8, 8}, 1),
		"mesh": shapes.Mesh([]int{5, 5}, 1),
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 0))
			for range 6 {
				w := upWorld(t, whole, onLASH)
				cables := w.cables(true)
				drainAndReplace(w, cables[random.IntN(len(cables))])
			}
		})
	}
}

func drainAndReplace(w *world, cable fabric.Cable) {
	w.drain(false, []fabric.Cable{cable})
	settleSeamlessly(w, "draining", cable)
	for _, cut := range []bool{true, false} {
		w.set(cut, cable)
		plan := settleSeamlessly(w, "replacing", cable)
		if len(plan.Tables) > 0 {
			w.t.Fatalf("%s, though drained, and %d tables changed", plan.Reason, len(plan.Tables))
		}
	}
	w.drain(true, []fabric.Cable{cable})
	settleSeamlessly(w, "undraining", cable)
}

// TestAnUndrainLeavesWhatWouldTakeAPause drains cables that are already cut, so that paths go the long way round
// a ring that has no neighbour to detour through.
func TestAnUndrainLeavesWhatWouldTakeAPause(t *testing.T) {
	whole, noted := shapes.Torus([]int{8}, 1), 0
	for i := range 4 {
		w := upWorld(t, whole, onLASH)
		fresh, cable := w.maxLoad(), w.cables(true)[i]
		w.set(true, cable)
		w.settle()
		w.drain(false, []fabric.Cable{cable})
		w.set(false, cable)
		w.settle()
		w.drain(true, []fabric.Cable{cable})
		if namesRebalance(settleSeamlessly(w, "undraining", cable)) {
			noted++
		} else if w.maxLoad() != fresh {
			t.Fatalf("the load is %d and not %d, with no note", w.maxLoad(), fresh)
		}
		w.do("restart", nil)
		settleSeamlessly(w, "restarting after undraining", cable)
	}
	if noted == 0 {
		t.Fatal("no undrain left anything")
	}
}

func TestUndrainsAmongOtherDrainsStopNoPair(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := upWorld(t, []*fabric.Topology{shapes.Torus([]int{7, 5}, 1), shapes.Random(24, 4, 1, seed)}[seed%2], onLASH)
		cables := w.cables(true)
		random.Shuffle(len(cables), func(i, j int) { cables[i], cables[j] = cables[j], cables[i] })
		for i := range 4 {
			w.drain(false, cables[i:i+1])
			w.settle()
		}
		for i := range 4 {
			w.drain(true, cables[i:i+1])
			settleSeamlessly(w, "undraining", cables[i])
		}
	}
}
