package fabric

import "slices"

// Levels returns each switch's distance from the leaves, given how many hosts each has. A leaf has hosts, and at
// most half of its cables lead to switches with more, since a spine may have a few hosts too.
func Levels(g *Graph, hosts []int) []int32 {
	var leaves []Switch
	for s, v := range g.Switches {
		busier := 0
		for _, link := range v.Links {
			if hosts[link.To] > hosts[s] {
				busier++
			}
		}
		if hosts[s] > 0 && 2*busier <= len(v.Links) {
			leaves = append(leaves, Switch(s))
		}
	}
	return g.Distances(leaves...)
}

// TreeLevels is Levels, in which a leaf or a pod with no hosts is Unreached, and not above the spines.
func TreeLevels(g *Graph, hosts []int) []int32 {
	levels := Levels(g, hosts)
	for level := int32(2); slices.Contains(levels, level); level++ {
		for s := range Switch(len(levels)) {
			if levels[s] == level && hosts[s] == 0 && joinsNothing(g, levels, s) {
				levels[s] = Unreached
			}
		}
	}
	return levels
}

// joinsNothing says whether a switch has none below it, or several that one switch further down joins already.
func joinsNothing(g *Graph, levels []int32, top Switch) bool {
	below := func(s Switch) (lower []Switch) {
		for _, link := range g.Switches[s].Links {
			if levels[link.To] == levels[s]-1 {
				lower = append(lower, link.To)
			}
		}
		slices.Sort(lower)
		return slices.Compact(lower)
	}
	lower := below(top)
	if len(lower) < 2 {
		return len(lower) == 0
	}
	common := below(lower[0])
	for i := 1; i < len(lower) && len(common) > 0; i++ {
		own := below(lower[i])
		common = slices.DeleteFunc(common, func(s Switch) bool { return !slices.Contains(own, s) })
	}
	return len(common) > 0
}
