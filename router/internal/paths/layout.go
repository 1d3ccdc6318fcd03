package paths

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
)

// Lineup returns the servers so that neighbours in the fabric are neighbours in the list: switch by switch,
// each followed by the nearest that is left, and on one switch by port.
func Lineup(g *fabric.Graph) []fabric.Host {
	lineup := make([]fabric.Host, 0, len(g.Homes))
	left := make([]bool, len(g.Switches))
	for s := range left {
		left[s] = g.Switches[s].Servers() > 0
	}
	search := ringSearch{g: g, seen: make([]int, len(left))}
	for first := range fabric.Switch(len(left)) {
		for s := first; s != fabric.NoSwitch && left[s]; s = search.nearest(s, left) {
			left[s] = false
			lineup = append(lineup, g.Switches[s].Hosts...)
		}
	}
	return slices.DeleteFunc(lineup, func(host fabric.Host) bool { return host.InSwitch })
}

type ringSearch struct {
	g     *fabric.Graph
	round int
	seen  []int // by switch: the round in which it was
	queue []fabric.Switch
}

// nearest returns the lowest of the wanted switches that are fewest hops away, or NoSwitch.
func (r *ringSearch) nearest(from fabric.Switch, wanted []bool) fabric.Switch {
	r.round++
	r.seen[from], r.queue = r.round, append(r.queue[:0], from)
	found := fabric.NoSwitch
	for first := 0; first < len(r.queue) && found == fabric.NoSwitch; {
		ring := r.queue[first:]
		first = len(r.queue)
		for _, s := range ring {
			for _, link := range r.g.Switches[s].Links {
				if r.seen[link.To] == r.round {
					continue
				}
				r.seen[link.To], r.queue = r.round, append(r.queue, link.To)
				if wanted[link.To] && (found == fabric.NoSwitch || link.To < found) {
					found = link.To
				}
			}
		}
	}
	return found
}

// A hop is a link as the search for paths needs it.
type hop struct {
	to      fabric.Switch
	channel channelID
}

// exits are some hops from one switch.
type exits struct{ down, up []hop }

// safest returns the hops down if there are any, since others may then follow the switch down.
func (e exits) safest() []hop {
	if len(e.down) > 0 {
		return e.down
	}
	return e.up
}

// compare orders exits by where they lead.
func (e exits) compare(other exits) int {
	byEnd := func(a, b hop) int { return cmp.Compare(a.to, b.to) }
	return cmp.Or(slices.CompareFunc(e.up, other.up, byEnd), slices.CompareFunc(e.down, other.down, byEnd))
}

func (e exits) leadTo(s fabric.Switch) bool {
	there := func(h hop) bool { return h.to == s }
	return slices.ContainsFunc(e.down, there) || slices.ContainsFunc(e.up, there)
}

// where returns those that lead to some switches.
func (e exits) where(wanted func(fabric.Switch) bool) exits {
	return exits{hopsWhere(e.down, wanted), hopsWhere(e.up, wanted)}
}

func hopsWhere(hops []hop, wanted func(fabric.Switch) bool) (some []hop) {
	for _, h := range hops {
		if wanted(h.to) {
			some = append(some, h)
		}
	}
	return some
}

// exitsOf returns each switch's links in an order that means the same all over a regular tree, however it is
// cabled: one cable to each neighbour, then a second to each, and the neighbours as a breadth-first search
// from one leaf meets them. That search keeps together the switches that lead to the same tops.
func exitsOf(n *Net) []exits {
	met := breadthFirstNumbers(n)
	all, store := make([]exits, len(met)), make([]hop, len(n.channels))
	cores.Each(len(all), 64, func() func(int) {
		cables, places := make([]uint8, len(met)), []uint64(nil)
		return func(at int) {
			s, links := fabric.Switch(at), n.Graph.Switches[at].Links
			places = places[:0] // from the high bits down: up or not, which cable, the neighbour's number, the link
			downs := 0
			for i, link := range links {
				place := uint64(cables[link.To])<<40 | uint64(met[link.To])<<8 | uint64(i)
				if n.Order.Up(s, link.To) {
					place |= 1 << 48
				} else {
					downs++
				}
				places = append(places, place)
				cables[link.To]++
			}
			slices.Sort(places)
			hops := store[n.first[s]:][:len(links)]
			for i, place := range places {
				link := links[uint8(place)]
				hops[i], cables[link.To] = hop{link.To, n.first[s] + channelID(link.Port)}, 0
			}
			all[s] = exits{hops[:downs], hops[downs:]}
		}
	})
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
