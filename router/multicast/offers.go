package multicast

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// tries is how many roots are offered. Each costs the verifier a pass over the LFTs.
const tries = 8

// candidates yields spanning trees, the best first: along the order of the unicast routes, if they have one, which is
// always safe; around the cables in use; and then afresh from several roots, from the centre outward.
func candidates(g *fabric.Graph, order []fabric.Switch, used fabric.Tree) iter.Seq[*spanningTree] {
	return func(yield func(*spanningTree) bool) {
		offer := func(b *spanningTree) bool { return b == nil || yield(b) }
		if !offer(lay(g, order, used)) {
			return
		}
		roots := byCentrality(g)
		if len(used) > 0 && !offer(lay(g, outward(g, roots, used), used)) {
			return
		}
		for try := range min(tries, len(roots)) {
			from := try * len(roots) / min(tries, len(roots))
			if !offer(lay(g, outward(g, slices.Concat(roots[from:], roots[:from]), nil), nil)) {
				return
			}
		}
	}
}

// byCentrality lists the switches by their summed distance to those that have servers.
func byCentrality(g *fabric.Graph) []fabric.Switch {
	switches, far := make([]fabric.Switch, len(g.Switches)), make([]int, len(g.Switches))
	for s := range fabric.Switch(len(switches)) {
		switches[s] = s
		if g.Switches[s].Servers() > 0 {
			for other, hops := range g.Distances(s) {
				far[other] += int(hops)
			}
		}
	}
	slices.SortStableFunc(switches, func(a, b fabric.Switch) int { return far[a] - far[b] })
	return switches
}

// outward orders each part breadth-first from its first root. A switch brings along all that hangs on it by
// cables in use, so that lay can keep those.
func outward(g *fabric.Graph, roots []fabric.Switch, used fabric.Tree) (order []fabric.Switch) {
	placed := make([]bool, len(g.Switches))
	var place func(s fabric.Switch)
	place = func(s fabric.Switch) {
		if placed[s] {
			return
		}
		placed[s], order = true, append(order, s)
		for _, link := range g.Switches[s].Links {
			if used[g.Switches[s].GUID].Has(link.Port) {
				place(link.To)
			}
		}
	}
	for _, root := range roots {
		next := len(order)
		for place(root); next < len(order); next++ {
			for _, link := range g.Switches[order[next]].Links {
				place(link.To)
			}
		}
	}
	return order
}
