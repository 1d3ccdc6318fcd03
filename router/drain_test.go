package router_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func (w *world) drain(undo bool, cables []fabric.Cable) {
	asked := &events.Drain{Undo: undo}
	for _, cable := range cables {
		asked.Ends = append(asked.Ends, cable[:]...)
	}
	w.Feed(asked)
}

// TestADrainInATreeDropsNothing drains each cable between switches, and each switch with no hosts, and then pulls it.
func TestADrainInATreeDropsNothing(t *testing.T) {
	for name, whole := range map[string]*fabric.Topology{
		"two levels": shapes.Tree2(4, 3, 3, 1), "three levels": shapes.Shuffle(shapes.Tree3(3, 2), 1),
		"damaged": shapes.Shuffle(shapes.Cut(shapes.Tree3(3, 3), 4, 1), 2), "crosslink": shapes.Crosslink(),
	} {
		for _, engine := range []events.Engine{events.FatTree, events.UpDown} {
			t.Run(fmt.Sprint(name, " ", engine), func(t *testing.T) {
				w := upWorld(t, whole, events.Config{Engine: engine})
				var places [][]fabric.Cable
				for _, cable := range w.cables(true) {
					places = append(places, []fabric.Cable{cable})
				}
				for _, v := range w.graph().Switches {
					if len(v.Hosts) == 0 {
						places = append(places, w.at(v.GUID.String()))
					}
				}
				for _, cables := range places {
					w.drainAndPull(cables)
				}
			})
		}
	}
}

func (w *world) drainAndPull(cables []fabric.Cable) {
	place := w.whole.CableName(cables[0])
	w.drain(false, cables)
	if plan, a := w.settle(); len(a.dropped) > 0 {
		w.t.Fatalf("draining %s and %d more dropped %d paths: %v", place, len(cables)-1, len(a.dropped), plan.Notes)
	}
	before := newChecker(w.t, w.State()).healthy
	w.set(true, cables...)
	after := newChecker(w.t, w.State()).healthy
	if len(after) != len(before) {
		w.t.Fatalf("pulling %s broke %d paths", place, len(before)-len(after))
	}
	w.settle()
	w.set(false, cables...)
	w.settle()
	w.drain(true, cables)
	if plan, a := w.settle(); len(a.dropped) > 0 {
		w.t.Fatalf("undraining %s and %d more dropped %d paths: %v", place, len(cables)-1, len(a.dropped), plan.Notes)
	}
}

func TestAnUndrainPrefersWorseBalanceToAPause(t *testing.T) {
	for seed := range uint64(20) {
		w, random := upWorld(t, shapes.Shuffle(shapes.Service(), seed), auto), rand.New(rand.NewPCG(seed, 0))
		cables := w.cables(true)
		random.Shuffle(len(cables), func(i, j int) { cables[i], cables[j] = cables[j], cables[i] })
		for i := range 7 {
			w.drain(false, cables[i:i+1])
			w.settle()
		}
		for i := range 7 {
			w.drain(true, cables[i:i+1])
			plan, a := w.settle()
			if len(a.dropped) > 0 {
				t.Fatalf("seed %d: undrain %d dropped %d paths: %v", seed, i, len(a.dropped), plan.Notes)
			}
		}
	}
}

// TestDrainsAndFailuresMix relies on the checker of each plan: safe waves, all pairs connected, and the same
// plan with and without caches.
func TestDrainsAndFailuresMix(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		torus := shapes.Torus([]int{5, 3}, 1)
		whole := []*fabric.Topology{shapes.Tree3(2, 2), shapes.Random(10, 3, 1, seed), torus}[seed%3]
		w := upWorld(t, whole, auto)
		cables := w.cables(true)
		for range 25 {
			some := []fabric.Cable{cables[random.IntN(len(cables))]}
			on := random.IntN(3) == 0
			if random.IntN(2) == 0 {
				w.drain(!on, some)
			} else {
				w.set(on, some...)
			}
			w.settle()
		}
	}
}
