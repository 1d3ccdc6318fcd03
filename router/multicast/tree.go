// Package multicast gives groups their MLIDs and MFT entries. It lays one spanning tree over the switches, and gives
// each group the part of it that joins its members. Any mix of such parts is free of loops, so a join or a leave needs
// no order of writes.
package multicast

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A spanningTree has a tree for each part of a graph.
type spanningTree struct {
	graph *fabric.Graph
	up    []fabric.Link // by switch: to its parent, or to NoSwitch
}

// lay hangs each switch on one neighbour that is earlier in an order, so no packet turns from down to up. It keeps
// to the cables in use where it can. It returns nil if the order lacks a switch, or leaves one nothing to hang on.
func lay(g *fabric.Graph, order []fabric.Switch, used fabric.Tree) *spanningTree {
	t := bare(g)
	rank := make([]int, len(g.Switches)) // from 1, once it has its place
	cost := make([]int, len(g.Switches)) // new cables on the way to the root
	parts, rooted := g.Parts(), map[fabric.Switch]bool{}
	for i, s := range order {
		v := &g.Switches[s]
		fresh := func(l fabric.Link) int {
			if used[v.GUID].Has(l.Port) {
				return 0
			}
			return 1
		}
		earlier := slices.DeleteFunc(slices.Clone(v.Links), func(l fabric.Link) bool { return rank[l.To] == 0 })
		rank[s] = i + 1
		if len(earlier) == 0 {
			if rooted[parts[s]] {
				return nil
			}
			rooted[parts[s]] = true
			continue
		}
		t.up[s] = slices.MinFunc(earlier, func(x, y fabric.Link) int {
			return cmp.Or(fresh(x)-fresh(y), cost[x.To]-cost[y.To], rank[x.To]-rank[y.To], cmp.Compare(y.Rate, x.Rate))
		})
		cost[s] = cost[t.up[s].To] + fresh(t.up[s])
	}
	for s, v := range g.Switches {
		if rank[s] == 0 && len(v.Links) > 0 {
			return nil
		}
	}
	return t
}

// bare returns the spanning tree that has no cables, on which packets stay within a switch.
func bare(g *fabric.Graph) *spanningTree {
	return &spanningTree{g, slices.Repeat([]fabric.Link{{To: fabric.NoSwitch}}, len(g.Switches))}
}

// entries returns a group's MFT entries. With nobody to receive there are none.
func (t *spanningTree) entries(members []fabric.Member) fabric.Tree {
	if !slices.ContainsFunc(members, func(m fabric.Member) bool { return m.Receives }) {
		return nil
	}
	stops := map[fabric.Switch]bool{}
	for _, member := range members {
		stops[t.graph.Find(member.Node)] = true
	}
	tree := t.span(stops)
	for _, member := range members {
		if member.Receives {
			tree[member.Node] = tree[member.Node].With(member.Port)
		}
	}
	return tree
}

// span returns both ends of the cables that join some switches.
func (t *spanningTree) span(stops map[fabric.Switch]bool) fabric.Tree {
	var roots []fabric.Switch
	climbed, children := map[fabric.Switch]bool{}, map[fabric.Switch][]fabric.Switch{}
	for s := range stops {
		for ; s != fabric.NoSwitch && !climbed[s]; s = t.up[s].To {
			climbed[s] = true
			if parent := t.up[s].To; parent == fabric.NoSwitch {
				roots = append(roots, s)
			} else {
				children[parent] = append(children[parent], s)
			}
		}
	}
	for _, top := range roots { // the path above the highest fork leads to nobody
		for !stops[top] && len(children[top]) == 1 {
			below := children[top][0]
			delete(children, top)
			top = below
		}
	}
	tree := fabric.Tree{}
	for parent, below := range children {
		for _, child := range below {
			upper, lower := t.graph.Switches[parent].GUID, t.graph.Switches[child].GUID
			tree[upper] = tree[upper].With(t.up[child].ToPort)
			tree[lower] = tree[lower].With(t.up[child].Port)
		}
	}
	return tree
}
