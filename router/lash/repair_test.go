package lash_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/lash"
)

// repairQuietly fails if a repair changes a level or moves a healthy path.
func (w *world) repairQuietly() *lash.Change {
	w.Helper()
	g := w.graph()
	before := g.Routes(w.tables)
	c := w.repair()
	if moved := healthyMoved(g, before, c.Routes); moved > 0 || len(c.Relevelled) > 0 || c.Paused > 0 {
		w.Fatalf("%d healthy paths moved, %d pairs changed level, %d entries paused", moved, len(c.Relevelled), c.Paused)
	}
	return c
}

// repairTo fails unless a repair restores a routing.
func (w *world) repairTo(want *lash.Routing) *lash.Change {
	w.Helper()
	c := w.repair()
	if !sameRoutes(c.Routes, want.Routes) || !c.Ledger.Equal(want.Ledger) {
		w.Fatalf("the routing is not as it was; %d pairs changed level", len(c.Relevelled))
	}
	return c
}

func TestOneCableFailsAndReturns(t *testing.T) {
	for name, c := range map[string]struct {
		built *fabric.Topology
		every int
	}{
		"8x8":   {torus(8, 8), 23},
		"5x5x5": {torus(5, 5, 5), 300},
		"4x3x2": {shapes.Torus([]int{4, 3, 2}, 2), 5},
		"mesh":  {mesh(5, 6), 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, shapes.Shuffle(c.built, 1))
			fresh, cables := w.route(), w.cables()
			for i := 0; i < len(cables); i += c.every {
				w.cut[cables[i]] = true
				if change := w.repairQuietly(); len(change.Waves) != 1 {
					t.Errorf("%d waves after the drop", len(change.Waves))
				}
				clear(w.cut)
				w.repairTo(fresh)
			}
		})
	}
}

func TestReturnToAMeshDropsNothing(t *testing.T) {
	w := newWorld(t, mesh(5, 5))
	fresh := w.route()
	for _, cable := range w.cables() {
		w.cut[cable] = true
		w.repair()
		clear(w.cut)
		if c := w.repairTo(fresh); c.Paused > 0 || len(c.Drop) > 0 {
			t.Errorf("cable %v: %d entries paused, %d switches drop", cable, c.Paused, len(c.Drop))
		}
	}
}

func TestCutsOverlap(t *testing.T) {
	w := newWorld(t, shapes.Shuffle(torus(7, 7), 1))
	fresh, cables := w.route(), w.cables()
	for i := range 3 {
		w.cut[cables[30*i]] = true
		w.repairQuietly()
	}
	for i := range 2 {
		delete(w.cut, cables[30*i])
		before := detours(w.graph(), w.graph().Routes(w.tables))
		if c := w.repair(); len(c.Relevelled) > 0 || detours(w.graph(), c.Routes) >= before {
			t.Errorf("cable %d did not get its share back", i)
		}
	}
	clear(w.cut)
	w.repairTo(fresh)
}

func TestInterruptedReturnIsFinished(t *testing.T) {
	w := newWorld(t, torus(8, 8))
	fresh := w.route()
	w.cut[w.cables()[0]] = true
	w.repair()
	clear(w.cut)
	g := w.graph()
	held := g.Routes(w.tables)
	for _, edit := range w.repair().Waves[0] {
		held[edit.Switch].Write(edit.Runs)
	}
	w.hold(g, held)
	w.repairTo(fresh)
}

func TestRebootedSwitchGetsItsTableBack(t *testing.T) {
	w := newWorld(t, torus(5, 5))
	fresh := w.route()
	delete(w.tables, w.graph().Switches[7].GUID)
	w.repairTo(fresh)
}

func TestPowerCutKeepsTheLevels(t *testing.T) {
	for _, built := range []*fabric.Topology{torus(6, 6), shapes.Cut(torus(6, 6), 3, 1), shapes.Random(32, 4, 2, 1)} {
		w := newWorld(t, built)
		w.route()
		clear(w.tables)
		if c := w.repairQuietly(); detours(w.graph(), c.Routes) > 0 {
			t.Errorf("%d detours", detours(w.graph(), c.Routes))
		}
	}
}

func TestSwitchReturnsWithItsLevels(t *testing.T) {
	w := newWorld(t, shapes.Shuffle(torus(7, 6), 1))
	fresh := w.route()
	w.off[w.graph().Switches[11].GUID] = true
	w.repair()
	clear(w.off)
	if c := w.repair(); detours(w.graph(), c.Routes) > 0 || c.VLs > fresh.VLs+1 || len(c.Relevelled) > 0 {
		t.Errorf("%d detours on %d lanes; %d pairs changed level", detours(w.graph(), c.Routes), c.VLs, len(c.Relevelled))
	}
}

func TestHostsArriveOneByOne(t *testing.T) {
	for _, built := range []*fabric.Topology{shapes.Torus([]int{5, 5}, 2), shapes.Random(16, 4, 2, 1)} {
		w := newWorld(t, built)
		var late []fabric.Host
		for _, v := range w.graph().Switches[2:] {
			late = append(late, v.Hosts...)
		}
		for _, host := range late {
			w.off[host.Node] = true
		}
		w.route()
		for _, host := range late {
			delete(w.off, host.Node)
			if c := w.repairQuietly(); c.VLs > 2 || len(c.Drop) > 0 {
				t.Fatalf("%d lanes, and %d switches drop", c.VLs, len(c.Drop))
			}
		}
	}
}

func TestNothingToRepairAfterARestart(t *testing.T) {
	w := newWorld(t, shapes.Random(20, 4, 2, 1))
	fresh := w.route()
	logged, err := json.Marshal(w.ledger)
	w.must(err)
	w.ledger = lash.Ledger{}
	w.must(json.Unmarshal(logged, &w.ledger))
	if c := w.repairTo(fresh); len(c.Drop)+len(c.Waves) > 0 {
		t.Error("there is something to send")
	}
}

func TestLowerBudgetListsThePairs(t *testing.T) {
	w := newWorld(t, torus(5, 5))
	w.route()
	for i, row := range w.ledger.Rows {
		w.ledger.Rows[i].Digits = strings.NewReplacer("0", "2", "1", "3").Replace(row.Digits) // the same lanes, two levels higher
	}
	w.budget = 3
	if c := w.repair(); len(c.Relevelled) == 0 || len(c.Drop) > 0 { // every path stays, and is safe on both levels
		t.Errorf("%d pairs changed level, and %d switches drop", len(c.Relevelled), len(c.Drop))
	}
}

// After a host has moved, its new switch still sends its LID on, and may be sent it back.
func TestDrainBesideAStaleEntry(t *testing.T) {
	w := newWorld(t, torus(4, 4))
	w.route()
	live := w.graph()
	w.cut[w.cables()[0]] = true
	g, held := w.graph(), live.Routes(w.tables)
	for s, v := range g.Switches {
		held[s][v.Hosts[0].LID] = v.Links[0].Port
	}
	c, err := lash.Repair(live, g, held, w.ledger, w.budget)
	w.must(err)
	w.checkSound(g, &c.Routing)
}
