package lash_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/lash"
)

// repairQuietly fails if a repair changes an SL or moves a healthy path.
func (w *world) repairQuietly() *lash.Change {
	w.Helper()
	g := w.graph()
	before := g.Routes(w.lfts)
	c := w.repair()
	moved := healthyMoved(g, before, c.Routes)
	if moved > 0 || len(c.SLChanged) > 0 || c.Paused > 0 {
		w.Fatalf("%d healthy paths moved, %d pairs changed SL, %d entries paused", moved, len(c.SLChanged), c.Paused)
	}
	return c
}

// repairTo fails unless a repair restores a routing.
func (w *world) repairTo(want *lash.Routing) *lash.Change {
	w.Helper()
	c := w.repair()
	if !sameRoutes(c.Routes, want.Routes) || !reflect.DeepEqual(c.Record, want.Record) {
		w.Fatalf("the routing is not as it was; %d pairs changed SL", len(c.SLChanged))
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
				change := w.repairQuietly()
				if len(change.Waves) != 1 {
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
		c := w.repairTo(fresh)
		if c.Paused > 0 || len(c.Drop) > 0 {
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
		before := detours(w.graph(), w.graph().Routes(w.lfts))
		c := w.repair()
		if len(c.SLChanged) > 0 || detours(w.graph(), c.Routes) >= before {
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
	held := g.Routes(w.lfts)
	for _, edit := range w.repair().Waves[0] {
		held[edit.Switch].Write(edit.Runs)
	}
	w.hold(g, held)
	w.repairTo(fresh)
}

func TestRebootedSwitchGetsItsLFTBack(t *testing.T) {
	w := newWorld(t, torus(5, 5))
	fresh := w.route()
	delete(w.lfts, w.graph().Switches[7].GUID)
	w.repairTo(fresh)
}

func TestPowerCutKeepsTheSLs(t *testing.T) {
	for _, built := range []*fabric.Topology{torus(6, 6), shapes.Cut(torus(6, 6), 3, 1), shapes.Random(32, 4, 2, 1)} {
		w := newWorld(t, built)
		w.route()
		clear(w.lfts)
		c := w.repairQuietly()
		if detours(w.graph(), c.Routes) > 0 {
			t.Errorf("%d detours", detours(w.graph(), c.Routes))
		}
	}
}

func TestSwitchReturnsWithItsSLs(t *testing.T) {
	w := newWorld(t, shapes.Shuffle(torus(7, 6), 1))
	fresh := w.route()
	w.off[w.graph().Switches[11].GUID] = true
	w.repair()
	clear(w.off)
	c := w.repair()
	if detours(w.graph(), c.Routes) > 0 || c.VLs > fresh.VLs+1 || len(c.SLChanged) > 0 {
		t.Errorf("%d detours on %d VLs; %d pairs changed SL", detours(w.graph(), c.Routes), c.VLs, len(c.SLChanged))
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
			c := w.repairQuietly()
			if c.VLs > 2 || len(c.Drop) > 0 {
				t.Fatalf("%d VLs, and %d switches drop", c.VLs, len(c.Drop))
			}
		}
	}
}

func TestNothingToRepairAfterARestart(t *testing.T) {
	w := newWorld(t, shapes.Random(20, 4, 2, 1))
	fresh := w.route()
	logged, err := json.Marshal(w.record)
	w.must(err)
	w.record = lash.Record{}
	w.must(json.Unmarshal(logged, &w.record))
	c := w.repairTo(fresh)
	if len(c.Drop)+len(c.Waves) > 0 {
		t.Error("there is something to send")
	}
}

func TestLowerBudgetListsThePairs(t *testing.T) {
	w := newWorld(t, torus(5, 5))
	w.route()
	for i, row := range w.record.Rows {
		// The same pairs together, two SLs higher.
		w.record.Rows[i].Digits = strings.NewReplacer("0", "2", "1", "3").Replace(row.Digits)
	}
	w.budget = 3
	c := w.repair()
	if len(c.SLChanged) == 0 || len(c.Drop) > 0 { // every path stays, and is safe on both SLs
		t.Errorf("%d pairs changed SL, and %d switches drop", len(c.SLChanged), len(c.Drop))
	}
}

// After a host has moved, its new switch still sends its LID on, and may be sent it back.
func TestDrainBesideAStaleEntry(t *testing.T) {
	w := newWorld(t, torus(4, 4))
	w.route()
	live := w.graph()
	w.cut[w.cables()[0]] = true
	g, held := w.graph(), live.Routes(w.lfts)
	for s, v := range g.Switches {
		held[s][v.Hosts[0].LID] = v.Links[0].Port
	}
	c, err := lash.Repair(live, g, held, w.record, w.budget)
	w.must(err)
	w.checkSound(g, &c.Routing)
}
