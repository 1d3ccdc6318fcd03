package lash

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A growth joins the switches that miss an entry for one LID to its tree.
type growth struct {
	*draft
	lid     events.LID
	example events.LID // of the same switch, or 0
	left    int        // entries still missing
	offers  []offer    // cheapest last
	unsafe  []offer
	joined  []entry
	noise   noise
}

// noise perturbs the prices at some switches, so that they choose differently.
type noise struct {
	at     map[fabric.Switch]bool
	seed   uint64
	random *rand.Rand
}

// maxRegrowths bounds the trees that are tried for one LID before a remedy is needed.
const maxRegrowths = 8

// maxNoise bounds the random count of new turns that is added to a hop.
const maxNoise = 3

// regrow finds all of a LID's missing entries. Otherwise it finds none, and returns the growth that came closest,
// ready to begin again. A switch can be blocked by the choices of those nearer the tree, so it retries with noise
// around the blocked ones.
func (d *draft) regrow(lid events.LID) *growth {
	var closest noise
	fewest, restless := len(d.lfts.routes), map[fabric.Switch]bool{}
	for retry := range maxRegrowths {
		if len(d.missing[lid]) == 0 {
			return nil
		}
		g := d.newGrowth(lid, noise{at: restless, seed: uint64(retry)})
		g.grow()
		if g.left == 0 {
			delete(d.missing, lid)
			return nil
		}
		if g.left < fewest {
			fewest, closest = g.left, g.noise
		}
		restless = g.aroundBlocked()
		g.undo()
	}
	return d.newGrowth(lid, closest)
}

// regrowBeside gives entries new paths, or else leaves them. Their old paths stay on their VLs. If they find none, the
// paths of their neighbours may move too.
func (d *draft) regrowBeside(lid events.LID, entries []entry, old *traffic) {
	const rounds = 2
	for range rounds {
		d.missing[lid] = distinct(entries)
		entries = slices.Clone(d.missing[lid])
		for _, e := range entries {
			d.lfts.set(e, events.NoRoute)
		}
		g := d.regrow(lid)
		if g == nil {
			return
		}
		g.grow()
		for _, o := range slices.DeleteFunc(g.unsafe, g.taken) {
			if far := d.net.Head[o.channel]; far != d.net.Homes[lid].Switch {
				entries = append(entries, old.upstream(entry{far, lid})...)
			}
		}
		g.undo()
	}
	for _, e := range d.missing[lid] {
		d.lfts.set(e, old.port(e))
	}
	delete(d.missing, lid)
}

func (d *draft) newGrowth(lid events.LID, noise noise) *growth {
	g := &growth{draft: d, lid: lid, left: len(d.missing[lid]), noise: noise}
	if noise.seed > 0 {
		g.noise.random = rand.New(rand.NewPCG(noise.seed, uint64(d.attempt)))
	}
	fewest := g.left
	for _, sibling := range d.lids[d.net.Homes[lid].Switch] {
		if len(d.missing[sibling]) < fewest {
			fewest, g.example = len(d.missing[sibling]), sibling
		}
	}
	clear(d.open)
	var room [usualHops]channels.Channel
	for _, e := range d.missing[lid] {
		d.open[e.at] = true
		for c := range d.net.Out(e.at) {
			if far := (entry{d.net.Head[c], lid}); d.lfts.settled(far) && len(d.usable[c]) > 0 {
				d.paid[far.at] = price{hops: int32(len(d.lfts.path(room[:0], far)))}
				g.offers = append(g.offers, g.offer(c))
			}
		}
	}
	slices.SortFunc(g.offers, dearestFirst)
	return g
}

// grow is Dijkstra's search from the settled switches outwards, in which a switch takes the cheapest offer
// that is safe on its own VL.
func (g *growth) grow() {
	for len(g.offers) > 0 && g.left > 0 {
		o := g.offers[len(g.offers)-1]
		g.offers = g.offers[:len(g.offers)-1]
		if !g.taken(o) && !g.take(o) {
			g.unsafe = append(g.unsafe, o)
		}
	}
}

func (g *growth) taken(o offer) bool { return !g.open[g.net.Tail[o.channel]] }

func (g *growth) take(o offer) bool {
	e := entry{g.net.Tail[o.channel], g.lid}
	if !g.lfts.settle(e, o.port) {
		return false
	}
	g.open[e.at], g.paid[e.at], g.joined, g.left = false, o.price, append(g.joined, e), g.left-1
	g.paid[e.at].newTurns = 0 // the turn is made now, and others may as well share it
	first, end := g.net.Span(e.at)
	for _, c := range g.net.Back[first:end] {
		if g.open[g.net.Tail[c]] && len(g.usable[c]) > 0 {
			next := g.offer(c)
			at, _ := slices.BinarySearchFunc(g.offers, next, dearestFirst)
			g.offers = slices.Insert(g.offers, at, next)
		}
	}
	return true
}

func (g *growth) cheapestUnsafe() offer {
	g.unsafe = slices.DeleteFunc(g.unsafe, g.taken)
	return slices.MinFunc(g.unsafe, offer.compare)
}

// aroundBlocked returns the switches that have noise, and those on the paths that the blocked ones were offered.
func (g *growth) aroundBlocked() map[fabric.Switch]bool {
	around := maps.Clone(g.noise.at)
	for _, o := range slices.DeleteFunc(g.unsafe, g.taken) {
		for _, c := range g.offered(o) {
			around[g.net.Tail[c]] = true
		}
	}
	return around
}

// offered returns the whole path of an offer.
func (g *growth) offered(o offer) path {
	return g.lfts.path(path{o.channel}, entry{g.net.Head[o.channel], g.lid})
}

func (g *growth) undo() {
	for _, e := range slices.Backward(g.joined) {
		g.lfts.unsettle(e)
	}
}
