package verify

import (
	"fmt"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func eachTree(b *testing.B, run func(*testing.B, *fabric.Topology, *fabric.Graph, fabric.Routes)) {
	for _, size := range [][2]int{{12, 18}, {40, 32}} {
		b.Run(fmt.Sprint(size[0]*size[1]*size[1], "hosts"), func(b *testing.B) {
			tree := address(shapes.Tree3(size[0], size[1]), 1)
			g := graphOf(tree)
			b.ReportAllocs()
			run(b, tree, g, upDown(g, 0, g.BlankRoutes()))
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	eachTree(b, func(b *testing.B, _ *fabric.Topology, g *fabric.Graph, routes fabric.Routes) {
		for b.Loop() {
			Check(g, routes, nil)
		}
	})
}

func BenchmarkFirstWave(b *testing.B) {
	eachTree(b, func(b *testing.B, _ *fabric.Topology, g *fabric.Graph, routes fabric.Routes) {
		wave := waveBetween(g.BlankRoutes(), routes)
		for b.Loop() {
			b.StopTimer()
			blank := g.BlankRoutes()
			b.StartTimer()
			gate := NewGate(g, blank, nil)
			must(b, gate.Wave(wave), gate.Complete())
		}
	})
}

// BenchmarkRepair cuts a leaf's uplink. The first wave drops the entries that change, and the second writes them.
func BenchmarkRepair(b *testing.B) {
	eachTree(b, func(b *testing.B, tree *fabric.Topology, g *fabric.Graph, routes fabric.Routes) {
		leaf, err := tree.Find("leaf5-5")
		must(b, err)
		cut := without(tree, []fabric.Cable{fabric.CableAt(&leaf.Ports[leaf.PortCount])})
		healed := upDown(cut, 0, routes)
		between := common(routes, healed)
		drop, write := waveBetween(routes, between), waveBetween(between, healed)
		dropAgain, restore := waveBetween(healed, between), waveBetween(between, routes)
		gate := NewGate(g, routes, nil)
		must(b, gate.Complete())
		for b.Loop() {
			gate.Recable(cut)
			must(b, gate.Wave(drop), gate.Wave(write), gate.Complete())
			b.StopTimer()
			gate.Recable(g)
			must(b, gate.Wave(dropAgain), gate.Wave(restore), gate.Complete())
			b.StartTimer()
		}
		entries, _ := measure(write, gate.guids, len(gate.homes.now))
		b.ReportMetric(float64(entries), "entries/wave")
	})
}

func BenchmarkWaveWithSLs(b *testing.B) {
	g := graphOf(address(shapes.Torus([]int{6, 6, 6}, 1), 1))
	s := newStory(1)
	s.graph = g
	routes := upDown(g, 0, g.BlankRoutes())
	wave := fabric.Wave{{Switch: 0, Runs: fabric.LFT{}.Diff(routes[0])}}
	gate := NewGate(g, routes, s.someSLs())
	for b.Loop() {
		must(b, gate.Wave(wave))
	}
}
