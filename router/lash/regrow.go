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
	noise   *rand.Rand // or nil
}

// maxRegrowths bounds the trees that are tried for one LID before a pair has to give up its VL.
const maxRegrowths = 8

// maxNoise bounds the random count of new turns that is added to each hop of those trees.
const maxNoise = 3

// regrow finds a LID's missing entries, and frees from its VL any pair for which no path fits.
func (d *draft) regrow(lid events.LID) {
	best := d.regrowOnVLs(lid)
	if d.missing[lid] == 0 {
		return
	}
	d.blocked = append(d.blocked, lid)
	g := d.newGrowth(lid, best)
	for g.grow(); d.missing[lid] > 0; g.grow() {
		g.unsafe = slices.DeleteFunc(g.unsafe, g.taken)
		o := slices.MinFunc(g.unsafe, offer.compare)
		d.unbind(pairOf(d.net.Tail[o.channel], g.tree.home().Switch))
		g.take(o)
	}
}

// regrowOnVLs finds all of a LID's missing entries, or finds none and returns the retry that came closest.
// A switch can be blocked by the choices of those nearer the tree, so it tries again with prices perturbed.
func (d *draft) regrowOnVLs(lid events.LID) (best int) {
	fewest := len(d.routes)
	for retry := 0; retry < maxRegrowths && d.missing[lid] > 0; retry++ {
		g := d.newGrowth(lid, retry)
		g.grow()
		if d.missing[lid] == 0 {
			g.learn()
			break
		}
		if d.missing[lid] < fewest {
			fewest, best = d.missing[lid], retry
		}
		g.undo()
	}
	return best
}

// grow is Dijkstra's search from the settled switches outwards, in which a switch takes the cheapest offer
// that is safe on its own VL.
func (g *growth) grow() {
	for len(g.offers) > 0 {
		o := g.cheapest()
		if !g.taken(o) && !g.take(o) {
			g.unsafe = append(g.unsafe, o)
		}
	}
}

// learn makes the tree's turns known, so that later trees pass the damage on the same side. One way round a
// hole in a mesh is safe on a single VL, and both ways are not.
func (g *growth) learn() {
	for _, s := range g.joined {
		in := g.tree.channel(s)
		out := g.tree.channel(g.net.Head[in])
		if out != channels.None {
			g.draft.knownTurns[g.net.Turn(in, out)] = true
		}
	}
}

func (g *growth) undo() {
	for _, s := range slices.Backward(g.joined) {
		g.draft.use[s][g.tree.port(s)]--
		g.draft.unsettle(s, g.tree.lid)
	}
}

func (d *draft) newGrowth(lid events.LID, retry int) *growth {
	g := &growth{draft: d, net: d.net, tree: d.column(lid), paid: make([]price, len(d.routes))}
	if retry > 0 {
		g.noise = rand.New(rand.NewPCG(uint64(retry), uint64(d.attempt)))
	}
	fewest := d.missing[lid]
	for _, sibling := range d.start.lids[g.tree.home().Switch] {
		if d.missing[sibling] < fewest {
			fewest, g.example = d.missing[sibling], &column{d.net, d.routes, sibling}
		}
	}
	order, hops := g.tree.trace()
	for _, s := range order {
		g.paid[s].hops = hops[s]
		g.offerToNeighbours(s)
	}
	return g
}

// offerToNeighbours makes an offer to each unsettled neighbour of a settled switch.
func (g *growth) offerToNeighbours(settled fabric.Switch) {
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
	g.paid[s].newTurns = 0 // the turn is made now, and others may as well share it
	g.draft.use[s][o.port]++
	g.offerToNeighbours(s)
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
