package history

import (
	"iter"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// changedPairs is pairs, but may leave out those that have the same path in every frame. For each destination it walks
// back from the switches that forward to it differently, so its work grows with the damage.
//
// Hosts that come or go send to every destination. If passOver is true of the one switch that they use, they are
// treated as if they had stayed on it.
func (h hostPaths) changedPairs(focus *Focus, passOver func(fabric.Switch) bool) iter.Seq[hostPairs] {
	groups, byHost := h.senderGroups(focus, nil)
	if slices.ContainsFunc(h.frames, func(f *framePaths) bool { return f.frame.lacksLFTs || f.asymmetric }) {
		return h.pairsFrom(byHost, func(int) []*senderGroup { return groups })
	}
	first, damage := h.frames[0], h.damage()
	var moving, senders []*senderGroup
	staying := make([][]*senderGroup, len(first.routes))
	for _, group := range groups {
		used, same := h.switchesOf(group.lowest)
		switch {
		case len(used) == 0:
		case same || len(used) == 1 && passOver != nil && passOver(used[0]):
			staying[used[0]] = append(staying[used[0]], group)
		default:
			moving = append(moving, group)
		}
	}
	seen := make([]bool, len(first.routes))
	return h.pairsFrom(byHost, func(to int) []*senderGroup {
		lid := first.attachments[to].lid
		switch {
		case h.reattached(to) || len(damage.at(lid)) == widespread:
			return groups
		case first.switchOf(to) == fabric.NoSwitch:
			return nil
		case len(damage.at(lid)) == 0:
			return moving
		}
		senders = append(senders[:0], moving...)
		for _, s := range first.upstream(damage.at(lid), lid, seen) {
			senders = append(senders, staying[s]...)
		}
		return senders
	})
}

// switchesOf returns those that a host is ever on, and whether it sends in the same way in every frame.
func (h hostPaths) switchesOf(host int) (used []fabric.Switch, same bool) {
	same = h.stays(host)
	for _, f := range h.frames {
		at := f.attachments[host]
		same = same && at.unknown == h.frames[0].attachments[host].unknown
		if at.Switch != fabric.NoSwitch && !slices.Contains(used, at.Switch) {
			used = append(used, at.Switch)
		}
	}
	return used, same
}

// A damage has, by LID, the switches whose entry for it changes, or leads to a link that does.
type damage [][]fabric.Switch

// From so many switches on, it is cheaper to trace from every sender, and no more are listed.
const widespread = 48

func (d damage) at(lid events.LID) []fabric.Switch {
	if int(lid) >= len(d) {
		return nil
	}
	return d[lid]
}

func (d *damage) add(lid events.LID, s fabric.Switch) {
	if short := int(lid) + 1 - len(*d); short > 0 {
		*d = append(*d, make(damage, short)...)
	}
	if listed := (*d)[lid]; len(listed) == 0 || len(listed) < widespread && listed[len(listed)-1] != s {
		(*d)[lid] = append(listed, s)
	}
}

func (h hostPaths) damage() (d damage) {
	for s := range fabric.Switch(len(h.frames[0].routes)) {
		var relinked []events.Port
		for i, now := range h.frames[1:] {
			before := h.frames[i]
			for lid := range differingLIDs(before.routes[s], now.routes[s]) {
				d.add(lid, s)
			}
			was, is := before.graph.Switches[s].Far, now.graph.Switches[s].Far
			for port := 0; port < max(len(was), len(is)) && !sameSlice(was, is); port++ {
				if before.graph.Next(s, events.Port(port)) != now.graph.Next(s, events.Port(port)) {
					relinked = append(relinked, events.Port(port))
				}
			}
		}
		if len(relinked) == 0 {
			continue
		}
		for lid, port := range h.frames[0].routes[s] {
			if slices.Contains(relinked, port) {
				d.add(events.LID(lid), s)
			}
		}
	}
	return d
}

func sameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// differingLIDs yields those for which two LFTs have other entries. It compares a block at a time.
func differingLIDs(a, b fabric.LFT) iter.Seq[events.LID] {
	type block = [events.LFTBlockSize]events.Port
	return func(yield func(events.LID) bool) {
		if sameSlice(a, b) {
			return
		}
		for first := 0; first < max(len(a), len(b)); first += events.LFTBlockSize {
			end := first + events.LFTBlockSize
			if end <= min(len(a), len(b)) && *(*block)(a[first:]) == *(*block)(b[first:]) {
				continue
			}
			for lid := events.LID(first); int(lid) < end; lid++ {
				if a.Port(lid) != b.Port(lid) && !yield(lid) {
					return
				}
			}
		}
	}
}

// upstream returns some switches, and all whose packets for a LID come to one of them. It leaves seen clear.
func (f *framePaths) upstream(from []fabric.Switch, lid events.LID, seen []bool) []fabric.Switch {
	found := slices.Clone(from)
	for _, s := range found {
		seen[s] = true
	}
	for i := 0; i < len(found); i++ {
		for _, link := range f.graph.Switches[found[i]].Links {
			if !seen[link.To] && f.routes[link.To].Port(lid) == link.ToPort {
				found, seen[link.To] = append(found, link.To), true
			}
		}
	}
	for _, s := range found {
		seen[s] = false
	}
	return found
}

// A dropCounter gives Frame.drops of one frame after another, and traces only the pairs that changed between them.
type dropCounter struct {
	frame Frame
	drops map[Cause]int
}

// noneIn says whether a frame has the links and LFTs of the one that was counted last, and that had no drops.
func (c *dropCounter) noneIn(frame Frame) bool {
	none := c.drops != nil && len(c.drops) == 0 && !c.frame.lacksLFTs
	same := func(a, b fabric.LFT) bool { return sameSlice(a, b) }
	return none && frame.layout == c.frame.layout && maps.EqualFunc(frame.LFTs, c.frame.LFTs, same)
}

// in returns the drops of a frame. They last until the next call.
func (c *dropCounter) in(frame Frame) map[Cause]int {
	if c.drops == nil {
		c.frame, c.drops = frame, frame.drops(nil)
		return c.drops
	}
	paths := traceHosts(c.frame, frame)
	before, after := paths.frames[0], paths.frames[1]
	dropping, stayers := map[events.GUID]bool{}, make([]int, len(before.routes))
	for cause := range c.drops {
		dropping[cause.At.Node] = true
	}
	for host := range paths.hosts {
		if s := before.switchOf(host); s != fabric.NoSwitch && s == after.switchOf(host) {
			stayers[s]++
		}
	}
	// Two hosts that reached all others show that their switch delivered to every destination.
	delivered := func(s fabric.Switch) bool { return stayers[s] >= 2 && !dropping[before.switchIDs[s]] }
	for pairs := range paths.changedPairs(nil, delivered) {
		if cause, dropped := before.dropped(pairs); dropped {
			c.drops[cause] -= pairs.count
		}
		if cause, dropped := after.dropped(pairs); dropped {
			c.drops[cause] += pairs.count
		}
	}
	maps.DeleteFunc(c.drops, func(_ Cause, pairs int) bool { return pairs == 0 })
	c.frame = frame
	return c.drops
}
