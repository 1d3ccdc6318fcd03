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
	groups := twinsOf(n.Graph, exits)
	cores.Each(len(groups), 6, func() func(int) {
		f := filler{net: n, ways: newWays(exits), strides: strides}
		return func(i int) { f.fillTwins(groups[i], destinations) }
	})
}

// twinsOf groups the switches that have the same neighbours. One with none is alone.
func twinsOf(g *fabric.Graph, all []exits) (groups [][]fabric.Switch) {
	switches, first := allSwitches(g), 0
	slices.SortStableFunc(switches, func(a, b fabric.Switch) int { return all[a].compare(all[b]) })
	for i, s := range switches {
		if i == len(switches)-1 || len(g.Switches[s].Links) == 0 || all[s].compare(all[switches[i+1]]) != 0 {
			groups, first = append(groups, switches[first:i+1]), i+1
		}
	}
	return groups
}

// A filler sets the entries for some LIDs. Switches of one level choose alike, so it keeps the last choices.
type filler struct {
	net          *Net
	ways         *ways
	strides      []uint32 // by switch
	destinations []destination

	stride  uint32
	options int
	choices []uint8 // by destination
}

// fillTwins sets the entries for all their LIDs. A switch that is not their neighbour has the same ways to each, so
// its LFT is written in one go. The first twin and the neighbours are then put right for each of the others.
func (f *filler) fillTwins(twins []fabric.Switch, destinations [][]destination) {
	f.ways.find(twins[0])
	f.destinations, f.stride = f.destinations[:0], 0
	for _, home := range twins {
		f.destinations = append(f.destinations, destinations[home]...)
	}
	for _, s := range f.ways.near[1:] {
		f.fill(s)
	}
	for _, home := range twins {
		for _, destination := range destinations[home] {
			f.net.Routes[home][destination.lid] = f.net.Graph.Homes[destination.lid].Port
		}
	}
	for _, home := range twins[1:] {
		f.ways.find(home)
		f.destinations, f.stride = append(f.destinations[:0], destinations[home]...), 0
		f.fill(twins[0])
		for _, link := range f.net.Graph.Switches[home].Links {
			f.fill(link.To)
		}
	}
}

func (f *filler) fill(s fabric.Switch) {
	options, stride := f.ways.from[s].safest(), f.strides[s]
	if stride != f.stride || len(options) != f.options {
		f.stride, f.options, f.choices = stride, len(options), f.choices[:0]
		for _, destination := range f.destinations {
			f.choices = append(f.choices, uint8(destination.number/stride%uint32(len(options))))
		}
	}
	lft, first, choices := f.net.Routes[s], f.net.first[s], f.choices[:len(f.destinations)]
	for i, destination := range f.destinations {
		lft[destination.lid] = events.Port(options[choices[i]].channel - first)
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
