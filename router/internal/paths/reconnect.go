package paths

import (
	"math"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A surgeon closes wounds one at a time, and changes no entry outside them.
type surgeon struct {
	*Net
	lid    events.LID
	visit  int32 // counts the wounds, so that marks need no clearing
	marks  []mark
	usable []events.Port
}

// A mark is what is known of one switch, if it is from this visit.
type mark struct {
	visit  int32
	open   bool  // it has no path yet
	length int32 // of its path or, while open, of the shortest on offer
}

const endless = math.MaxInt32

// reconnect gives each switch of a wound the shortest legal path that the sound entries leave it, and returns
// them nearest first. An entry stays if it is on such a path. One that has no path, because the LID is not in
// its part, is cleared.
//
// In a connected order all others get one. The earliest switch that descends to the home has an earlier
// neighbour, which can descend to it or climbs to one earlier still; so the first switch of the part
// descends, and every other can climb towards that.
func (g *surgeon) reconnect(w wound) []fabric.Switch {
	g.lid = w.lid
	g.visit++
	home := g.Graph.Homes[w.lid]
	var open []fabric.Switch
	closed := make([]fabric.Switch, 0, len(w.switches))
	for _, s := range w.switches {
		g.marks[s] = mark{g.visit, true, endless}
		if s == home.Switch {
			g.Routes[s][w.lid], g.marks[s] = home.Port, mark{visit: g.visit}
		} else if g.inPart(s, home) {
			open = append(open, s)
		} else {
			g.Routes[s][w.lid] = events.NoRoute
		}
	}
	for shortest := g.offer(open); shortest != endless; shortest = g.offer(open) {
		rest := open[:0]
		for _, s := range open {
			if g.marks[s].length == shortest {
				g.close(s, len(closed))
				closed = append(closed, s)
			} else {
				rest = append(rest, s)
			}
		}
		open = rest
	}
	return closed
}

// offer finds the shortest path that each open switch could take now, and returns the shortest of all.
func (g *surgeon) offer(open []fabric.Switch) int32 {
	shortest := int32(endless)
	for _, s := range open {
		m := &g.marks[s]
		for _, link := range g.Graph.Switches[s].Links {
			m.length = min(m.length, g.lengthVia(s, link.To))
		}
		shortest = min(shortest, m.length)
	}
	return shortest
}

// close sets an entry. A hop down is preferred, since any neighbour may follow it. Among equals the choice
// rotates, so that entries which carry nothing now are spread for a later repair.
func (g *surgeon) close(s fabric.Switch, turn int) {
	g.usable = g.usable[:0]
	g.marks[s].open = false
	falling := false
	for _, link := range g.Graph.Switches[s].Links {
		if g.lengthVia(s, link.To) != g.marks[s].length {
			continue
		}
		if link.Port == g.Routes[s][g.lid] {
			return
		}
		down := g.Order.Up(link.To, s)
		if down && !falling {
			g.usable, falling = g.usable[:0], true
		}
		if down == falling {
			g.usable = append(g.usable, link.Port)
		}
	}
	g.Routes[s][g.lid] = g.usable[(int(g.lid)+turn)%len(g.usable)]
}

func (g *surgeon) lengthVia(s, next fabric.Switch) int32 {
	if m := g.marks[next]; m.visit == g.visit && m.open || !g.Order.Up(s, next) && !g.falls(next, g.lid) {
		return endless
	}
	return g.length(next) + 1
}

func (g *surgeon) length(s fabric.Switch) int32 {
	if g.marks[s].visit != g.visit {
		m := mark{visit: g.visit}
		if next := g.next(s, g.lid); next != fabric.NoSwitch {
			m.length = g.length(next) + 1
		}
		g.marks[s] = m
	}
	return g.marks[s].length
}
