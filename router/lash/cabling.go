package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// cabling is the fabric that a change is for. Its channels include drained cables, since traffic may be on them.
type cabling struct {
	net     *channels.Net
	allowed *fabric.Graph   // without the drained cables
	usable  [][]events.Port // by channel: its cables that are not drained
	budget  int
	grid    *gridPlan // nil unless the SLs were chosen for the whole of this grid

	parts  [][]fabric.Switch
	partOf []int          // by switch
	lids   [][]events.LID // by switch
}

func newCabling(live, allowed *fabric.Graph, budget int) *cabling {
	net := channels.New(live)
	c := &cabling{
		net: net, allowed: allowed, usable: net.Ports, budget: min(budget, maxVLs), parts: net.Parts(),
		partOf: make([]int, len(live.Switches)), lids: make([][]events.LID, len(live.Switches)),
	}
	if live != allowed {
		c.usable, c.parts = nil, channels.New(allowed).Parts()
		for channel, ports := range net.Ports {
			drained := func(port events.Port) bool { return c.drained(net.Tail[channel], port) }
			c.usable = append(c.usable, slices.DeleteFunc(slices.Clone(ports), drained))
		}
	}
	for i, members := range c.parts {
		for _, s := range members {
			c.partOf[s], c.lids[s] = i, lidsOf(live, s)
		}
	}
	return c
}

func (c *cabling) drained(s fabric.Switch, port events.Port) bool {
	return c.allowed.Next(s, port) != c.net.Next(s, port)
}

func (c *cabling) sends(s fabric.Switch) bool { return hasHosts(c.net.Graph, s) }

// counts says whether the paths to a LID take room on their VLs. On a grid a switch's own LID does, and so keeps that
// room for hosts that are away.
func (c *cabling) counts(lid events.LID) bool { return c.grid != nil || c.net.Homes[lid].IsHost() }

// reaches says whether an entry can lead to its LID.
func (c *cabling) reaches(e entry) bool {
	home := c.net.Homes[e.lid].Switch
	return home != fabric.NoSwitch && c.partOf[home] == c.partOf[e.at]
}

// hostPairs yields the pairs of switches with hosts that can reach each other.
func (c *cabling) hostPairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for _, members := range c.parts {
			for pair := range pairsAmong(withHosts(c.net.Graph, members)) {
				if !yield(pair) {
					return
				}
			}
		}
	}
}

// column returns the entries for a LID at all the switches that can reach it, but for its own.
func (c *cabling) column(lid events.LID) (entries []entry) {
	home := c.net.Homes[lid].Switch
	for _, s := range c.parts[c.partOf[home]] {
		if s != home {
			entries = append(entries, entry{s, lid})
		}
	}
	return entries
}

// gridHop returns the channel that an entry names on the whole grid, or channels.None if that cannot be used.
func (c *cabling) gridHop(e entry) channels.Channel {
	hop := c.grid.hop(e.at, c.net.Homes[e.lid].Switch)
	if hop == channels.None || len(c.usable[hop]) == 0 {
		return channels.None
	}
	return hop
}

// gridPathWorks says whether all of an entry's path on the whole grid can be used.
func (c *cabling) gridPathWorks(e entry) bool {
	for e.at != c.net.Homes[e.lid].Switch {
		hop := c.gridHop(e)
		if hop == channels.None {
			return false
		}
		e.at = c.net.Head[hop]
	}
	return true
}

func (c *cabling) wholeGrid() bool {
	unusable := func(ports []events.Port) bool { return len(ports) == 0 }
	return c.grid != nil && c.grid.Whole() && !slices.ContainsFunc(c.usable, unusable)
}
