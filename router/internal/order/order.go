// Package order keeps one VL free of credit loops with a total order of the switches.
//
// A hop to an earlier switch goes up and a hop to a later one goes down. No path may turn from down to up, so
// no cycle of channels can wait on itself. If every switch but the first of its part has an earlier
// neighbour, the order is connected: every pair has a legal path, at worst by way of that first switch.
package order

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Order ranks the switches of a graph. It is never changed once made.
type Order struct {
	Switches []fabric.Switch
	rank     []int32
}

// New returns the order that lists every switch of a graph once.
func New(switches []fabric.Switch) *Order {
	o := &Order{switches, make([]int32, len(switches))}
	for rank, s := range switches {
		o.rank[s] = int32(rank)
	}
	return o
}

// Up says whether a hop goes up.
func (o *Order) Up(from, to fabric.Switch) bool { return o.rank[to] < o.rank[from] }

// Allows says whether a packet may pass through three switches in a row.
func (o *Order) Allows(from, via, to fabric.Switch) bool { return o.Up(from, via) || o.Up(to, via) }

// Candidate is an order that an engine offers, and the switches that it took for the top of the fabric.
type Candidate struct {
	*Order
	Roots []fabric.Switch
}

// GUIDs returns those of some switches, for the log.
func GUIDs(g *fabric.Graph, switches []fabric.Switch) (guids []events.GUID) {
	for _, s := range switches {
		guids = append(guids, g.Switches[s].GUID)
	}
	return guids
}

// Switches is the reverse of GUIDs, and leaves out those that are away.
func Switches(g *fabric.Graph, guids []events.GUID) []fabric.Switch {
	var switches []fabric.Switch
	for _, guid := range guids {
		s := g.Find(guid)
		if s != fabric.NoSwitch {
			switches = append(switches, s)
		}
	}
	return switches
}
