package lash_test

import (
	"errors"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/lash"
)

// TestMain fixes the seed, which -rapid.seed can still override.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func anyFabric(t *rapid.T) *fabric.Topology {
	seed, hosts := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 2).Draw(t, "hosts")
	sides := rapid.SliceOfN(rapid.IntRange(2, 6), 1, 2).Draw(t, "sides")
	var built *fabric.Topology
	switch rapid.SampledFrom([]string{"torus", "random", "mesh", "tree"}).Draw(t, "shape") {
	case "torus":
		built = shapes.Torus(sides, hosts)
	case "mesh":
		built = shapes.Mesh(sides, hosts)
	case "random":
		built = shapes.Random(4*sides[0], rapid.IntRange(2, 5).Draw(t, "degree"), hosts, seed)
	default:
		built = shapes.Tree2(sides[0], sides[len(sides)-1], hosts, hosts)
	}
	return shapes.Shuffle(shapes.Cut(built, rapid.IntRange(0, 2).Draw(t, "cuts"), seed), seed)
}

// randomChange changes the fabric or its LFTs in some way.
func (w *world) randomChange(t *rapid.T) {
	node := rapid.SampledFrom(w.built.Sorted()).Draw(t, "node")
	port := rapid.SampledFrom(node.Ports).Draw(t, "port")
	switch rapid.SampledFrom([]string{"cable", "node", "restore", "reboot", "scribble", "swap"}).Draw(t, "change") {
	case "cable":
		w.cut[port.PortID] = !w.cut[port.PortID]
	case "node":
		w.off[node.GUID] = !w.off[node.GUID]
	case "restore":
		clear(w.cut)
		clear(w.off)
	case "reboot":
		delete(w.lfts, node.GUID)
	case "scribble":
		for lid := range w.lfts[node.GUID] {
			w.lfts[node.GUID][lid] = events.Port((lid + int(port.Port)) % (len(node.Ports) + 1))
		}
	case "swap":
		other := rapid.SampledFrom(w.built.Sorted()).Draw(t, "other")
		for a := range node.Addressed() {
			for b := range other.Addressed() {
				a.LID, b.LID = b.LID, a.LID
			}
		}
	}
}

// applyPartly writes some of a change's waves, and some edits of the next.
func (w *world) applyPartly(t *rapid.T, g *fabric.Graph, c *lash.Change) {
	held, edits := g.Routes(w.lfts), slices.Concat(c.Drop, slices.Concat(c.Waves...))
	landed := len(edits)
	if rapid.IntRange(0, 2).Draw(t, "interrupted") == 2 {
		landed = rapid.IntRange(0, len(edits)).Draw(t, "landed")
	}
	for _, edit := range edits[:landed] {
		held[edit.Switch].Write(edit.Runs)
	}
	w.hold(g, held)
	if landed >= len(c.Drop) {
		w.record = c.Record
	}
}

func TestAnyHistoryIsRepaired(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, anyFabric(t))
		vls := w.route().VLs
		w.budget = vls + rapid.IntRange(0, 3).Draw(t, "spare VLs")
		for range 8 {
			for range rapid.IntRange(1, 2).Draw(t, "mishaps") {
				w.randomChange(t)
			}
			g := w.graph()
			c, err := lash.Repair(g, g, g.Routes(w.lfts), w.record, w.budget)
			if errors.As(err, new(*lash.BudgetError)) {
				return
			}
			w.must(err)
			w.checkChange(g, c)
			w.checkSLChanged(g, c)
			w.applyPartly(t, g, c)
		}
	})
}

func TestAnyHistoryCanBeDrained(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, anyFabric(t))
		w.route()
		for range rapid.IntRange(0, 3).Draw(t, "mishaps") {
			w.randomChange(t)
		}
		live, cables := w.graph(), w.cables()
		if len(cables) == 0 {
			return
		}
		w.cut[rapid.SampledFrom(cables).Draw(t, "drained")] = true
		g := w.graph()
		c, err := lash.Repair(live, g, live.Routes(w.lfts), w.record, w.budget)
		w.must(err)
		w.checkSound(g, &c.Routing)
		w.checkWaves(live, c)
	})
}

// checkSLChanged fails if a pair that could have connections changes SL and is not listed.
func (w *world) checkSLChanged(g *fabric.Graph, c *lash.Change) {
	before := w.record.SLs(g)
	connected := func(s fabric.Switch) bool {
		v := g.Switches[s]
		return len(v.Hosts) > 0 && w.record.Rows.Row(v.GUID) >= 0 && !slices.Contains(w.record.Dormant, v.GUID)
	}
	for b := range fabric.Switch(len(before)) {
		for a := range b {
			// SL 0 may also stand for none.
			changed := connected(a) && connected(b) && before[a][b] != c.SLs[a][b]
			listed := slices.Contains(c.SLChanged, lash.Pair{A: a, B: b})
			if listed != changed && (listed || before[a][b] > 0) {
				w.Fatalf("switches %d and %d: SL %d becomes %d, listed %t", a, b, before[a][b], c.SLs[a][b], listed)
			}
		}
	}
}

func TestCutsMoveNoHealthyPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, anyFabric(t))
		w.route()
		for i := 0; i < 4 && len(w.cables()) > 0; i++ {
			w.cut[rapid.SampledFrom(w.cables()).Draw(t, "cable")] = true
			g, twin := w.graph(), *w
			twin.lfts = maps.Clone(w.lfts)
			before := g.Routes(w.lfts)
			c := w.repair()
			moved := healthyMoved(g, before, c.Routes)
			if moved > 0 {
				t.Fatalf("%d healthy paths moved", moved)
			}
			if !reflect.DeepEqual(c, twin.repair()) {
				t.Fatalf("two repairs of one state differ")
			}
			again := w.repair()
			if len(again.Drop)+len(again.Waves) > 0 {
				t.Fatalf("a second repair has something to send")
			}
		}
	})
}
