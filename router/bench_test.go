package router_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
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
			var began time.Time
			var routing []time.Duration
			r.OnPhase = func(next router.Phase) {
				if next == router.PhaseWaves {
					routing = append(routing, time.Since(began))
				}
				began = time.Now()
			}
			for b.Loop() {
				r.Decide()
			}
			slices.Sort(routing)
			b.ReportMetric(routing[len(routing)/2].Seconds()*1e3, "route-ms")
		})
	}
}

// BenchmarkDecide times Decide alone, after a place has failed and after it is back, in trees of 3,888 and 11,664
// hosts. A new place is one that the router has never seen. In a damaged tree, 2% of the cables have failed before.
func BenchmarkDecide(b *testing.B) {
	places := []string{"leaf5-%d:1", "leaf5-%d:19", "agg5-%d:19", "leaf6-%d", "agg7-%d", "core9-%d", "leaf0-0:2%d"}
	for _, pods := range []int{12, 36} {
		for _, condition := range []string{"whole", "damaged", "new"} {
			b.Run(fmt.Sprint(pods*18*18, "/", condition), func(b *testing.B) {
				w := newWorld(b, shapes.Tree3(pods, 18), auto)
				for i, place := range places {
					if condition == "new" {
						w.set(true, w.at(fmt.Sprintf(place, i+1))...)
					}
				}
				w.observe()
				w.Play(w.Decide())
				if condition == "damaged" {
					trunks := w.cables(true)
					rand.New(rand.NewPCG(1, 1)).Shuffle(len(trunks), reflect.Swapper(trunks))
					w.set(true, trunks[:len(trunks)/50]...)
					w.Play(w.Decide())
				}
				for i, place := range places {
					if condition != "new" {
						timeChange(w, true, fmt.Sprintf(place, i+1))
					}
					timeChange(w, false, fmt.Sprintf(place, i+1))
				}
			})
		}
	}
}

func timeChange(w *world, cut bool, place string) {
	w.set(cut, w.at(place)...)
	runtime.GC()
	var plan *events.Plan
	began := time.Now()
	pprof.Do(context.Background(), pprof.Labels("change", fmt.Sprint(place, " ", cut)), func(context.Context) {
		plan = w.Decide()
	})
	took := time.Since(began)
	w.Play(plan)
	fmt.Printf("%-12s cut=%-5t %8.2f ms %6d blocks %2d waves %q\n",
		place, cut, took.Seconds()*1e3, blocks(plan.Tables), len(plan.Waves), plan.Notes)
}
