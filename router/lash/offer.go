package lash

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A price ranks the ways of joining a switch to a tree. Earlier fields count first.
type price struct {
	strays int32 // hops that differ from those to another LID of the same switch, which are known to fit
	// newTurns counts turns that the routing makes nowhere. Avoiding them keeps a torus in the order of its axes:
	// a broken path goes the long way round its ring, which the cut has made safe on every VL.
	newTurns   int32
	hops       int32
	preference preference
	load       int32
}

// A preference is the reason to prefer one of several equally good hops, best first.
type preference int8

const (
	asGuided preference = iota
	asHeld
	noPreference
)

// An offer is a hop to a settled switch.
type offer struct {
	price
	channel channels.Channel
	port    events.Port
}

func (a offer) compare(b offer) int {
	return cmp.Or(cmp.Compare(a.strays, b.strays), cmp.Compare(a.newTurns, b.newTurns), cmp.Compare(a.hops, b.hops),
		cmp.Compare(a.preference, b.preference), cmp.Compare(a.load, b.load), cmp.Compare(a.channel, b.channel))
}

func (g *growth) offer(c channels.Channel) offer {
	s, far := g.net.Tail[c], g.net.Head[c]
	o := offer{price: g.paid[far], channel: c}
	o.hops++
	if g.example != nil && g.example.channel(s) != c {
		o.strays++
	}
	onward := g.tree.channel(far)
	if onward != channels.None && g.draft.prefersKnownTurns() && !g.knows(c, onward) {
		o.newTurns++
	}
	o.port, o.preference = g.portOn(c)
	o.load = g.draft.use[s][o.port]
	if g.noise != nil {
		o.strays, o.newTurns = 0, o.newTurns+g.noise.Int32N(maxNoise)
	}
	return o
}

// portOn chooses among a channel's cables.
func (g *growth) portOn(c channels.Channel) (events.Port, preference) {
	s, lid := g.net.Tail[c], g.tree.lid
	if g.draft.guide != nil && g.net.At(s, g.draft.guide.routes[s][lid]) == c {
		return g.draft.guide.routes[s][lid], asGuided
	}
	if g.net.At(s, g.draft.start.held[s][lid]) == c {
		return g.draft.start.held[s][lid], asHeld
	}
	lighter := func(a, b events.Port) int { return cmp.Compare(g.draft.use[s][a], g.draft.use[s][b]) }
	return slices.MinFunc(g.net.Ports[c], lighter), noPreference
}

// prefersKnownTurns is false in every other draft, since on an irregular fabric a short path may fit where
// one of known turns does not.
func (d *draft) prefersKnownTurns() bool { return d.attempt%2 == 0 }

func (g *growth) knows(in, out channels.Channel) bool {
	return g.draft.knownTurns[g.net.Turn(in, out)] || g.draft.guide != nil && g.draft.guide.allows(in, out)
}
