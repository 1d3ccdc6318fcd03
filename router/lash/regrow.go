package lash

import (
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A growth joins the unsettled switches to one LID's tree.
type growth struct {
	draft   *draft
	net     *channels.Net
	tree    column
	example *column // or nil
	paid    []price // by settled switch
	offers  []offer // cheapest last
	unsafe  []offer
	joined  []fabric.Switch
	shaker  *rand.Rand // or nil
}

// maxRegrowths bounds the trees that are tried for one LID before a pair has to give up its lane.
const maxRegrowths = 8

// maxShake bounds the random novelty that is added to each hop of those trees.
const maxShake = 3

// regrow finds a LID's missing entries, and frees from its lane any pair for which no path fits.
func (d *draft) regrow(lid events.LID) {
	best := d.regrowOnLanes(lid)
	if d.missing[lid] == 0 {
		return
	}
	d.cornered = append(d.cornered, lid)
	g := d.newGrowth(lid, best)
	for g.grow(); d.missing[lid] > 0; g.grow() {
		g.unsafe = slices.DeleteFunc(g.unsafe, g.taken)
		o := slices.MinFunc(g.unsafe, offer.compare)
		d.unbind(pairOf(d.net.Tail[o.channel], g.tree.home().Switch))
		g.take(o)
	}
}

// regrowOnLanes finds all of a LID's missing entries, or finds none and returns the shake that came closest.
// A switch can be cornered by the choices of those nearer the tree, so it tries again with prices shaken.
func (d *draft) regrowOnLanes(lid events.LID) (best int) {
	fewest := len(d.routes)
	for shake := 0; shake < maxRegrowths && d.missing[lid] > 0; shake++ {
		g := d.newGrowth(lid, shake)
		g.grow()
		if d.missing[lid] == 0 {
			g.learn()
			break
		}
		if d.missing[lid] < fewest {
			fewest, best = d.missing[lid], shake
		}
		g.undo()
	}
	return best
}

// grow is Dijkstra's search from the settled switches outwards, in which a switch takes the cheapest offer
// that is safe on its own lane.
func (g *growth) grow() {
	for len(g.offers) > 0 {
		if o := g.cheapest(); !g.taken(o) && !g.take(o) {
			g.unsafe = append(g.unsafe, o)
		}
	}
}

// learn makes the tree's turns familiar, so that later trees pass the damage on the same side. One way round a
// hole in a mesh is safe on a single lane, and both ways are not.
func (g *growth) learn() {
	for _, s := range g.joined {
		in := g.tree.channel(s)
		if out := g.tree.channel(g.net.Head[in]); out != channels.None {
			g.draft.familiar[g.net.Turn(in, out)] = true
		}
	}
}

func (g *growth) undo() {
	for _, s := range slices.Backward(g.joined) {
		g.draft.use[s][g.tree.port(s)]--
		g.draft.unsettle(s, g.tree.lid)
	}
}

func (d *draft) newGrowth(lid events.LID, shake int) *growth {
	g := &growth{draft: d, net: d.net, tree: d.column(lid), paid: make([]price, len(d.routes))}
	if shake > 0 {
		g.shaker = rand.New(rand.NewPCG(uint64(shake), uint64(d.attempt)))
	}
	fewest := d.missing[lid]
	for _, sibling := range d.site.lids[g.tree.home().Switch] {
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
		if !g.draft.settled(g.net.Tail[c], g.tree.lid) && len(g.net.Ports[c]) > 0 {
			g.push(g.offer(c))
		}
	}
}

func (g *growth) taken(o offer) bool { return g.draft.settled(g.net.Tail[o.channel], g.tree.lid) }

func (g *growth) take(o offer) bool {
	s := g.net.Tail[o.channel]
	if !g.draft.settle(s, g.tree.lid, o.port) {
		return false
	}
	g.paid[s], g.joined = o.price, append(g.joined, s)
	g.paid[s].novelty = 0 // the turn is made now, and others may as well share it
	g.draft.use[s][o.port]++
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
