package paths

import (
	"math"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A balancer reroutes one destination at a time: it lifts that traffic, gives every switch the way with the
// least summed strain, and puts the traffic back. Flows to one destination never compete in a permutation,
// and with their own load lifted they merge, which leaves the other cables to other destinations.
type balancer struct {
	net  *Net
	ways *ways

	// By switch: the summed strain of the path that it chose, for packets that come up to it and down to it.
	climbing, falling []int64

	// Only while LFTs that are in use give new channels their share.
	isNew      []bool // by channel
	crossesNew []bool // by switch: the path that it chose crosses a new channel
}

// barred is the cost of coming down to a switch that goes up.
const barred = 1 << 53

func newBalancer(n *Net) *balancer {
	size := len(n.Routes)
	return &balancer{
		net: n, ways: newWays(exitsOf(n)),
		climbing: make([]int64, size), falling: make([]int64, size), crossesNew: make([]bool, size),
	}
}

// pass reroutes these LIDs in turn. It is quickest when those of one switch are together.
func (b *balancer) pass(lids []events.LID) {
	for _, lid := range lids {
		if home := b.net.Graph.Homes[lid].Switch; len(b.ways.near) == 0 || b.ways.near[0] != home {
			b.ways.find(home)
			b.climbing[home], b.falling[home], b.crossesNew[home] = 0, 0, false
		}
		b.net.carryAll(lid, -1)
		for _, s := range b.ways.near[1:] {
			b.choose(s, lid)
		}
		b.net.carryAll(lid, 1)
	}
}

// An offer is a hop and the summed strain of the path that it begins.
type offer struct {
	hop
	price int64
	down  bool
}

// choose sets a switch's entry to its cheapest way.
func (b *balancer) choose(s fabric.Switch, lid events.LID) {
	best := b.cheapest(b.ways.from[s].down, true)
	up := b.cheapest(b.ways.from[s].up, false)
	if up.price < best.price {
		best = up
	}
	if best.price >= barred {
		b.descend(s, lid)
		return
	}
	if b.isNew != nil {
		best = b.stickyChoice(s, lid, best)
	}
	b.take(s, lid, best)
}

// cheapest is the innermost loop. It packs each index under its price, so that it need not branch.
// A price counts one pair more than a channel has, so that of two idle ones the faster wins.
func (b *balancer) cheapest(hops []hop, down bool) offer {
	if len(hops) == 0 {
		return offer{price: math.MaxInt64}
	}
	channels, onward, least := b.net.channels, b.climbing, int64(math.MaxInt64)
	if down {
		onward = b.falling
	}
	for i, h := range hops {
		c := &channels[h.channel]
		least = min(least, ((c.load+1)*int64(c.slowness)+onward[h.to])<<8|int64(i))
	}
	return offer{hops[uint8(least)], least >> 8, down}
}

// descend makes a switch go down, and those after it, which may have chosen to go up.
func (b *balancer) descend(s fabric.Switch, lid events.LID) {
	best := b.cheapest(b.ways.from[s].down, true)
	if best.price >= barred {
		b.descend(best.to, lid)
		best = b.cheapest(b.ways.from[s].down, true)
	}
	b.take(s, lid, best)
}

func (b *balancer) take(s fabric.Switch, lid events.LID, o offer) {
	b.climbing[s], b.falling[s] = o.price, barred
	if o.down {
		b.falling[s] = o.price
	}
	b.crossesNew[s] = b.isNew != nil && b.wouldCrossNew(o)
	b.net.set(s, lid, events.Port(o.channel-b.net.first[s]))
}
