package lash_test

import (
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/lash"
)

type sample struct {
	name  string
	built *fabric.Topology
}

func samples() []sample {
	return []sample{
		{"15x15", torus(15, 15)},
		{"6x6x6", torus(6, 6, 6)},
		{"8x8x8", torus(8, 8, 8)},
		{"9x9x9", torus(9, 9, 9)},
		{"8x8-cut-4", shapes.Cut(torus(8, 8), 4, 1)},
		{"6x6x6-cut-6", shapes.Cut(torus(6, 6, 6), 6, 1)},
		{"random-64", shapes.Random(64, 6, 4, 1)},
		{"random-256", shapes.Random(256, 8, 2, 1)},
	}
}

func BenchmarkRoute(b *testing.B) {
	for _, s := range samples() {
		b.Run(s.name, func(b *testing.B) {
			w := newWorld(b, shapes.Shuffle(s.built, 1))
			g, vls := w.graph(), 0
			for b.Loop() {
				r, err := lash.Route(g, 8)
				w.must(err)
				vls = r.VLs
			}
			b.ReportMetric(float64(vls), "VLs")
		})
	}
}

func BenchmarkRepair(b *testing.B) {
	for _, s := range samples() {
		b.Run(s.name, func(b *testing.B) {
			w := newWorld(b, shapes.Shuffle(s.built, 1))
			w.route()
			w.cut[w.cables()[0]] = true
			g := w.graph()
			held := g.Routes(w.lfts)
			for b.Loop() {
				_, err := lash.Repair(g, g, held, w.record, 8)
				w.must(err)
			}
		})
	}
}

func BenchmarkRecognise(b *testing.B) {
	for _, s := range append(samples(), sample{"tree-3584", shapes.Tree3(40, 32)}) {
		b.Run(s.name, func(b *testing.B) {
			g := newWorld(b, s.built).graph()
			for b.Loop() {
				lash.Shape(g)
			}
		})
	}
}
