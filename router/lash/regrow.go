package lash

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/wiring"
)

// A price ranks the ways of joining a switch to a tree. Earlier fields count first.
type price struct {
	strays int32 // hops that differ from those to another LID of the same switch, which are known to fit
	// novelty counts turns that the routing makes nowhere. Avoiding them keeps a torus in the order of its axes:
	// a broken path goes the long way round its ring, which the cut has made safe on every lane.
	novelty int32
	hops    int32
	unusual int32 // 0 for the guide's hop, 1 for the held one, otherwise 2
	load    int32
}

type offer struct {
	price
	channel wiring.Channel
	port    events.Port
}

func (a offer) compare(b offer) int {
	return cmp.Or(cmp.Compare(a.strays, b.strays), cmp.Compare(a.novelty, b.novelty), cmp.Compare(a.hops, b.hops),
		cmp.Compare(a.unusual, b.unusual), cmp.Compare(a.load, b.load), cmp.Compare(a.channel, b.channel))
}

// A growth joins the unsettled switches to one LID's tree.
type growth struct {
	*draft
	tree    column
	example *column // or nil
	paid    []price // by settled switch
	offers  []offer // cheapest last
}

// regrow is Dijkstra's search from the settled switches outwards, in which a switch takes the cheapest offer
// that is safe on its own lane. When only unsafe offers are left, the cheapest one's pair gives up its lane.
func (d *draft) regrow(lid events.LID) {
	if d.missing[lid] == 0 {
		return
	}
	g := d.newGrowth(lid)
	var unsafe []offer
	for d.missing[lid] > 0 {
		if len(g.offers) > 0 {
			if o := g.cheapest(); !g.taken(o) && !g.take(o) {
				unsafe = append(unsafe, o)
			}
			continue
		}
		unsafe = slices.DeleteFunc(unsafe, g.taken)
		o := slices.MinFunc(unsafe, offer.compare)
		d.unbind(pairOf(d.net.Tail[o.channel], g.tree.home().Switch))
		d.cornered = append(d.cornered, lid)
		g.take(o)
	}
}

func (d *draft) newGrowth(lid events.LID) *growth {
	g := &growth{draft: d, tree: d.column(lid), paid: make([]price, len(d.routes))}
	fewest := d.missing[lid]
	for _, sibling := range d.lids[g.tree.home().Switch] {
		if d.missing[sibling] < fewest {
			fewest, g.example = d.missing[sibling], &column{d.net, d.routes, sibling}
		}
	}
	order, hops := g.tree.trace()
	for _, s := range order {
		g.paid[s].hops = hops[s]
		g.invite(s)
	}
	return g
}

// invite makes an offer to each unsettled neighbour of a settled switch.
func (g *growth) invite(settled fabric.Switch) {
	first, end := g.net.Span(settled)
	for _, c := range g.net.Back[first:end] {
		if !g.settled(g.net.Tail[c], g.tree.lid) {
			g.push(g.offer(c))
		}
	}
}

func (g *growth) offer(c wiring.Channel) offer {
	s, far := g.net.Tail[c], g.net.Head[c]
	o := offer{price: g.paid[far], channel: c}
	o.hops++
	if g.example != nil && g.example.channel(s) != c {
		o.strays++
	}
	if onward := g.tree.channel(far); onward != wiring.None && g.attempt%2 == 0 && !g.knows(c, onward) {
		o.novelty++
	}
	switch held := g.held[s][g.tree.lid]; {
	case g.guide != nil && g.net.At(s, g.guide.routes[s][g.tree.lid]) == c:
		o.port, o.unusual = g.guide.routes[s][g.tree.lid], 0
	case g.net.At(s, held) == c:
		o.port, o.unusual = held, 1
	default:
		lighter := func(a, b events.Port) int { return cmp.Compare(g.use[s][a], g.use[s][b]) }
		o.port, o.unusual = slices.MinFunc(g.net.Ports[c], lighter), 2
	}
	o.load = g.use[s][o.port]
	return o
}

func (g *growth) knows(in, out wiring.Channel) bool {
	return g.familiar[g.net.Turn(in, out)] || g.guide != nil && g.guide.allows(in, out)
}

func (g *growth) taken(o offer) bool { return g.settled(g.net.Tail[o.channel], g.tree.lid) }

func (g *growth) take(o offer) bool {
	s := g.net.Tail[o.channel]
	if !g.settle(s, g.tree.lid, o.port) {
		return false
	}
	g.paid[s] = o.price
	g.use[s][o.port]++
	g.invite(s)
	return true
}

func (g *growth) push(o offer) {
	at, _ := slices.BinarySearchFunc(g.offers, o, func(a, b offer) int { return b.compare(a) })
	g.offers = slices.Insert(g.offers, at, o)
}

func (g *growth) cheapest() offer {
	o := g.offers[len(g.offers)-1]
	g.offers = g.offers[:len(g.offers)-1]
	return o
}
