// Package channels numbers the one-way channels of a graph, and the turns between them, so that LASH can keep its
// channel dependency graphs in arrays.
package channels

import (
	"cmp"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Channel is all the cables from one switch to a neighbour. Taking parallel cables as one is safe, since a
// credit loop among cables is also a loop among their channels.
type Channel int32

// None is no channel.
const None Channel = -1

// Turn is a channel together with one that may follow it.
type Turn int32

// Net numbers the channels by the switch they leave, then by the switch they enter.
type Net struct {
	*fabric.Graph
	// Merged has one link for each channel, in the same order. Searches of it do not depend on port numbers.
	Merged *fabric.Graph

	Tail, Head []fabric.Switch // by channel
	Back       []Channel       // by channel: the one in the other direction
	Ports      [][]events.Port // by channel: its cables at the tail, rising

	first     []Channel   // by switch, with one more at the end
	firstTurn []Turn      // by channel, with one more at the end
	byPort    [][]Channel // by switch and port
}

// New returns the channels of a graph.
func New(g *fabric.Graph) *Net {
	n := &Net{Graph: g, first: []Channel{0}, firstTurn: []Turn{0}}
	n.Merged = &fabric.Graph{Switches: make([]fabric.Vertex, len(g.Switches))}
	for s := range g.Switches {
		n.addChannels(fabric.Switch(s))
	}
	for c, head := range n.Head {
		n.Back = append(n.Back, n.Between(head, n.Tail[c]))
		n.firstTurn = append(n.firstTurn, n.firstTurn[c]+Turn(n.Degree(head)))
	}
	return n
}

func (n *Net) addChannels(s fabric.Switch) {
	links := slices.Clone(n.Switches[s].Links)
	slices.SortStableFunc(links, func(a, b fabric.Link) int { return cmp.Compare(a.To, b.To) })
	byPort := slices.Repeat([]Channel{None}, len(n.Switches[s].Far))
	var merged []fabric.Link
	for i, link := range links {
		if !n.cabled(link.To, s) {
			continue
		}
		if i == 0 || link.To != links[i-1].To {
			n.Tail, n.Head, n.Ports = append(n.Tail, s), append(n.Head, link.To), append(n.Ports, nil)
			merged = append(merged, link)
		}
		c := Channel(len(n.Head) - 1)
		n.Ports[c], byPort[link.Port] = append(n.Ports[c], link.Port), c
	}
	n.Merged.Switches[s].Links = merged
	n.first, n.byPort = append(n.first, Channel(len(n.Head))), append(n.byPort, byPort)
}

// cabled guards against a cable that only one of its ends has reported yet.
func (n *Net) cabled(from, to fabric.Switch) bool { return slices.Contains(n.Switches[from].Far, to) }

// Span returns the first channel that leaves a switch, and one past the last.
func (n *Net) Span(s fabric.Switch) (first, end Channel) { return n.first[s], n.first[s+1] }

// Out yields the channels that leave a switch.
func (n *Net) Out(s fabric.Switch) iter.Seq[Channel] {
	return func(yield func(Channel) bool) {
		for c, end := n.Span(s); c < end && yield(c); c++ {
		}
	}
}

// Degree counts a switch's neighbours.
func (n *Net) Degree(s fabric.Switch) int { return int(n.first[s+1] - n.first[s]) }

// Between returns the channel from one switch to another, or None.
func (n *Net) Between(from, to fabric.Switch) Channel {
	first, end := n.Span(from)
	i, found := slices.BinarySearch(n.Head[first:end], to)
	if found {
		return first + Channel(i)
	}
	return None
}

// At returns the channel that an LFT entry names, or None.
func (n *Net) At(s fabric.Switch, port events.Port) Channel {
	if byPort := n.byPort[s]; int(port) < len(byPort) {
		return byPort[port]
	}
	return None
}

// Turn numbers the step from one channel into another that leaves its head.
func (n *Net) Turn(in, out Channel) Turn { return n.firstTurn[in] + Turn(out-n.first[n.Head[in]]) }

// Turns counts the turns.
func (n *Net) Turns() int { return int(n.firstTurn[len(n.Head)]) }

// Parts lists the members of each connected part, in rising order.
func (n *Net) Parts() (parts [][]fabric.Switch) {
	hops := n.NoDistances()
	for s := range fabric.Switch(len(hops)) {
		members := n.Merged.BreadthFirst(hops, s)
		if members != nil {
			slices.Sort(members)
			parts = append(parts, members)
		}
	}
	return parts
}
