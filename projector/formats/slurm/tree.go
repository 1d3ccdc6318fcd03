package slurm

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// placeHosts puts each host below the fullest of its switches, so that hosts which share their rails stay together.
// Both results are by switch: the leaf that it becomes, if any, and the leaf that has most of its hosts.
func placeHosts(hosts [][]string) (leaves, standsFor []*treeSwitch) {
	leaves, standsFor = make([]*treeSwitch, len(hosts)), make([]*treeSwitch, len(hosts))
	fullest := make([]int, len(hosts))
	for s := range fullest {
		fullest[s] = s
	}
	slices.SortStableFunc(fullest, func(a, b int) int { return len(hosts[b]) - len(hosts[a]) })
	homes := map[string]*treeSwitch{}
	for _, s := range fullest {
		leaf, shares := new(treeSwitch), map[*treeSwitch]int{}
		for _, host := range hosts[s] {
			if homes[host] == nil {
				homes[host], leaves[s], leaf.hosts = leaf, leaf, append(leaf.hosts, host)
			}
			shares[homes[host]]++
			if shares[homes[host]] > shares[standsFor[s]] {
				standsFor[s] = homes[host]
			}
		}
		standsFor[s] = cmp.Or(leaves[s], standsFor[s])
	}
	return leaves, standsFor
}

// A gap is a way between two leaves.
type gap struct {
	from, to *treeSwitch
	cables   int32
}

// gapsBetween returns enough of the ways between leaves to hold the shortest between any two sets of them, shortest
// first. It gives each switch to the nearest leaf, and looks at the cables on the borders.
func gapsBetween(g *fabric.Graph, standsFor []*treeSwitch) (gaps []gap) {
	nearest, hops := slices.Clone(standsFor), g.NoDistances()
	var leaves []fabric.Switch
	for s, leaf := range nearest {
		if leaf != nil {
			leaves = append(leaves, fabric.Switch(s))
		}
	}
	for _, s := range g.BreadthFirst(hops, leaves...) {
		for _, link := range g.Switches[s].Links {
			if far := link.To; nearest[far] == nil {
				nearest[far] = nearest[s]
			} else if nearest[far] != nearest[s] {
				gaps = append(gaps, gap{nearest[s], nearest[far], hops[s] + 1 + hops[far]})
			}
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(a.cables, b.cables) })
	return gaps
}

// close gives the gap's leaves a common ancestor. Gaps of one length that touch share theirs.
func (g gap) close() {
	top, other := g.from.top(), g.to.top()
	if top == other {
		return
	}
	if top.span != g.cables {
		above := &treeSwitch{span: g.cables}
		above.adopt(top)
		top = above
	}
	if other.span == g.cables {
		top.adopt(other.children...)
	} else {
		top.adopt(other)
	}
}

func (b *treeSwitch) top() *treeSwitch {
	for b.parent != nil {
		b = b.parent
	}
	return b
}

func (b *treeSwitch) adopt(children ...*treeSwitch) {
	for _, child := range children {
		child.parent, b.children = b, append(b.children, child)
	}
}
