package paths

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// RouteNew reroutes LIDs that are new, so that each takes the least loaded paths.
func RouteNew(n *Net, lids []events.LID) {
	newBalancer(n).pass(lids)
	SpreadLMC(n, lids)
}

// Reclaim gives new cables their share, and straightens the detours that they make needless. It is one pass of
// the balancer in which an entry that is on a way stays, unless a path over a new cable is clearly cheaper.
// If the cables are not known, because they have been activated already, it takes the idle ones for them.
func Reclaim(n *Net, cables fabric.PortSet) {
	b := newBalancer(n)
	b.isNew = channelsWhere(n, cables.Has)
	if !slices.Contains(b.isNew, true) {
		b.isNew = channelsWhere(n, func(s fabric.Switch, port events.Port) bool { return n.channel(s, port).load == 0 })
	}
	lids := n.lidsInUse()
	sortByHome(n.Graph, lids)
	b.pass(lids)
}

func channelsWhere(n *Net, test func(fabric.Switch, events.Port) bool) []bool {
	passed := make([]bool, len(n.channels))
	for s := range fabric.Switch(len(n.Routes)) {
		for _, link := range n.Graph.Switches[s].Links {
			passed[n.first[s]+channelID(link.Port)] = test(s, link.Port)
		}
	}
	return passed
}

func (b *balancer) stickyChoice(s fabric.Switch, lid events.LID, best offer) offer {
	held := b.held(s, lid)
	if held.price >= barred || b.net.serves[lid] && b.wouldCrossNew(best) && best.price < held.price-held.price/8 {
		return best
	}
	return held
}

func (b *balancer) wouldCrossNew(o offer) bool { return b.isNew[o.channel] || b.crossesNew[o.to] }

// held returns the offer of the present entry, which is beyond price if that is not on a way.
func (b *balancer) held(s fabric.Switch, lid events.LID) offer {
	hops, down := b.ways.from[s].up, b.net.falls(s, lid)
	if down {
		hops = b.ways.from[s].down
	}
	id := b.net.first[s] + channelID(b.net.Routes[s][lid])
	i := slices.IndexFunc(hops, func(h hop) bool { return h.channel == id })
	if i >= 0 {
		return b.cheapest(hops[i:i+1], down)
	}
	return offer{price: math.MaxInt64}
}
