package paths

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
)

// A destination is a LID and its number. A server's number is its place in the lineup.
type destination struct {
	lid    events.LID
	number uint32
}

// spread fills the LFTs by arithmetic alone, on all cores.
//
// A switch with k ways to destination number d takes way (d / stride) mod k, where its stride is the product
// of the choices made on the climb to it. On a regular tree all paths to a destination then merge and descend
// by cables of their own, and no shift of the lineup puts two flows on one cable. Elsewhere the result is sound
// and roughly even.
func spread(n *Net, lineup []fabric.Host) {
	exits, destinations, strides := exitsOf(n), destinationsOf(n, lineup), stridesOf(n)
	cores.Each(len(destinations), func(from, to int) {
		w := newWays(exits)
		for home := fabric.Switch(from); int(home) < to; home++ {
			w.find(home)
			for _, destination := range destinations[home] {
				n.Routes[home][destination.lid] = n.Graph.Homes[destination.lid].Port
			}
			for _, s := range w.near[1:] {
				fill(n, s, w.from[s].safest(), destinations[home], strides[s])
			}
		}
	})
}

// fill sets one switch's entries for the LIDs of one home.
func fill(n *Net, s fabric.Switch, options []hop, destinations []destination, stride uint32) {
	lft, first := n.Routes[s], n.first[s]
	for _, destination := range destinations {
		lft[destination.lid] = events.Port(options[destination.number/stride%uint32(len(options))].channel - first)
	}
}

// destinationsOf returns the LIDs at each switch. Those that carry no load take their switch's number.
func destinationsOf(n *Net, lineup []fabric.Host) [][]destination {
	numbers := make([]uint32, len(n.Graph.Homes))
	for lid, home := range n.Graph.Homes {
		numbers[lid] = uint32(home.Switch)
	}
	for place, host := range lineup {
		numbers[host.LID] = uint32(place)
	}
	destinations := make([][]destination, len(n.Graph.Switches))
	for lid, home := range n.Graph.Homes {
		if home.Switch != fabric.NoSwitch {
			destinations[home.Switch] = append(destinations[home.Switch], destination{events.LID(lid), numbers[lid]})
		}
	}
	return destinations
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
