package shapes

import (
	"fmt"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Tree2 is a two-level fat tree: leafN has hosts of its own, and parallel cables to each spineN.
func Tree2(leaves, spines, hosts, parallel int) *fabric.Topology {
	return tree2(leaves, spines, hosts, parallel).Topology
}

func tree2(leaves, spines, hosts, parallel int) *wiring {
	w := newWiring()
	w.populate(numbered("leaf", leaves), hosts)
	for _, leaf := range numbered("leaf", leaves) {
		for _, spine := range numbered("spine", spines) {
			for range parallel {
				w.join(leaf, spine)
			}
		}
	}
	return w
}

// Tree3 is a three-level fat tree with pods*half*half hosts. Pod P has half leaves, leafP-N, and as many
// middle switches, aggP-N. The Nth middle switch of every pod is cabled to coreN-0, coreN-1 and so on.
func Tree3(pods, half int) *fabric.Topology {
	row := func(level string, n int) []string { return numbered(fmt.Sprintf("%s%d-", level, n), half) }
	w := newWiring()
	for pod := range pods {
		w.populate(row("leaf", pod), half)
	}
	for pod := range pods {
		for _, leaf := range row("leaf", pod) {
			w.fanOut(leaf, row("agg", pod)...)
		}
	}
	for pod := range pods {
		for n, agg := range row("agg", pod) {
			w.fanOut(agg, row("core", n)...)
		}
	}
	return w.Topology
}

// Crosslink is two trees whose leaves are joined in pairs, A to B and C to D. Routes that take those
// cables both before going up and after coming down can deadlock.
func Crosslink() *fabric.Topology {
	w := newWiring()
	w.populate([]string{"A", "B", "C", "D"}, 2)
	w.join("A", "x2")
	w.join("C", "x3")
	w.join("B", "y2")
	w.join("D", "y3")
	for _, tree := range []string{"x", "y"} {
		w.join(tree+"2", tree+"1")
		w.join(tree+"3", tree+"1")
	}
	w.join("A", "B")
	w.join("C", "D")
	return w.Topology
}

// Lopsided has a leaf, Q1, that reaches the others only by a cable to another leaf.
func Lopsided() *fabric.Topology {
	w := newWiring()
	w.populate([]string{"Q1", "Q2", "L2"}, 4)
	w.join("Q1", "top1")
	w.join("Q2", "top2")
	w.join("L2", "top2")
	w.join("Q1", "Q2")
	return w.Topology
}

// Service is a small two-level tree with a further host, hostioN, on each spine.
func Service() *fabric.Topology {
	const size = 4
	w := tree2(size, size, size, 1)
	for n, spine := range numbered("spine", size) {
		w.join(fmt.Sprint("hostio", n), spine)
	}
	return w.Topology
}

func (w *wiring) fanOut(from string, to ...string) {
	for _, name := range to {
		w.join(from, name)
	}
}
