package paths

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Lineup returns the servers so that neighbours in the fabric are neighbours in the list: switch by switch,
// each followed by the nearest that is left, and on one switch by port.
func Lineup(g *fabric.Graph) []fabric.Host {
	var lineup []fabric.Host
	left := make([]bool, len(g.Switches))
	for s := range left {
		left[s] = g.Switches[s].Servers() > 0
	}
	for first := range fabric.Switch(len(left)) {
		for s := first; s != fabric.NoSwitch && left[s]; s = nearest(g, s, left) {
			left[s] = false
			lineup = append(lineup, g.Switches[s].Hosts...)
		}
	}
	return slices.DeleteFunc(lineup, func(host fabric.Host) bool { return host.InSwitch })
}

// nearest returns the lowest of the wanted switches that are fewest hops away, or NoSwitch.
func nearest(g *fabric.Graph, from fabric.Switch, wanted []bool) fabric.Switch {
	seen := make([]bool, len(wanted))
	seen[from] = true
	found := fabric.NoSwitch
	for ring := []fabric.Switch{from}; len(ring) > 0 && found == fabric.NoSwitch; {
		var outer []fabric.Switch
		for _, s := range ring {
			for _, link := range g.Switches[s].Links {
				if seen[link.To] {
					continue
				}
				seen[link.To], outer = true, append(outer, link.To)
				if wanted[link.To] && (found == fabric.NoSwitch || link.To < found) {
					found = link.To
				}
			}
		}
		ring = outer
	}
	return found
}

// A hop is a link as the search for paths needs it.
type hop struct {
	to      fabric.Switch
	channel channelID
}

// exitsOf are some hops from one switch.
type exits struct{ down, up []hop }

// safest returns the hops down if there are any, since others may then follow the switch down.
func (e exits) safest() []hop {
	if len(e.down) > 0 {
		return e.down
	}
	return e.up
}

// exitsOf returns each switch's links in an order that means the same all over a regular tree, however it is
// cabled: one cable to each neighbour, then a second to each, and the neighbours as a breadth-first search
// from one leaf meets them. That search keeps together the switches that lead to the same tops.
func exitsOf(n *Net) []exits {
	met := breadthFirstNumbers(n)
	all, cables := make([]exits, len(met)), make([]int, len(met))
	var place [256]int // by port
	var links []fabric.Link
	for s := range fabric.Switch(len(all)) {
		links = append(links[:0], n.Graph.Switches[s].Links...)
		for _, link := range links {
			place[link.Port] = cables[link.To]*len(all) + met[link.To]
			cables[link.To]++
		}
		slices.SortFunc(links, func(a, b fabric.Link) int { return cmp.Compare(place[a.Port], place[b.Port]) })
		for _, link := range links {
			cables[link.To] = 0
			h := (hop{link.To, n.first[s] + channelID(link.Port)})
			if n.Order.Up(s, link.To) {
				all[s].up = append(all[s].up, h)
			} else {
				all[s].down = append(all[s].down, h)
			}
		}
	}
	return all
}

// breadthFirstNumbers numbers the switches, in each part from its first sender.
func breadthFirstNumbers(n *Net) []int {
	numbers, hops, next := make([]int, len(n.Graph.Switches)), n.Graph.NoDistances(), 0
	for _, start := range slices.Concat(n.senders, n.Order.Switches) {
		for _, s := range n.Graph.BreadthFirst(hops, start) {
			numbers[s] = next
			next++
		}
	}
	return numbers
}
