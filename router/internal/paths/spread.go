package paths

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
)

// A seat is a destination's number. A server's is its place in the lineup.
type seat struct {
	lid    events.LID
	number uint32
}

// spread fills the tables by arithmetic alone, on all cores.
//
// A switch with k ways to destination number d takes way (d / stride) mod k, where its stride is the product
// of the choices made on the climb to it. On a regular tree all paths to a destination then merge and descend
// by cables of their own, and no shift of the lineup puts two flows on one cable. Elsewhere the result is sound
// and roughly even.
func spread(n *Net, lineup []fabric.Host) {
	exits, seats, strides := exitsOf(n), destinationsOf(n, lineup), stridesOf(n)
	cores.Each(len(seats), func(from, to int) {
		w := newWays(exits)
		for home := fabric.Switch(from); int(home) < to; home++ {
			w.find(home)
			for _, seat := range seats[home] {
				n.Routes[home][seat.lid] = n.Graph.Homes[seat.lid].Port
			}
			for _, s := range w.near[1:] {
				fill(n, s, w.from[s].safest(), seats[home], strides[s])
			}
		}
	})
}

// fill sets one switch's entries for the LIDs of one home.
func fill(n *Net, s fabric.Switch, options []hop, seats []seat, stride uint32) {
	table, first := n.Routes[s], n.first[s]
	for _, seat := range seats {
		table[seat.lid] = events.Port(options[seat.number/stride%uint32(len(options))].channel - first)
	}
}

// destinationsOf returns the LIDs at each switch. Those that carry no load take their switch's number.
func destinationsOf(n *Net, lineup []fabric.Host) [][]seat {
	numbers := make([]uint32, len(n.Graph.Homes))
	for lid, home := range n.Graph.Homes {
		numbers[lid] = uint32(home.Switch)
	}
	for place, host := range lineup {
		numbers[host.LID] = uint32(place)
	}
	seats := make([][]seat, len(n.Graph.Switches))
	for lid, home := range n.Graph.Homes {
		if home.Switch != fabric.NoSwitch {
			seats[home.Switch] = append(seats[home.Switch], seat{events.LID(lid), numbers[lid]})
		}
	}
	return seats
}

// stridesOf gives the senders 1, and each switch above them a child's stride times that child's parents.
func stridesOf(n *Net) []uint32 {
	tiers := n.Graph.Distances(n.senders...)
	upward := slices.Clone(n.Order.Switches)
	slices.SortFunc(upward, func(a, b fabric.Switch) int { return cmp.Compare(tiers[a], tiers[b]) })
	strides := slices.Repeat([]uint32{1}, len(tiers))
	var parents []fabric.Switch
	for _, s := range upward {
		parents = parents[:0]
		for _, link := range n.Graph.Switches[s].Links {
			if tiers[link.To] > tiers[s] && !slices.Contains(parents, link.To) {
				parents = append(parents, link.To)
			}
		}
		for _, parent := range parents {
			strides[parent] = max(strides[parent], min(strides[s]*uint32(len(parents)), uint32(events.MaxLID)))
		}
	}
	return strides
}
