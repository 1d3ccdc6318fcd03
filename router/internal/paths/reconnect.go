package paths

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A connector repairs the damage of one LID at a time, and changes no entry outside it.
type connector struct {
	net   *Net
	lid   events.LID
	visit int32 // counts the LIDs, so that marks need no clearing
	marks []mark

	open, met []fabric.Switch
	usable    []events.Port
}

// A mark is what is known of one switch, if it is from this visit.
type mark struct {
	visit  int32
	next   fabric.Switch
	length int32 // of its path or, while it is open, of the shortest on offer
	open   bool  // it has no path yet
	falls  bool  // its path only goes down
}

const (
	endless    = math.MaxInt32
	unmeasured = -1
)

// reconnect gives each damaged switch the shortest legal path that the sound entries leave it, and returns
// them nearest first. An entry stays if it is on such a path. One that has no path, because the LID is not in
// its part, is cleared.
//
// In a connected order all others get one. The earliest switch that descends to the home has an earlier
// neighbour, which can descend to it or climbs to one earlier still; so the first switch of the part
// descends, and every other can climb towards that.
func (c *connector) reconnect(w damage) []fabric.Switch {
	c.begin(w)
	c.explore()
	for _, s := range c.open {
		for _, link := range c.net.Graph.Switches[s].Links {
			c.offer(s, link.To)
		}
	}
	closed := make([]fabric.Switch, 0, len(c.open))
	for len(c.open) > 0 {
		first := len(closed)
		closed = c.closeNearest(closed)
		if len(c.open) > 0 {
			c.offerThrough(closed[first:])
		}
	}
	return closed
}

func (c *connector) begin(w damage) {
	c.lid, c.visit = w.lid, c.visit+1
	home := c.net.Graph.Homes[w.lid]
	for _, s := range w.switches {
		switch {
		case s == home.Switch:
			c.net.set(s, w.lid, home.Port)
		case c.net.inPart(s, home):
			c.marks[s], c.open = mark{visit: c.visit, length: endless, open: true}, append(c.open, s)
		default:
			c.net.set(s, w.lid, events.NoRoute)
		}
	}
}

// explore marks the sound paths that begin next to the damage. It follows them side by side and not one by one,
// because most of a repair's time goes in waiting for memory, and this way the reads overlap.
func (c *connector) explore() {
	c.met = c.met[:0]
	meet := func(s fabric.Switch) {
		if s != fabric.NoSwitch && c.marks[s].visit != c.visit {
			c.marks[s], c.met = mark{visit: c.visit, length: unmeasured}, append(c.met, s)
		}
	}
	for _, s := range c.open {
		for _, link := range c.net.Graph.Switches[s].Links {
			meet(link.To)
		}
	}
	for first := 0; first < len(c.met); {
		ring := c.met[first:]
		first = len(c.met)
		for _, s := range ring {
			c.marks[s].next = c.net.next(s, c.lid)
		}
		for _, s := range ring {
			meet(c.marks[s].next)
		}
	}
	for _, s := range slices.Backward(c.met) {
		c.measure(s)
	}
}

func (c *connector) measure(s fabric.Switch) int32 {
	m := &c.marks[s]
	if m.length == unmeasured {
		m.length, m.falls = 0, true
		if m.next != fabric.NoSwitch {
			m.length, m.falls = c.measure(m.next)+1, c.net.Order.Up(m.next, s)
		}
	}
	return m.length
}

func (c *connector) lengthVia(s, next fabric.Switch) int32 {
	if m := &c.marks[next]; !m.open && (m.falls || c.net.Order.Up(s, next)) {
		return m.length + 1
	}
	return endless
}

func (c *connector) offer(s, next fabric.Switch) {
	c.marks[s].length = min(c.marks[s].length, c.lengthVia(s, next))
}

func (c *connector) offerThrough(closed []fabric.Switch) {
	for _, s := range closed {
		for _, link := range c.net.Graph.Switches[s].Links {
			if c.marks[link.To].open {
				c.offer(link.To, s)
			}
		}
	}
}

// closeNearest closes the open switches that have the shortest offer, and appends them.
func (c *connector) closeNearest(closed []fabric.Switch) []fabric.Switch {
	shortest := int32(endless)
	for _, s := range c.open {
		shortest = min(shortest, c.marks[s].length)
	}
	rest := c.open[:0]
	for _, s := range c.open {
		if m := &c.marks[s]; m.length == shortest {
			c.net.set(s, c.lid, c.pick(s, len(closed)))
			m.open, m.falls, closed = false, c.net.falls(s, c.lid), append(closed, s)
		} else {
			rest = append(rest, s)
		}
	}
	c.open = rest
	return closed
}

// pick returns a port that takes up a switch's best offer. A hop down is preferred, since any neighbour may follow
// it. Among equals the choice rotates, so that entries which carry nothing now are spread for a later repair.
func (c *connector) pick(s fabric.Switch, turn int) events.Port {
	usable, falling := c.usable[:0], false
	for _, link := range c.net.Graph.Switches[s].Links {
		if c.lengthVia(s, link.To) != c.marks[s].length {
			continue
		}
		if link.Port == c.net.Routes[s][c.lid] {
			return link.Port
		}
		down := c.net.Order.Up(link.To, s)
		if down && !falling {
			usable, falling = usable[:0], true
		}
		if down == falling {
			usable = append(usable, link.Port)
		}
	}
	c.usable = usable
	return usable[(int(c.lid)+turn)%len(usable)]
}
