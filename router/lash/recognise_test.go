package lash_test

import (
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/lash"
)

func TestRecognise(t *testing.T) {
	for want, built := range map[string]*fabric.Topology{
		"6x6x6 torus, 2 cables missing": shapes.Cut(torus(6, 6, 6), 2, 1),
		"5x5 torus, 1 cable missing":    shapes.Cut(torus(5, 5), 1, 1),
		"9x4x3x2 torus":                 torus(2, 3, 4, 9),
		"4x4x4 torus":                   torus(4, 4, 4),
		"3x3 torus":                     torus(3, 3),
		"2x2x2 torus":                   torus(2, 2, 2),
		"ring of 7":                     torus(7),
		"7x4x2 mesh":                    mesh(4, 2, 7),
		"2x2x2 mesh":                    mesh(2, 2, 2),
	} {
		got, ok := lash.Shape(newWorld(t, shapes.Shuffle(built, 1)).graph())
		if got != want || !ok {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRecogniseDamage(t *testing.T) {
	for seed := range uint64(40) {
		for shape, built := range map[string]*fabric.Topology{
			"8x8 torus": torus(8, 8), "5x4x3 torus": torus(3, 4, 5), "9x7 mesh": mesh(7, 9),
		} {
			w := newWorld(t, shapes.Shuffle(built, seed))
			w.off[w.graph().Switches[0].GUID] = true
			for i, cables := 0, w.cables(); i < 3; i++ {
				w.cut[cables[(i+1)*len(cables)/4]] = true
			}
			want := shape + ", 1 switch missing"
			got, _ := lash.Shape(w.graph())
			if !strings.HasPrefix(got, want) {
				t.Errorf("seed %d: got %q, want %q", seed, got, want)
			}
		}
	}
}

func TestRecogniseSaysNo(t *testing.T) {
	for name, built := range map[string]*fabric.Topology{
		"nothing":    fabric.NewTopology(),
		"one spine":  shapes.Tree2(2, 1, 2, 1),
		"two by two": shapes.Tree2(2, 2, 2, 1),
		"star":       shapes.Tree2(20, 1, 1, 1),
		"tree2":      shapes.Tree2(36, 18, 2, 1),
		"tree3":      shapes.Tree3(4, 2),
		"small":      shapes.Tree3(2, 2),
		"crosslink":  shapes.Crosslink(),
		"lopsided":   shapes.Lopsided(),
		"random":     shapes.Random(64, 6, 1, 1),
		"sparse":     shapes.Random(64, 3, 1, 1),
	} {
		got, ok := lash.Shape(newWorld(t, built).graph())
		if ok {
			t.Errorf("%s is taken for %q", name, got)
		}
	}
}
