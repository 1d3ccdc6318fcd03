// Package paths fills and repairs forwarding tables on one lane, under an order of the switches.
// It is the machinery that the up/down and fat-tree engines share.
//
// The load of a channel is the number of ordered pairs of servers whose path crosses it. Its strain is that
// load divided by its rate, so evening out strain gives unequal links load in proportion.
package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/cores"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// Net is a graph, its order and its tables, with the load that those put on each channel.
type Net struct {
	Graph  *fabric.Graph
	Order  *order.Order
	Routes fabric.Routes

	parts    []fabric.Switch
	first    []channelID // by switch: the channel of its port 0
	channels []channel
	servers  []int64         // by switch
	senders  []fabric.Switch // the switches with servers
	serves   []bool          // by LID: it is a server's
}

// A channel is one direction of a cable, named by the port that it leaves from.
type channel struct {
	to       fabric.Switch
	slowness int32
	load     int64
}

type channelID int32

// pace over a link's rate is its slowness. It is large enough to tell the fastest rates apart.
const pace = 1 << 28

func (c *channel) strain() int64 { return c.load * int64(c.slowness) }

// NewNet returns a net that edits the given routes. Its loads are counted by the first Repair.
func NewNet(g *fabric.Graph, o *order.Order, routes fabric.Routes) *Net {
	n := &Net{Order: o, Routes: routes, first: make([]channelID, len(g.Switches)+1)}
	for s, v := range g.Switches {
		n.first[s+1] = n.first[s] + channelID(len(v.Far))
	}
	n.channels = make([]channel, n.first[len(g.Switches)])
	n.cable(g, g.Parts())
	n.count(everyServer)
	return n
}

// cable lays the channels along a graph's links. A link of unknown rate counts as one of the fastest.
func (n *Net) cable(g *fabric.Graph, parts []fabric.Switch) {
	n.Graph, n.parts = g, parts
	fastest := fabric.Rate(1)
	for s, v := range g.Switches {
		for port, to := range v.Far {
			n.channel(fabric.Switch(s), events.Port(port)).to = to
		}
		for _, link := range v.Links {
			fastest = max(fastest, link.Rate)
		}
	}
	for s, v := range g.Switches {
		for _, link := range v.Links {
			if link.Rate == 0 {
				link.Rate = fastest
			}
			n.channel(fabric.Switch(s), link.Port).slowness = int32(pace / link.Rate)
		}
	}
}

func everyServer(fabric.Host) bool { return true }

// count decides which servers' traffic makes up the loads.
func (n *Net) count(counts func(fabric.Host) bool) {
	n.servers, n.serves, n.senders = make([]int64, len(n.Graph.Switches)), make([]bool, len(n.Graph.Homes)), nil
	for s, v := range n.Graph.Switches {
		for _, host := range v.Hosts {
			if !host.InSwitch && counts(host) {
				n.servers[s]++
				n.serves[host.LID] = true
			}
		}
		if n.servers[s] > 0 {
			n.senders = append(n.senders, fabric.Switch(s))
		}
	}
}

func (n *Net) channel(s fabric.Switch, port events.Port) *channel {
	return &n.channels[n.first[s]+channelID(port)]
}

// out returns the channel by which a switch sends a LID. The entry must be part of a sound path.
func (n *Net) out(s fabric.Switch, lid events.LID) *channel { return n.channel(s, n.Routes[s][lid]) }

// next returns the switch that any entry leads to, or NoSwitch.
func (n *Net) next(s fabric.Switch, lid events.LID) fabric.Switch {
	if id := n.first[s] + channelID(n.Routes[s][lid]); id < n.first[s+1] {
		return n.channels[id].to
	}
	return fabric.NoSwitch
}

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

// carryAll adds (sign 1) or lifts (sign -1) all the traffic to a server.
func (n *Net) carryAll(lid events.LID, sign int64) {
	for _, s := range n.senders {
		n.carry(s, lid, sign*n.servers[s])
	}
}

// tally counts the loads anew. The routes must be sound.
func (n *Net) tally() {
	for id := range n.channels {
		n.channels[id].load = 0
	}
	shares := cores.Split(len(n.serves), func(from, to int) []channel {
		share := *n
		share.channels = slices.Clone(n.channels)
		for lid := from; lid < to; lid++ {
			if n.serves[lid] {
				share.carryAll(events.LID(lid), 1)
			}
		}
		return share.channels
	})
	for _, share := range shares {
		for id := range share {
			n.channels[id].load += share[id].load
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
			rate += pace / int64(n.channel(s, link.Port).slowness)
		}
		floor = max(floor, n.servers[s]*(inPart[n.parts[s]]-n.servers[s])*pace/max(rate, 1))
	}
	return floor
}
