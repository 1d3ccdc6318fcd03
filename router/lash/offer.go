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
	switch {
	case a.strays != b.strays:
		return int(a.strays - b.strays)
	case a.newTurns != b.newTurns:
		return int(a.newTurns - b.newTurns)
	case a.hops != b.hops:
		return int(a.hops - b.hops)
	}
	return cmp.Or(int(a.preference-b.preference), int(a.load-b.load), int(a.channel-b.channel))
}

func dearestFirst(a, b offer) int { return b.compare(a) }

func (g *growth) offer(c channels.Channel) offer {
	s, far := g.net.Tail[c], g.net.Head[c]
	o := offer{price: g.paid[far], channel: c}
	o.hops++
	if g.example != 0 && g.lfts.channel(entry{s, g.example}) != c {
		o.strays++
	}
	onward := g.lfts.channel(entry{far, g.lid})
	if onward != channels.None && g.prefersKnownTurns() && !g.knows(c, onward) {
		o.newTurns++
	}
	o.port, o.preference = g.portOn(c, g.lid)
	o.load = g.lfts.use[s][o.port]
	if g.noise.at[s] {
		o.strays, o.newTurns = 0, o.newTurns+g.noise.random.Int32N(maxNoise)
	}
	return o
}

// portOn chooses among a channel's cables.
func (d *draft) portOn(c channels.Channel, lid events.LID) (events.Port, preference) {
	s, ports := d.net.Tail[c], d.usable[c]
	if d.guide != nil && slices.Contains(ports, d.guide.routes[s][lid]) {
		return d.guide.routes[s][lid], asGuided
	}
	if slices.Contains(ports, d.before[s][lid]) {
		return d.before[s][lid], asHeld
	}
	lighter := func(a, b events.Port) int { return cmp.Compare(d.lfts.use[s][a], d.lfts.use[s][b]) }
	return slices.MinFunc(ports, lighter), noPreference
}

// prefersKnownTurns is false in every other draft off a grid, since there a short path may fit where one of known
// turns does not.
func (d *draft) prefersKnownTurns() bool { return d.grid != nil || d.attempt%2 == 0 }

func (d *draft) knows(in, out channels.Channel) bool {
	from, via, to := d.net.Tail[in], d.net.Head[in], d.net.Head[out]
	return d.lfts.vls.makes(d.net.Turn(in, out)) || d.grid != nil && d.grid.inOrder(from, via, to) ||
		d.guide != nil && d.guide.allows(from, via, to)
}
