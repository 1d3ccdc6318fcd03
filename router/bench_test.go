package router_test

import (
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

func BenchmarkBringUp(b *testing.B) {
	tree := shapes.Tree3(12, 18)
	for _, test := range []struct {
		name string
		tree *fabric.Topology
	}{{"regular", tree}, {"damaged", shapes.Shuffle(shapes.Cut(tree, 78, 1), 1)}} {
		b.Run(test.name, func(b *testing.B) {
			r := whatif.Rehearse(test.tree, auto)
			for b.Loop() {
				r.Decide()
			}
		})
	}
}

// BenchmarkRepair times Decide alone, after each place has failed in a tree of 3,888 hosts.
func BenchmarkRepair(b *testing.B) {
	for _, place := range []string{"leaf5-5:19", "leaf0-0:19", "agg5-5:19", "core5-5", "agg5-5", "leaf5-5"} {
		b.Run(place, func(b *testing.B) {
			w := newWorld(b, shapes.Tree3(12, 18), auto)
			for b.Loop() {
				b.StopTimer()
				w.set(false, w.at(place)...)
				w.Play(w.Decide())
				w.set(true, w.at(place)...)
				b.StartTimer()
				plan := w.Decide()
				b.StopTimer()
				w.Play(plan)
				b.ReportMetric(float64(blocks(plan.Tables)), "blocks")
				b.ReportMetric(float64(len(plan.Waves)), "waves")
				b.StartTimer()
			}
		})
	}
}
