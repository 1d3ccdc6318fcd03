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
func share(n *Net, m *Mend, routed []fabric.Switch, newHosts []events.LID) {
	newCables := m.Gains.New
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
	straightened := straighten(n, routed, newCables)
	slices.SortFunc(bundles, func(a, b bundle) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.at, b.at))
	})
	all := trimmer{net: n, pairs: make([]int64, len(n.servers)), anyGain: true}
	bundles = slices.Compact(bundles)
	if straightened { // whole destinations have moved, which loads the cables beyond the new ones too
		for _, s := range m.Gains.Ends {
			bundles = append(bundles, bundle{s, tiers[s] + 1})
		}
		bundles = slices.Repeat(bundles, 2)
	}
	for _, b := range bundles {
		b.even(&all, tiers, growthSlack)
	}
	if straightened {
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

// GrowthShare is the part of a fabric, as one in so many, that must be new before all its routes are weighed again.
// So the cost of each new cable stays the same however large the fabric is.
const GrowthShare = 32

// straighten reroutes the LIDs to which new cables give some of their ends shorter paths, and says whether any is a
// server's. If the cables are many it reroutes all. An entry that is on a way stays, unless a path over a new cable is
// clearly cheaper.
func straighten(n *Net, ends []fabric.Switch, cables fabric.PortSet) (ofServers bool) {
	if cables == nil {
		return false
	}
	isNew := make([]bool, len(n.channels))
	var outlets []outlet
	for _, s := range ends {
		for _, link := range n.Graph.Switches[s].Links {
			if cables.Has(s, link.Port) {
				isNew[n.first[s]+channelID(link.Port)], isNew[n.first[link.To]+channelID(link.ToPort)] = true, true
				outlets = append(outlets, outlet{s, link.Port})
			}
		}
	}
	paths, many := n.newJudge(), 2*GrowthShare*len(outlets) >= len(n.channels)
	var lids []events.LID
	for _, lid := range n.lidsInUse() {
		shorter := takeShortcuts(n, paths, lid, outlets)
		if shorter || many {
			lids, ofServers = append(lids, lid), ofServers || shorter && n.serves[lid]
		}
	}
	if len(lids) > 0 {
		sortByHome(n.Graph, lids)
		b := newBalancer(n)
		b.isNew = isNew
		b.pass(lids)
	}
	return ofServers
}

// takeShortcuts shortens the paths to a LID that nothing takes, and says whether another can be shorter.
// The outlets are tried from one that depends on the LID, so that idle entries are spread.
func takeShortcuts(n *Net, paths *judge, lid events.LID, outlets []outlet) (more bool) {
	paths.begin(lid)
	for i := range outlets {
		o := outlets[(i+int(lid)*7)%len(outlets)]
		other := paths.via(o.at, n.channel(o.at, o.port).to)
		if !other.sound || other.length >= paths.from(o.at).length {
			continue
		}
		if n.servers[o.at] > 0 || len(n.upstream([]fabric.Switch{o.at}, lid)) > 1 {
			return true
		}
		n.set(o.at, lid, o.port)
		paths.begin(lid)
	}
	return false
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
