package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
)

// carry adds pairs to the load of the path from a switch to a server, if the two are in one part.
func (n *Net) carry(s fabric.Switch, lid events.LID, pairs int64) {
	home := n.Graph.Homes[lid].Switch
	if pairs == 0 || n.parts[s] != n.parts[home] {
		return
	}
	for s != home {
		c := n.out(s, lid)
		c.load += pairs
		s = c.to
	}
}

// carryFrom adds pairs to the paths from a switch to every server. It takes all a hop at a time, so that the reads
// of memory overlap.
func (n *Net) carryFrom(s fabric.Switch, pairs int64) {
	type flow struct {
		at, home fabric.Switch
		lid      events.LID
		port     events.Port
	}
	const batch = 256
	flows := make([]flow, 0, batch)
	for lid := 0; lid < len(n.serves); {
		for ; lid < len(n.serves) && len(flows) < batch; lid++ {
			if home := n.Graph.Homes[lid].Switch; n.serves[lid] && home != s && n.parts[home] == n.parts[s] {
				flows = append(flows, flow{at: s, home: home, lid: events.LID(lid)})
			}
		}
		for len(flows) > 0 {
			for i := range flows {
				flows[i].port = n.Routes[flows[i].at][flows[i].lid]
			}
			onward := flows[:0]
			for _, f := range flows {
				c := n.channel(f.at, f.port)
				c.load, f.at = c.load+pairs, c.to
				if f.at != f.home {
					onward = append(onward, f)
				}
			}
			flows = onward
		}
	}
}

// carryAll adds (sign 1) or lifts (sign -1) all the traffic to a LID. Flows that meet go on as one.
func (n *Net) carryAll(lid events.LID, sign int64) {
	if !n.serves[lid] {
		return
	}
	home, passing, queue := n.Graph.Homes[lid].Switch, n.passing, n.queue[:0]
	for _, s := range n.senders {
		if s != home && n.parts[s] == n.parts[home] && n.servers[s] > 0 {
			passing[s], queue = sign*n.servers[s], append(queue, s)
		}
	}
	for i := 0; i < len(queue); i++ {
		c, pairs := n.out(queue[i], lid), passing[queue[i]]
		c.load, passing[queue[i]] = c.load+pairs, 0
		if c.to == home {
			continue
		}
		if passing[c.to] == 0 {
			queue = append(queue, c.to)
		}
		passing[c.to] += pairs
	}
	n.queue = queue
}

// carrySuspects adds the traffic that starts at them.
func (n *Net) carrySuspects(suspects []damage) {
	for _, w := range suspects {
		if len(w.switches) == len(n.Routes) {
			n.carryAll(w.lid, 1)
		} else if n.serves[w.lid] {
			for _, s := range w.switches {
				n.carry(s, w.lid, n.servers[s])
			}
		}
	}
}

// tally counts the loads anew. The routes must be sound.
func (n *Net) tally() {
	for id := range n.channels {
		n.channels[id].load = 0
	}
	shares := cores.Split((len(n.serves)+tallyBlock-1)/tallyBlock, func(from, to int) []channel {
		share, passing := *n, make([][tallyBlock]int32, len(n.servers))
		share.channels = slices.Clone(n.channels)
		for block := from; block < to; block++ {
			share.carryBlock(block*tallyBlock, passing)
		}
		return share.channels
	})
	for _, share := range shares {
		for id := range share {
			n.channels[id].load += share[id].load
		}
	}
}

const tallyBlock = 64

// carryBlock is carryAll for a block of LIDs. It reads each sender's LFT along the row, as it lies in memory, and
// follows the flows on from where they have met. Passing is all 0 before and after.
func (n *Net) carryBlock(first int, passing [][tallyBlock]int32) {
	var homes, parts [tallyBlock]fabric.Switch
	serves := n.serves[first:min(first+tallyBlock, len(n.serves))]
	for i := range serves {
		parts[i] = fabric.NoSwitch
		if serves[i] {
			homes[i] = n.Graph.Homes[first+i].Switch
			parts[i] = n.parts[homes[i]]
		}
	}
	met := make([]bool, len(passing))
	for _, s := range n.senders {
		channels, servers, part := n.channels[n.first[s]:], n.servers[s], n.parts[s]
		for i, port := range n.Routes[s][first:][:len(serves)] {
			if parts[i] == part && homes[i] != s {
				c := &channels[port]
				c.load += servers
				passing[c.to][i] += int32(servers)
				met[c.to] = true
			}
		}
	}
	for s := range fabric.Switch(len(met)) {
		for i := 0; met[s] && i < len(serves); i++ {
			if passing[s][i] != 0 {
				n.carry(s, events.LID(first+i), int64(passing[s][i]))
				passing[s][i] = 0
			}
		}
	}
}

// Peak returns the strain on the busiest channel.
func (n *Net) Peak() (peak int64) {
	for id := range n.channels {
		peak = max(peak, n.channels[id].strain())
	}
	return peak
}

// Floor returns a strain that no routes can stay under: that of some switch's cables, if its own servers'
// traffic is spread perfectly over them.
func (n *Net) Floor() (floor int64) {
	inPart := make([]int64, len(n.servers))
	for _, s := range n.senders {
		inPart[n.parts[s]] += n.servers[s]
	}
	for _, s := range n.senders {
		rate := int64(0)
		for _, link := range n.Graph.Switches[s].Links {
			rate += rateScale / int64(n.channel(s, link.Port).slowness)
		}
		floor = max(floor, n.servers[s]*(inPart[n.parts[s]]-n.servers[s])*rateScale/max(rate, 1))
	}
	return floor
}

// flows sets the pairs that each listed switch sends on. The list must hold all that are upstream of them,
// each after its next hop.
func (n *Net) flows(list []fabric.Switch, lid events.LID, pairs []int64) {
	for _, s := range list {
		pairs[s] = n.servers[s]
	}
	for i := len(list) - 1; i >= 0; i-- {
		next := n.next(list[i], lid)
		if next != fabric.NoSwitch {
			pairs[next] += pairs[list[i]]
		}
	}
}

func (n *Net) peakFrom(s fabric.Switch, lid events.LID) (peak int64) {
	for home := n.Graph.Homes[lid].Switch; s != home; {
		c := n.out(s, lid)
		peak, s = max(peak, c.strain()), c.to
	}
	return peak
}

// score is lower for better LFTs: the peak times the strain that all pairs meet on their way.
func (n *Net) score() float64 {
	var met float64
	for id := range n.channels {
		c := &n.channels[id]
		met += float64(float64(c.load) * float64(c.strain())) // rounded, so that no platform fuses the two steps
	}
	return float64(n.Peak()) * met
}

// even says whether all channels between the same two tiers bear the same strain, so that no search can help.
func (n *Net) even() bool {
	tiers := n.Graph.Distances(n.senders...)
	strains := make([][3]int64, len(tiers)+1) // plus 1, by tier and then down, across or up
	for s, v := range n.Graph.Switches {
		for _, link := range v.Links {
			usual := &strains[tiers[s]+1][tiers[link.To]-tiers[s]+1]
			strain := n.channel(fabric.Switch(s), link.Port).strain() + 1
			if *usual != 0 && *usual != strain {
				return false
			}
			*usual = strain
		}
	}
	return true
}
