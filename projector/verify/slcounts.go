package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// slCounts keeps the turns that hosts' traffic makes on each SL from one proof to the next, so that a change costs
// only as much as the paths from its entries. It takes no SL to be dropped, so it may see a credit loop that cannot
// form, but it misses none.
type slCounts struct {
	*turns                     // marked with the SLs that have a count
	counts  [][][SLCount]int32 // like the marks, then by SL: the entries that make the turn
	width   int                // the most ports that a switch has
	booked  [][]booking        // by switch and LID
	stale   []entry            // may differ from their bookings
	acyclic bool               // the last proof held

	// What the bookings are for.
	cables []fabric.Switch // by channel
	sends  []bool          // by switch
	wanted []bool
	sls    PathSLs
}

// A booking is the SLs of the packets that come to an entry, and the turn that they make after it.
type booking struct {
	sls          slSet
	port, onward events.Port
}

func newSLCounts(w *wiring, held fabric.Routes, hosts traffic) *slCounts {
	c := &slCounts{
		turns: &turns{w, make([][]uint32, len(w.far))}, counts: make([][][SLCount]int32, len(w.far)),
		cables: slices.Clone(w.far), sends: make([]bool, len(held)), wanted: slices.Clone(hosts.wanted),
		sls: hosts.pathSLs,
	}
	for s := range fabric.Switch(len(held)) {
		c.booked, c.width = append(c.booked, make([]booking, len(c.wanted))), max(c.width, len(w.neighbours(s)))
	}
	for _, from := range hosts.senders {
		c.sends[from] = true
		for lid := range events.LID(len(c.wanted)) {
			sls := c.startingAt(entry{from, lid})
			for s := from; s != fabric.NoSwitch && sls&^c.booked[s][lid].sls != 0; s = w.next(s, held[s][lid]) {
				c.booked[s][lid].sls |= sls
			}
		}
	}
	for s, row := range c.booked {
		for lid := range row {
			e := entry{fabric.Switch(s), events.LID(lid)}
			row[lid] = c.bookingOf(held, e, row[lid].sls)
			c.count(e.at, row[lid], 1)
		}
	}
	return c
}

func (c *slCounts) startingAt(e entry) slSet {
	if !c.sends[e.at] || !c.wanted[e.lid] {
		return 0
	}
	return c.sls.between(e.at, e.lid)
}

func (c *slCounts) bookingOf(held fabric.Routes, e entry, sls slSet) booking {
	b := booking{sls, held[e.at][e.lid], events.NoRoute}
	if next := c.next(e.at, b.port); next != fabric.NoSwitch && c.next(next, held[next][e.lid]) != fabric.NoSwitch {
		b.onward = held[next][e.lid]
	}
	return b
}

func (c *slCounts) count(s fabric.Switch, b booking, by int32) {
	if b.onward == events.NoRoute {
		return
	}
	from := c.channel(s, b.port)
	mark := c.markOf(turn{from, b.onward})
	for sl := events.SL(0); b.sls>>sl != 0; sl++ {
		if b.sls&slBit(sl) == 0 {
			continue
		}
		count := &c.counts[from][b.onward][sl]
		*count += by
		*mark |= uint32(slBit(sl))
		if *count == 0 {
			*mark &^= uint32(slBit(sl))
		}
	}
}

func (c *slCounts) markOf(t turn) *uint32 {
	if c.marks[t.from] == nil {
		c.marks[t.from], c.counts[t.from] = make([]uint32, c.width), make([][SLCount]int32, c.width)
	}
	return &c.marks[t.from][t.port]
}

// update brings the counts up to date with the stale entries, the cables and the hosts. It returns false if counting
// afresh is the quicker way, or the only one.
func (c *slCounts) update(w *wiring, held fabric.Routes, hosts traffic) bool {
	sameSLs := len(c.sls) == len(hosts.pathSLs) && (len(c.sls) == 0 || &c.sls[0] == &hosts.pathSLs[0])
	if w != c.wiring || !sameSLs || len(c.wanted) != len(hosts.wanted) {
		return false
	}
	c.noteCables()
	c.noteHosts(hosts)
	for i := 0; i < len(c.stale); i++ {
		if i > len(held)*len(c.wanted) { // in a forwarding loop this might never end
			return false
		}
		c.rebook(held, c.stale[i])
	}
	c.stale = nil
	return true
}

func (c *slCounts) noteCables() {
	for s := range fabric.Switch(c.switches()) {
		for port, far := range c.neighbours(s) {
			was := &c.cables[c.channel(s, events.Port(port))]
			for lid := 0; *was != far && lid < len(c.wanted); lid++ {
				if int(c.booked[s][lid].port) == port {
					c.markStale(events.LID(lid), s, *was, far)
					c.markFeedersStale(entry{s, events.LID(lid)})
				}
			}
			*was = far
		}
	}
}

func (c *slCounts) noteHosts(hosts traffic) {
	for s := range fabric.Switch(c.switches()) {
		_, sends := slices.BinarySearch(hosts.senders, s)
		for lid := 0; sends != c.sends[s] && lid < len(c.wanted); lid++ {
			c.markStale(events.LID(lid), s)
		}
		c.sends[s] = sends
	}
	for lid, wanted := range hosts.wanted {
		if wanted != c.wanted[lid] {
			c.markStale(events.LID(lid), hosts.senders...)
		}
		c.wanted[lid] = wanted
	}
}

func (c *slCounts) markStale(lid events.LID, switches ...fabric.Switch) {
	for _, s := range switches {
		if s != fabric.NoSwitch {
			c.stale = append(c.stale, entry{s, lid})
		}
	}
}

func (c *slCounts) markFeedersStale(e entry) {
	for _, input := range c.inputs[e.at] {
		if c.booked[input.at][e.lid].port == input.port {
			c.markStale(e.lid, input.at)
		}
	}
}

// rebook counts an entry again, and marks as stale those that depend on what changes.
func (c *slCounts) rebook(held fabric.Routes, e entry) {
	sls := c.startingAt(e)
	for _, input := range c.inputs[e.at] {
		if feeder := c.booked[input.at][e.lid]; feeder.port == input.port {
			sls |= feeder.sls
		}
	}
	was, now := c.booked[e.at][e.lid], c.bookingOf(held, e, sls)
	if now == was {
		return
	}
	c.count(e.at, was, -1)
	c.count(e.at, now, 1)
	c.booked[e.at][e.lid] = now
	if now.port != was.port {
		c.markFeedersStale(e)
		c.markStale(e.lid, c.next(e.at, was.port))
	}
	if now.port != was.port || now.sls != was.sls {
		c.markStale(e.lid, c.next(e.at, now.port))
	}
}
