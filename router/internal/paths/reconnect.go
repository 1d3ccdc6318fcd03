package paths

import (
	"math"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A connector closes wounds one at a time, and changes no entry outside them.
type connector struct {
	*Net
	lid    events.LID
	visit  int32 // counts the wounds, so that marks need no clearing
	marks  []mark
	open   []fabric.Switch // room for a list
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
func (c *connector) reconnect(w wound) []fabric.Switch {
	c.lid = w.lid
	c.visit++
	home := c.Graph.Homes[w.lid]
	open := c.open[:0]
	closed := make([]fabric.Switch, 0, len(w.switches))
	for _, s := range w.switches {
		c.marks[s] = mark{c.visit, true, endless}
		if s == home.Switch {
			c.Routes[s][w.lid], c.marks[s] = home.Port, mark{visit: c.visit}
		} else if c.inPart(s, home) {
			open = append(open, s)
		} else {
			c.Routes[s][w.lid] = events.NoRoute
		}
	}
	for _, s := range open {
		for _, link := range c.Graph.Switches[s].Links {
			c.offer(s, link.To)
		}
	}
	for len(open) > 0 {
		first := len(closed)
		if closed, open = c.closeNearest(closed, open); len(open) > 0 {
			c.offerThrough(closed[first:])
		}
	}
	return closed
}

// closeNearest closes the open switches that have the shortest offer, and moves them from one list to the other.
func (c *connector) closeNearest(closed, open []fabric.Switch) (_, _ []fabric.Switch) {
	shortest := int32(endless)
	for _, s := range open {
		shortest = min(shortest, c.marks[s].length)
	}
	rest := open[:0]
	for _, s := range open {
		if c.marks[s].length == shortest {
			c.close(s, len(closed))
			closed = append(closed, s)
		} else {
			rest = append(rest, s)
		}
	}
	return closed, rest
}

func (c *connector) offer(s, next fabric.Switch) {
	c.marks[s].length = min(c.marks[s].length, c.lengthVia(s, next))
}

func (c *connector) offerThrough(closed []fabric.Switch) {
	for _, s := range closed {
		for _, link := range c.Graph.Switches[s].Links {
			if c.isOpen(link.To) {
				c.offer(link.To, s)
			}
		}
	}
}

func (c *connector) isOpen(s fabric.Switch) bool {
	return c.marks[s].visit == c.visit && c.marks[s].open
}

// close sets an entry. A hop down is preferred, since any neighbour may follow it. Among equals the choice
// rotates, so that entries which carry nothing now are spread for a later repair.
func (c *connector) close(s fabric.Switch, turn int) {
	c.usable = c.usable[:0]
	c.marks[s].open = false
	falling := false
	for _, link := range c.Graph.Switches[s].Links {
		if c.lengthVia(s, link.To) != c.marks[s].length {
			continue
		}
		if link.Port == c.Routes[s][c.lid] {
			return
		}
		down := c.Order.Up(link.To, s)
		if down && !falling {
			c.usable, falling = c.usable[:0], true
		}
		if down == falling {
			c.usable = append(c.usable, link.Port)
		}
	}
	c.Routes[s][c.lid] = c.usable[(int(c.lid)+turn)%len(c.usable)]
}

func (c *connector) lengthVia(s, next fabric.Switch) int32 {
	if c.isOpen(next) || !c.Order.Up(s, next) && !c.falls(next, c.lid) {
		return endless
	}
	return c.length(next) + 1
}

func (c *connector) length(s fabric.Switch) int32 {
	if c.marks[s].visit != c.visit {
		m := mark{visit: c.visit}
		if next := c.next(s, c.lid); next != fabric.NoSwitch {
			m.length = c.length(next) + 1
		}
		c.marks[s] = m
	}
	return c.marks[s].length
}
