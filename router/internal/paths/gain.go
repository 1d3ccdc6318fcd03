package paths

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A channel is relieved while its strain is over the fair one of its bundle by one part in so many.
const (
	detourSlack = 16
	growthSlack = 64
)

// share gives the gains their part of the traffic. A cable that is back has had that of the baseline, and takes only
// detours besides. New cables and hosts move any entry, for good.
func share(n *Net, m *Mend, newCables fabric.PortSet, newHosts []events.LID) {
	if len(m.Gains.Ends)+len(newHosts) == 0 {
		return
	}
	tiers := n.Graph.Distances(n.senders...)
	if m.Baseline.Moved > 0 {
		detours := trimmer{net: n, pairs: make([]int64, len(n.servers)), detoursOf: m.Baseline, anyGain: true}
		for _, b := range bundlesOf(n, tiers, m.Gains.Ends, m.Gains.Ports) {
			b.even(&detours, tiers, detourSlack)
		}
	}
	if newCables == nil && len(newHosts) == 0 {
		return
	}
	n.journal.lasting = true
	bundles := bundlesOf(n, tiers, m.Gains.Ends, newCables)
	if len(newHosts) > 0 {
		sortByHome(n.Graph, newHosts)
		newBalancer(n).pass(newHosts)
	}
	for _, lid := range newHosts {
		bundles = append(bundles, bundle{n.Graph.Homes[lid].Switch, 1})
	}
	straightened := straighten(n, m.Gains.Ends, newCables)
	slices.SortFunc(bundles, func(a, b bundle) int { return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.at, b.at)) })
	all := trimmer{net: n, pairs: make([]int64, len(n.servers)), anyGain: true}
	for _, b := range slices.Compact(bundles) {
		b.even(&all, tiers, growthSlack)
	}
	if straightened { // whole destinations have moved, on to cables far from the new ones too
		floor := n.Floor()
		TrimTo(n, floor+floor/growthSlack)
	}
	SpreadLMC(n, n.Rerouted())
}

// A bundle is the cables from a switch to those that are so many hops from the nearest server.
type bundle struct {
	at   fabric.Switch
	tier int32
}

// bundlesOf returns those that have some of these cables, each seen from its end nearer to the servers.
func bundlesOf(n *Net, tiers []int32, ends []fabric.Switch, cables fabric.PortSet) (bundles []bundle) {
	for _, s := range ends {
		first := len(bundles)
		for _, link := range n.Graph.Switches[s].Links {
			b := bundle{s, tiers[link.To]}
			if cables.Has(s, link.Port) && b.tier >= tiers[s] && !slices.Contains(bundles[first:], b) {
				bundles = append(bundles, b)
			}
		}
	}
	return bundles
}

// even relieves, in each direction, the channels that bear more than their part.
func (b bundle) even(t *trimmer, tiers []int32, slack int64) {
	var out, in []outlet
	for _, link := range t.net.Graph.Switches[b.at].Links {
		if tiers[link.To] == b.tier {
			out, in = append(out, outlet{b.at, link.Port}), append(in, outlet{link.To, link.ToPort})
		}
	}
	for _, outlets := range [][]outlet{in, out} {
		var load, rate int64
		for _, o := range outlets {
			c := t.net.channel(o.at, o.port)
			load, rate = load+c.load, rate+rateScale/int64(c.slowness)
		}
		fair := load * rateScale / max(rate, 1)
		for _, o := range outlets {
			t.relieve(o.at, o.port, fair+fair/slack)
		}
	}
}

type outlet struct {
	at   fabric.Switch
	port events.Port
}

// straighten reroutes the LIDs to which new cables give shorter paths. An entry that is on a way stays, unless a path
// over a new cable is clearly cheaper.
func straighten(n *Net, ends []fabric.Switch, cables fabric.PortSet) (ofServers bool) {
	if cables == nil {
		return false
	}
	isNew := make([]bool, len(n.channels))
	var hops [][2]fabric.Switch
	for _, s := range ends {
		for _, link := range n.Graph.Switches[s].Links {
			if cables.Has(s, link.Port) {
				isNew[n.first[s]+channelID(link.Port)], hops = true, append(hops, [2]fabric.Switch{s, link.To})
			}
		}
	}
	paths := n.newJudge()
	shortens := func(hop [2]fabric.Switch) bool {
		other := paths.via(hop[0], hop[1])
		return other.sound && other.length < paths.from(hop[0]).length
	}
	lids := slices.DeleteFunc(n.lidsInUse(), func(lid events.LID) bool {
		paths.begin(lid)
		return !slices.ContainsFunc(hops, shortens)
	})
	if len(lids) > 0 {
		sortByHome(n.Graph, lids)
		b := newBalancer(n)
		b.isNew = isNew
		b.pass(lids)
	}
	return slices.ContainsFunc(lids, func(lid events.LID) bool { return n.serves[lid] })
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
