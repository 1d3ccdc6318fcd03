package paths

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A balancer reroutes one destination at a time: it lifts that traffic, gives every switch the way with the
// least summed strain, and puts the traffic back. Flows to one destination never compete in a permutation,
// and with their own load lifted they merge, which leaves the other cables to other destinations.
type balancer struct {
	*Net
	ways    *ways
	cost    []int64 // by switch: the summed strain of the path it chose
	falling []bool  // by switch: that path only goes down
	place   []int   // by switch: its index in ways.near

	// loyal keeps an entry unless another way is clearly cheaper, for tables that are in use.
	loyal bool
}

func (n *Net) newBalancer(hops [][]hop) *balancer {
	size := len(hops)
	return &balancer{Net: n, ways: newWays(hops), cost: make([]int64, size), falling: make([]bool, size), place: make([]int, size)}
}

// pass reroutes these LIDs in turn. It is quickest when those of one switch are together.
func (b *balancer) pass(lids []events.LID) {
	for _, lid := range lids {
		if home := b.Graph.Homes[lid].Switch; len(b.ways.near) == 0 || b.ways.near[0] != home {
			b.ways.find(home)
			for i, s := range b.ways.near {
				b.place[s] = i
			}
			b.cost[home], b.falling[home] = 0, true
		}
		b.weigh(lid, -1)
		for _, s := range b.ways.near[1:] {
			b.choose(s, lid, false)
		}
		b.weigh(lid, 1)
	}
}

func (b *balancer) weigh(lid events.LID, sign int64) {
	if b.serves[lid] {
		b.carryAll(lid, sign)
	}
}

// choose sets a switch's entry to its cheapest way. A hop down is open only if the next switch goes on down.
// If none is open, that switch is made to choose again, among its hops down.
func (b *balancer) choose(s fabric.Switch, lid events.LID, onlyDown bool) {
	options, held := b.ways.from(b.place[s]), b.first[s]+channelID(b.Routes[s][lid])
	best, least := -1, int64(math.MaxInt64)
	for i, h := range options {
		if h.down && !b.falling[h.to] || onlyDown && !h.down {
			continue
		}
		cost := b.price(h)
		if b.loyal && h.channel == held {
			cost -= cost / 8
		}
		if cost < least {
			best, least = i, cost
		}
	}
	if best < 0 {
		best = slices.IndexFunc(options, func(h hop) bool { return h.down })
		b.choose(options[best].to, lid, true)
	}
	h := options[best]
	b.Routes[s][lid], b.cost[s], b.falling[s] = events.Port(h.channel-b.first[s]), b.price(h), h.down
}

// price counts one pair more than a channel has, so that of two idle ones the faster wins.
func (b *balancer) price(h hop) int64 {
	c := &b.channels[h.channel]
	return (c.load+1)*int64(c.slowness) + b.cost[h.to]
}
