package simulation

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// TestFlaps makes cables flap among other failures, under a policy that is quick to act. All pairs must connect, none
// by a quarantined cable, and in the end none is left in quarantine.
func TestFlaps(t *testing.T) {
	const hold = time.Minute
	for seed := *firstSeed; seed < *firstSeed+max(1, *seeds/8); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			w := newWorld(t, shapes.Shuffle(someShape(random).build(random), seed), someEngine(random), seed)
			policy := events.FlapPolicy{Failures: 2, Within: hold, Hold: hold}
			w.configure(func(config *events.Config) { config.Flaps = policy })
			for range 3 {
				for range 5 {
					cable := []fabric.Cable{pick(random, w.cables())}
					for turn := range 6 {
						w.devices.SetCut(cable, turn%2 == 0)
						w.step(random.IntN(6))
					}
				}
				someFailure(w, random)()
				w.run(25 * time.Second)
				finishPlan(w)
				requireSound(w)
				requireQuarantined(w)
			}
			w.run(hold)
			if len(w.router.State().Quarantined) > 0 {
				t.Fatalf("still quarantined are %q", w.router.State().Status().Quarantined)
			}
			finishPlan(w)
			requireSound(w)
		})
	}
}

// finishPlan is for a quarantine that ends just as a run does.
func finishPlan(w *world) {
	for w.router.State().Plan.Live {
		w.step(1)
	}
	w.step(1)
}

func requireQuarantined(w *world) {
	state := w.replayed()
	for _, cable := range state.Quarantined.Cables() {
		pairs := history.Carried(state, cable[:1])
		if pairs > 0 {
			w.fail("%s is quarantined, and carries %d pairs", w.cabling.CableName(cable), pairs)
		}
	}
	requireReplayable(w)
}
