package router_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestARebalanceMakesNothingWorseWithoutAReason(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom([]func(*rapid.T) *world{drawWorld, drawLASHWorld, drawTakeover}).Draw(t, "start")(t)
		if !w.State().Converged() {
			w.settle()
		}
		for range between(t, "cuts", 0, 3) {
			w.set(true, drawPlace(t, w)...)
			w.settle()
		}
		before, load := cloneState(w.State()), w.maxLoad()
		w.Feed(&events.Rebalance{})
		plan, _ := w.settle()
		if w.maxLoad() > load && !notes(plan, "no better, but") {
			t.Fatalf("the load went from %d to %d, with the notes %q", load, w.maxLoad(), plan.Notes)
		}
		unchanged := len(plan.Tables) == 0 && reflect.DeepEqual(before.SLs, w.State().SLs)
		if notes(plan, "those in place stay") && !unchanged {
			t.Fatalf("%d entries were written, with the notes %q", plan.Entries(), plan.Notes)
		}
		w.Feed(&events.Rebalance{})
		again, _ := w.settle()
		if len(again.Tables) > 0 || !notes(again, "no better") {
			t.Fatalf("a second rebalance writes %d entries, with the notes %q", again.Entries(), again.Notes)
		}
	})
}

func TestARebalanceBringsTheEngineThatWasAskedFor(t *testing.T) {
	w := upWorld(t, shapes.Tree2(4, 4, 4, 1), auto)
	load := w.maxLoad()
	handOver(w, w.State().LFTs)
	w.Feed(&onLASH)
	w.settle()
	w.Feed(&events.Rebalance{})
	plan, _ := w.settle()
	if w.State().Routing.Engine != events.LASH || w.maxLoad() < load || !notes(plan, "the engine is to be lash") {
		t.Fatalf("%s routes with a load of %d, and the notes %q", w.State().Routing.Engine, w.maxLoad(), plan.Notes)
	}
}
