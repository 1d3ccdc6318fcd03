// Package paths fills and repairs forwarding LFTs on one VL, under an order of the switches.
// It is the machinery that the up/down and fat-tree engines share.
//
// The load of a channel is the number of ordered pairs of servers whose path crosses it. Its strain is that
// load divided by its rate, so evening out strain gives unequal links load in proportion.
package paths

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// Net is a graph, its order and its LFTs, with the load that those put on each channel.
type Net struct {
	Graph  *fabric.Graph
	Order  *order.Order
	Routes fabric.Routes

	journal *journal       // while the routes are borrowed
	closed  fabric.PortSet // no entry leads into these

	parts    []fabric.Switch
	first    []channelID // by switch: the channel of its port 0
	channels []channel
	servers  []int64         // by switch
	senders  []fabric.Switch // the switches with servers
	serves   []bool          // by LID: it is a server's

	passing []int64 // by switch: pairs on their way in carryAll, and otherwise 0
	queue   []fabric.Switch
}

// A channel is one direction of a cable, named by the port that it leaves from.
type channel struct {
	to       fabric.Switch
	slowness int32
	load     int64
}

type channelID int32

// rateScale over a link's rate is its slowness. It is large enough to tell the fastest rates apart.
const rateScale = 1 << 28

func (c *channel) strain() int64 { return c.load * int64(c.slowness) }

// bareNet returns a net that has no channels yet.
func bareNet(g *fabric.Graph, o *order.Order, routes fabric.Routes, parts []fabric.Switch) *Net {
	n := &Net{Graph: g, Order: o, Routes: routes, parts: parts}
	n.first, n.passing = make([]channelID, len(g.Switches)+1), make([]int64, len(g.Switches))
	for s := range g.Switches {
		n.first[s+1] = n.first[s] + channelID(len(g.Switches[s].Far))
	}
	n.count(everyServer)
	return n
}

// PartsOf returns those of a graph, which are the net's if it has the same cables. The net may be nil.
func (n *Net) PartsOf(g *fabric.Graph) []fabric.Switch {
	if n == nil || len(g.Switches) != len(n.parts) {
		return g.Parts()
	}
	for s := range g.Switches {
		if !g.Switches[s].SameCables(&n.Graph.Switches[s]) {
			return g.Parts()
		}
	}
	return n.parts
}

// lay gives a net its channels, with no load.
func (n *Net) lay() {
	n.channels = make([]channel, n.first[len(n.Graph.Switches)])
	for s := range fabric.Switch(len(n.Graph.Switches)) {
		n.cable(s)
	}
	n.rate()
}

// takeChannels is lay with the loads of an older net, whose memory it takes if it can.
func (n *Net) takeChannels(old *Net, to fabric.Numbers) {
	if !to.Keep(n.Graph) || !slices.Equal(n.first, old.first) {
		n.lay()
		for was, s := range to {
			if s == fabric.NoSwitch {
				continue
			}
			for _, link := range old.Graph.Switches[was].Links {
				if int(link.Port) < len(n.Graph.Switches[s].Far) {
					n.channel(s, link.Port).load = old.channel(fabric.Switch(was), link.Port).load
				}
			}
		}
		return
	}
	n.channels = old.channels
	recabled := false
	for s := range fabric.Switch(len(to)) {
		if !n.Graph.Switches[s].SameCables(&old.Graph.Switches[s]) {
			n.cable(s)
			recabled = true
		}
	}
	if recabled {
		n.rate()
	}
}

func (n *Net) cable(s fabric.Switch) {
	for port, to := range n.Graph.Switches[s].Far {
		n.channel(s, events.Port(port)).to = to
	}
}

// rate sets the channels' slowness. A link of unknown rate counts as one of the fastest.
func (n *Net) rate() {
	fastest := fabric.Rate(1)
	for _, v := range n.Graph.Switches {
		for _, link := range v.Links {
			fastest = max(fastest, link.Rate)
		}
	}
	for s, v := range n.Graph.Switches {
		for _, link := range v.Links {
			n.channel(fabric.Switch(s), link.Port).slowness = int32(rateScale / cmp.Or(link.Rate, fastest))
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
	id := n.first[s] + channelID(n.Routes[s][lid])
	if id < n.first[s+1] {
		return n.channels[id].to
	}
	return fabric.NoSwitch
}

// falls says whether the sound path from a switch only goes down.
func (n *Net) falls(s fabric.Switch, lid events.LID) bool {
	next := n.next(s, lid)
	return next == fabric.NoSwitch || n.Order.Up(next, s)
}

// mustFall says whether some neighbour sends the LID down to this switch.
func (n *Net) mustFall(s fabric.Switch, lid events.LID) bool {
	if !n.falls(s, lid) {
		return false
	}
	for _, link := range n.Graph.Switches[s].Links {
		if n.Order.Up(s, link.To) && n.Routes[link.To][lid] == link.ToPort {
			return true
		}
	}
	return false
}

// upstream appends to a list every switch whose path to the LID leads through one that is on it, each after its
// next hop. No listed switch may be among them.
func (n *Net) upstream(list []fabric.Switch, lid events.LID) []fabric.Switch {
	for i := 0; i < len(list); i++ {
		for _, link := range n.Graph.Switches[list[i]].Links {
			if n.Routes[link.To][lid] == link.ToPort {
				list = append(list, link.To)
			}
		}
	}
	return list
}

func (n *Net) inPart(s fabric.Switch, home fabric.Home) bool {
	return home.Switch != fabric.NoSwitch && n.parts[s] == n.parts[home.Switch]
}

func (n *Net) lidsInUse() (lids []events.LID) {
	for lid, home := range n.Graph.Homes {
		if home.Switch != fabric.NoSwitch {
			lids = append(lids, events.LID(lid))
		}
	}
	return lids
}
