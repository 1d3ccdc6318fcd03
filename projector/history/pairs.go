package history

import (
	"iter"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// hostPairs are the pairs from some hosts, of which from is one, to another. They all have the same path in each
// frame. The count is 0 if from stands only for the destination itself.
type hostPairs struct{ from, to, count, lowest int }

// A senderGroup is hosts with one role that are on the same switch in every frame.
type senderGroup struct {
	count           int
	lowest, highest int // by PortID
	role            role
}

// senderGroups returns the groups, and each host's. It keeps the hosts for which apart is true, if that is given,
// apart from the others.
func (h hostPaths) senderGroups(focus *Focus, apart func(host int) bool) (groups, byHost []*senderGroup) {
	type key struct {
		role     role
		apart    bool
		switches string
	}
	const roles = asHost | asPeer + 1
	rare, usual := map[key]*senderGroup{}, make([][roles]*senderGroup, len(h.frames[0].routes))
	byHost = make([]*senderGroup, len(h.hosts))
	for host, id := range h.hosts {
		k, s := key{role: focus.roleOf(id.Node), apart: apart != nil && apart(host)}, h.frames[0].switchOf(host)
		plain := s != fabric.NoSwitch && !k.apart && h.stays(host)
		var group *senderGroup
		if plain {
			group = usual[s][k.role]
		} else {
			for _, f := range h.frames {
				k.switches += string(rune(f.switchOf(host) - fabric.NoSwitch))
			}
			group = rare[k]
		}
		if group == nil {
			group = &senderGroup{lowest: host, highest: host, role: k.role}
			groups = append(groups, group)
			if plain {
				usual[s][k.role] = group
			} else {
				rare[k] = group
			}
		}
		if id.Compare(h.hosts[group.highest]) > 0 {
			group.highest = host
		} else if id.Compare(h.hosts[group.lowest]) < 0 {
			group.lowest = host
		}
		group.count, byHost[host] = group.count+1, group
	}
	return groups, byHost
}

// stays says whether a host is on the same switch in every frame.
func (h hostPaths) stays(host int) bool {
	for _, f := range h.frames[1:] {
		if f.switchOf(host) != h.frames[0].switchOf(host) {
			return false
		}
	}
	return true
}

// reattached says whether a host's switch, port, LID or being in sight differs in any frame.
func (h hostPaths) reattached(host int) bool {
	for _, f := range h.frames[1:] {
		if f.attachments[host] != h.frames[0].attachments[host] {
			return true
		}
	}
	return false
}

// pairs yields those in focus, with the destination of every frame set.
func (h hostPaths) pairs(focus *Focus, apart func(host int) bool) iter.Seq[hostPairs] {
	groups, byHost := h.senderGroups(focus, apart)
	return h.pairsFrom(byHost, func(int) []*senderGroup { return groups })
}

// pairsFrom is pairs for only some senders to each destination.
func (h hostPaths) pairsFrom(byHost []*senderGroup, sendersTo func(host int) []*senderGroup) iter.Seq[hostPairs] {
	return func(yield func(hostPairs) bool) {
		for to, own := range byHost {
			if own.role == 0 {
				continue
			}
			senders := sendersTo(to)
			if len(senders) == 0 {
				continue
			}
			for _, f := range h.frames {
				f.destination = f.attachments[to]
			}
			for _, group := range senders {
				pairs := hostPairs{group.lowest, to, group.count, group.lowest}
				if group == own {
					pairs.count--
				}
				if pairs.from == to {
					pairs.from = group.highest
				}
				if group.role.talksTo(own.role) && !yield(pairs) {
					return
				}
			}
		}
	}
}
