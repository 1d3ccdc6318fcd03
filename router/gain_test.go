package router_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// The order starts at the first leaf, so the loss of one of its uplinks changes the order most.
func TestARestoreOnADamagedTreeDropsNothing(t *testing.T) {
	for run := range uint64(26) {
		seed := run % 16
		random, tree := rand.New(rand.NewPCG(seed, 0)), shapes.Tree3(4, 3)
		if seed%2 == 0 {
			tree = shapes.Cut(tree, 6, seed) // routed with the damage
		}
		w := upWorld(t, tree, auto)
		g := w.graph()
		entries, large := len(g.Switches)*len(g.Homes), run >= 16
		if large { // too large for a search of all LFTs
			entries /= 8
		}
		router.SetQuickEntries(t, entries)
		load := w.maxLoad()
		trunks, first := w.cables(true), w.State().Routing.Order[0]
		random.Shuffle(len(trunks), func(i, j int) { trunks[i], trunks[j] = trunks[j], trunks[i] })
		damage := trunks[:seed%2*6]
		for _, cable := range damage {
			w.set(true, cable)
			w.settleUnchecked()
		}
		advised := false
		restore := func(cable fabric.Cable) {
			w.set(false, cable)
			plan, a := w.settle()
			advised = advised || strings.Contains(strings.Join(plan.Notes, " "), "`rebalance`")
			if len(a.dropped)+plan.Stopped > 0 {
				t.Errorf("seed %d: %s drops %d paths: %q", seed, plan.Reason, len(a.dropped), plan.Notes)
			}
		}
		for _, cable := range trunks[len(damage):] {
			if cable[0].Node == first || cable[1].Node == first {
				w.set(true, cable)
				w.settleUnchecked()
				restore(cable)
			}
		}
		for _, cable := range damage {
			restore(cable)
		}
		if large && advised {
			w.Feed(&events.Rebalance{})
			w.settle()
		}
		if w.maxLoad() != load {
			t.Errorf("seed %d: the busiest link had %d pairs, and has %d after all restores", seed, load, w.maxLoad())
		}
	}
}

// Every plan is compared with that of a restarted router, and every wave is judged by a new gate.
func TestTheCacheFollowsLIDsAndLFTsThatChangeUnderIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawFabric(t)
		config := drawConfig(t, whole)
		config.LMC = uint8(between(t, "LMC", 0, 2))
		w, late := newWorld(t, whole, config), []fabric.Cable(nil)
		for range between(t, "new", 0, 2) {
			late = append(late, drawPlace(t, w)...)
		}
		w.set(true, late...)
		w.settle()
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "changes"), 0))
		churn(w, random, 8, func() {
			switch between(t, "first", 0, 7) {
			case 0:
				config.LMC = uint8(between(t, "LMC", 0, 2))
				w.Feed(new(config))
			case 1, 2:
				w.Feed(&events.Observation{Trigger: events.OnSweep, Tables: strayEntries(w, random)})
			case 3:
				w.set(false, late...)
			}
			switch between(t, "then", 0, 5) {
			case 0:
				void := w.decide()
				w.observe()
				w.Feed(void)
			case 1:
				interrupt(t, w)
			default:
				w.settle()
			}
		})
		w.set(false, late...)
		w.settle()
		requireStable(t, w)
	})
}

// strayEntries returns a few entries of any port, some of them beyond the highest LID.
func strayEntries(w *world, random *rand.Rand) (changes []events.TableChange) {
	g := w.graph()
	for _, v := range g.Switches {
		if random.IntN(3) == 0 {
			lid, port := events.LID(1+random.IntN(len(g.Homes)+8)), events.Port(random.IntN(len(v.Far)+2)-1)
			changes = append(changes, events.TableChange{Switch: v.GUID, Runs: events.Runs{}.Add(lid, port)})
		}
	}
	return changes
}

// The plans of earlier releases do not say which of their entries are for good.
func TestACableThatAnEarlierReleaseGainedKeepsItsShare(t *testing.T) {
	w := newWorld(t, shapes.Tree2(6, 4, 4, 1), auto)
	trunks := w.cables(true)
	for _, cut := range []bool{true, false} {
		w.set(cut, trunks[0])
		plan := w.Decide()
		plan.Rerouted, plan.Routing.Cables = nil, 0
		w.Play(plan)
	}
	before := w.maxLoad()
	for _, cut := range []bool{true, false} {
		w.set(cut, trunks[len(trunks)-1])
		w.settle()
	}
	if w.maxLoad() != before {
		t.Errorf("a cut and its restore take the busiest link from %d pairs to %d", before, w.maxLoad())
	}
}
