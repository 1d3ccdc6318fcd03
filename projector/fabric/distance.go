package fabric

import "slices"

// Unreached is the distance to a switch in another part.
const Unreached = -1

// Distances returns the hops from the nearest of the given switches to every switch.
func (g *Graph) Distances(from ...Switch) []int32 {
	hops := slices.Repeat([]int32{Unreached}, len(g.Switches))
	queue := append(make([]Switch, 0, len(g.Switches)), from...)
	for _, s := range from {
		hops[s] = 0
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, link := range g.Switches[queue[0]].Links {
			if hops[link.To] == Unreached {
				hops[link.To], queue = hops[queue[0]]+1, append(queue, link.To)
			}
		}
	}
	return hops
}

// Parts labels each switch with the lowest one that it can reach.
func (g *Graph) Parts() []Switch {
	parts := slices.Repeat([]Switch{NoSwitch}, len(g.Switches))
	queue := make([]Switch, 0, len(g.Switches))
	for first := range Switch(len(parts)) {
		if parts[first] != NoSwitch {
			continue
		}
		parts[first] = first
		for queue = append(queue, first); len(queue) > 0; queue = queue[1:] {
			for _, link := range g.Switches[queue[0]].Links {
				if parts[link.To] == NoSwitch {
					parts[link.To], queue = first, append(queue, link.To)
				}
			}
		}
	}
	return parts
}
