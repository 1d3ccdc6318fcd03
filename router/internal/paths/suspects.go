package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A succession finds the entries that may be unsound in a new net, given an old one that was sound. Those are the
// seeds, which have changed or whose cables have, and all entries upstream of them. Any other has the path that it had.
type succession struct {
	old, now *Net
	to, back fabric.Numbers

	whole []bool   // by LID: all its entries are suspects
	seeds []uint32 // a LID in the high half, and a switch of the old net in the low
}

// inherit gives a new net the loads of an old one, less the traffic that starts at the suspects, and returns those.
// The old net is then of no more use. If there are too many suspects, it does nothing and returns false.
func inherit(now, old *Net, drift, returns fabric.Drift) (suspects []damage, few bool) {
	if len(now.Graph.Homes) < len(old.Graph.Homes) {
		return nil, false
	}
	c := succession{
		old: old, now: now, whole: make([]bool, len(now.Graph.Homes)),
		to: fabric.Renumbering(old.Graph, now.Graph), back: fabric.Renumbering(now.Graph, old.Graph),
	}
	drift.Undo(old.Routes)
	defer drift.Redo(old.Routes)
	c.seedHomes()
	if !c.seedJoined() || !c.seedCables() {
		return nil, false
	}
	for _, r := range drift {
		c.seed(r.Switch, r.LID)
	}
	for _, r := range returns {
		c.seed(c.back[r.Switch], r.LID)
	}
	c.liftServers()
	suspects = c.liftSuspects()
	now.takeChannels(old, c.to)
	return suspects, true
}

func (c *succession) seed(s fabric.Switch, lid events.LID) {
	if s != fabric.NoSwitch && !c.whole[lid] {
		c.seeds = append(c.seeds, uint32(lid)<<16|uint32(s))
	}
}

// few says whether it is still quicker to follow the seeds than to read all LFTs.
func (c *succession) few() bool { return len(c.seeds) <= len(c.to)*len(c.whole)/16+4096 }

func (c *succession) seedHomes() {
	for lid, home := range c.now.Graph.Homes {
		if lid >= len(c.old.serves) {
			c.whole[lid] = true
			continue
		}
		was := c.old.Graph.Homes[lid]
		lost := was.Switch != fabric.NoSwitch && c.to[was.Switch] == fabric.NoSwitch
		c.whole[lid] = lost || c.to.Home(was) != home || c.old.serves[lid] != c.now.serves[lid]
	}
}

// seedJoined takes all paths from and to the switches that have joined a larger part.
func (c *succession) seedJoined() (few bool) {
	sizes := make([]int, len(c.to))
	for _, part := range c.old.parts {
		sizes[part]++
	}
	cores := slices.Repeat([]fabric.Switch{fabric.NoSwitch}, len(c.back)) // by part: the largest old part in it
	for s, was := range c.back {
		core := &cores[c.now.parts[s]]
		if was != fabric.NoSwitch && (*core == fabric.NoSwitch || sizes[c.old.parts[was]] > sizes[*core]) {
			*core = c.old.parts[was]
		}
	}
	for s, was := range c.back {
		if was == fabric.NoSwitch || c.old.parts[was] == cores[c.now.parts[s]] {
			continue
		}
		for lid, home := range c.now.Graph.Homes {
			c.whole[lid] = c.whole[lid] || home.Switch == fabric.Switch(s)
			c.seed(was, events.LID(lid))
		}
		if !c.few() {
			return false
		}
	}
	return true
}

// seedCables takes the entries for ports that lead elsewhere, are newly closed, or have turned between up and down.
func (c *succession) seedCables() (few bool) {
	alike := c.to.Keep(c.now.Graph) && slices.Equal(c.old.Order.Switches, c.now.Order.Switches)
	for was, s := range c.to {
		if s == fabric.NoSwitch {
			continue
		}
		before, after := &c.old.Graph.Switches[was], &c.now.Graph.Switches[s]
		if alike && before.SameCables(after) && c.now.closed.At(s) == c.old.closed.At(s) {
			continue
		}
		var changed [256]bool
		for port := range max(len(before.Far), len(after.Far)) {
			changed[port] = c.portChanged(fabric.Switch(was), events.Port(port))
		}
		if !slices.Contains(changed[:], true) {
			continue
		}
		for lid, port := range c.old.Routes[was] {
			if changed[port] {
				c.seed(fabric.Switch(was), events.LID(lid))
			}
		}
		if !c.few() {
			return false
		}
	}
	return true
}

func (c *succession) portChanged(was fabric.Switch, port events.Port) bool {
	s := c.to[was]
	before, after := c.old.Graph.Next(was, port), c.now.Graph.Next(s, port)
	if before == fabric.NoSwitch || after == fabric.NoSwitch {
		return before != after || c.now.closed.Has(s, port) && !c.old.closed.Has(was, port)
	}
	return c.to[before] != after || c.old.Order.Up(was, before) != c.now.Order.Up(s, after)
}

// liftServers lifts the traffic to the LIDs that are suspect as a whole, and makes each switch send as much to the
// others as it now has servers.
func (c *succession) liftServers() {
	old := c.old
	for lid := range events.LID(len(old.serves)) {
		if c.whole[lid] {
			old.carryAll(lid, -1)
			old.serves[lid] = false
		}
	}
	for was, s := range c.to {
		more := -old.servers[was]
		if s != fabric.NoSwitch {
			more += c.now.servers[s]
		}
		if more != 0 {
			old.carryFrom(fabric.Switch(was), more)
			old.servers[was] += more
		}
	}
}

// liftSuspects returns them by rising LID. All entries of a new switch are among them.
func (c *succession) liftSuspects() (suspects []damage) {
	var added, upstream, store []fabric.Switch
	for s, was := range c.back {
		if was == fabric.NoSwitch {
			added = append(added, fabric.Switch(s))
		}
	}
	slices.Sort(c.seeds)
	all, seeds, listed := allSwitches(c.now.Graph), slices.Compact(c.seeds), make([]bool, len(c.to))
	for lid := range events.LID(len(c.whole)) {
		upstream = upstream[:0]
		for ; len(seeds) > 0 && events.LID(seeds[0]>>16) == lid; seeds = seeds[1:] {
			upstream = append(upstream, fabric.Switch(uint16(seeds[0])))
		}
		if c.whole[lid] {
			suspects = append(suspects, damage{lid, all})
			continue
		}
		if len(upstream)+len(added) == 0 {
			continue
		}
		upstream = c.closeUpstream(upstream, lid, listed)
		first := len(store)
		store = append(store, added...)
		for _, was := range upstream {
			listed[was] = false
			if c.old.serves[lid] {
				c.old.carry(was, lid, -c.old.servers[was])
			}
			if c.to[was] != fabric.NoSwitch {
				store = append(store, c.to[was])
			}
		}
		slices.Sort(store[first:])
		suspects = append(suspects, damage{lid, store[first:]})
	}
	return suspects
}

// closeUpstream is Net.upstream for seeds that may lead to each other. It leaves all that it returns listed.
func (c *succession) closeUpstream(list []fabric.Switch, lid events.LID, listed []bool) []fabric.Switch {
	for _, s := range list {
		listed[s] = true
	}
	for i := 0; i < len(list); i++ {
		for _, link := range c.old.Graph.Switches[list[i]].Links {
			if c.old.Routes[link.To][lid] == link.ToPort && !listed[link.To] {
				listed[link.To], list = true, append(list, link.To)
			}
		}
	}
	return list
}
