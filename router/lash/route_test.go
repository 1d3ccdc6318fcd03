package lash_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/lash"
)

func torus(sides ...int) *fabric.Topology { return shapes.Torus(sides, 1) }

func mesh(sides ...int) *fabric.Topology { return shapes.Mesh(sides, 1) }

func TestVLsOnTori(t *testing.T) {
	for _, c := range []struct {
		sides []int
		vls   int
	}{
		{[]int{4, 4}, 1}, {[]int{5, 5}, 2}, {[]int{6, 6}, 2}, {[]int{7, 7}, 3}, {[]int{8, 8}, 3}, {[]int{9, 9}, 3},
		{[]int{10, 10}, 3}, {[]int{11, 11}, 3}, {[]int{12, 12}, 3},
		{[]int{13, 13}, 4}, {[]int{14, 14}, 4}, {[]int{15, 15}, 4},
		{[]int{4, 4, 4}, 1}, {[]int{5, 5, 5}, 3}, {[]int{6, 6, 6}, 4},
		{[]int{5, 6}, 2}, {[]int{12, 7}, 3}, {[]int{4, 6, 5}, 2},
		{[]int{2, 3, 4}, 1}, {[]int{3, 17}, 2}, {[]int{23}, 2},
	} {
		t.Run(fmt.Sprint(c.sides), func(t *testing.T) {
			r := newWorld(t, shapes.Shuffle(torus(c.sides...), 1)).route()
			if r.VLs > c.vls {
				t.Errorf("%d VLs, want at most %d", r.VLs, c.vls)
			}
		})
	}
}

func TestVLsElsewhere(t *testing.T) {
	for name, c := range map[string]struct {
		built *fabric.Topology
		vls   int
	}{
		"mesh":          {mesh(7, 5, 3), 1},
		"tree":          {shapes.Tree3(4, 3), 1},
		"parallel tree": {shapes.Tree2(6, 3, 4, 2), 1},
		"damaged torus": {shapes.Cut(torus(8, 8), 4, 1), 4},
		"random":        {shapes.Random(64, 6, 4, 1), 4},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t, shapes.Shuffle(c.built, 1)).route()
			if r.VLs > c.vls {
				t.Errorf("%d VLs, want at most %d", r.VLs, c.vls)
			}
		})
	}
}

func TestOddTorusIsEvenlyLoaded(t *testing.T) {
	w := newWorld(t, shapes.Shuffle(torus(9, 9), 2))
	load, want := verify.MaxLoad(w.graph(), w.route().Routes), 9*(1+2+3+4)
	if load != want {
		t.Errorf("the busiest channel has %d pairs, want %d", load, want)
	}
}

func TestParallelCablesShareTheLoad(t *testing.T) {
	w := newWorld(t, shapes.Torus([]int{2}, 4))
	load := verify.MaxLoad(w.graph(), w.route().Routes)
	if load != 8 {
		t.Errorf("the busiest of two cables has %d of 16 pairs", load)
	}
}

func TestOverBudget(t *testing.T) {
	g := newWorld(t, torus(8, 8)).graph()
	_, err := lash.Route(g, 2)
	if over, ok := errors.AsType[*lash.BudgetError](err); !ok || *over != (lash.BudgetError{Needed: 3, Budget: 2}) {
		t.Errorf("Route: %v", err)
	}
	if _, err = lash.Repair(g, g, g.BlankRoutes(), lash.Record{}, 2); !errors.As(err, new(*lash.BudgetError)) {
		t.Errorf("Repair: %v", err)
	}
}

func TestTightBudgetOnADamagedTorus(t *testing.T) {
	w := newWorld(t, shapes.Cut(torus(6, 6), 1, 1))
	w.budget = w.route().VLs - 1
	r, err := lash.Route(w.graph(), w.budget)
	if over, ok := errors.AsType[*lash.BudgetError](err); !ok {
		w.checkSound(w.graph(), r)
	} else if over.Needed <= w.budget {
		t.Errorf("%v", err)
	}
}

func TestFewHostsNeedFewVLs(t *testing.T) {
	w := newWorld(t, torus(8, 8))
	w.budget = 1
	for _, v := range w.graph().Switches[2:] {
		w.off[v.Hosts[0].Node] = true
	}
	w.route()
}

func TestOddFabrics(t *testing.T) {
	w := newWorld(t, shapes.FromCables(
		"host1:a", "host2:b", "a:b", "a:a", "b:bare", "host3:c", "host4:d", "c:d", "host5:alone", "e:f",
	))
	g := w.graph()
	g.Switches = append(g.Switches, fabric.Vertex{GUID: ^events.GUID(0)})
	r, err := lash.Route(g, 1)
	w.must(err)
	w.checkSound(g, r)

	empty := newWorld(t, fabric.NewTopology())
	empty.route()
	empty.repair()
}

func TestRouteIsRepeatable(t *testing.T) {
	for _, built := range []*fabric.Topology{torus(6, 5), shapes.Cut(torus(5, 5), 3, 1), shapes.Random(24, 4, 2, 1)} {
		w := newWorld(t, built)
		if !reflect.DeepEqual(w.route(), w.route()) {
			t.Error("two routes of one fabric differ")
		}
	}
}
