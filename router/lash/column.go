package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A column is all the switches' entries for one LID. They may be in any state.
type column struct {
	net    *channels.Net
	routes fabric.Routes
	lid    events.LID
}

func (c column) home() fabric.Home { return c.net.Homes[c.lid] }

func (c column) port(s fabric.Switch) events.Port { return c.routes[s][c.lid] }

func (c column) channel(s fabric.Switch) channels.Channel { return c.net.At(s, c.port(s)) }

// path appends the channels from a switch for as far as they go. The entries must not lead in a circle, except
// through the LID's own switch, whose entry may be from a time when the LID was elsewhere.
func (c column) path(p path, from fabric.Switch) path {
	for home := c.home().Switch; from != home; {
		next := c.channel(from)
		if next == channels.None {
			break
		}
		p, from = append(p, next), c.net.Head[next]
	}
	return p
}

// lost is the hop count of a switch whose entries do not lead to the LID's switch.
const lost = -1

// trace returns the switches whose entries lead to the LID's switch, each after its next hop, and the hops by switch.
func (c column) trace() (order []fabric.Switch, hops []int32) {
	const unknown = -2
	hops = slices.Repeat([]int32{unknown}, len(c.routes))
	order = make([]fabric.Switch, 0, len(hops))
	home := c.home().Switch
	if home != fabric.NoSwitch {
		order, hops[home] = append(order, home), 0
	}
	var trail []fabric.Switch
	for s := range fabric.Switch(len(hops)) {
		// Marking the trail as lost ends a walk that comes back on itself.
		for trail = trail[:0]; hops[s] == unknown; {
			hops[s], trail = lost, append(trail, s)
			next := c.channel(s)
			if next != channels.None {
				s = c.net.Head[next]
			}
		}
		if hops[s] == lost {
			continue
		}
		for _, before := range slices.Backward(trail) {
			order, hops[before], s = append(order, before), hops[s]+1, before
		}
	}
	return order, hops
}

// portUse counts, by switch and port, the entries that name it.
type portUse [][]int32

func newPortUse(net *channels.Net, routes fabric.Routes) portUse {
	use := make(portUse, len(routes))
	for s, lft := range routes {
		use[s] = make([]int32, len(net.Switches[s].Far))
		for _, port := range lft {
			if int(port) < len(use[s]) {
				use[s][port]++
			}
		}
	}
	return use
}

// unused returns, rising, the ports between switches that no entry names.
func (u portUse) unused(g *fabric.Graph) (ends []events.PortID) {
	for s, v := range g.Switches {
		for _, link := range v.Links {
			if u[s][link.Port] == 0 {
				ends = append(ends, events.PortID{Node: v.GUID, Port: link.Port})
			}
		}
	}
	return ends
}

func (u portUse) count(s fabric.Switch, port events.Port, by int32) {
	if int(port) < len(u[s]) {
		u[s][port] += by
	}
}

func (u portUse) names(s fabric.Switch, port events.Port) bool {
	return int(port) < len(u[s]) && u[s][port] > 0
}
