package verify

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// reachProof remembers that all paths arrived. Every path that should arrive and no longer does passes one of its
// unproved entries, unless parts have merged.
type reachProof struct {
	unproved
	parts []part // within which all paths last arrived
}

// reachCheck follows paths through the LFTs.
type reachCheck struct {
	*wiring
	held  fabric.Routes
	homes []fabric.Home
}

// prove returns an error if some switch does not reach some LID of its part.
//
// A path that arrived at the last proof is unchanged up to its first unproved entry, so it is enough to walk on
// from those.
func (p *reachProof) prove(c reachCheck) (err error) {
	parts := c.parts()
	if !p.all && !slices.Equal(parts, p.parts) {
		p.addJoined(parts, c.homes)
	}
	if p.all {
		err = c.reachFromAll(parts)
	} else {
		err = c.reachFrom(p.entries, parts)
	}
	if err == nil {
		p.clear()
		p.parts = parts
	}
	return err
}

// renumber moves on to a graph of so many switches, in which each new one is a part of its own.
func (p *reachProof) renumber(to fabric.Numbers, switches int) {
	p.unproved.renumber(to)
	parts, names := make([]part, switches), map[part]part{}
	for s := range parts {
		parts[s] = part(s)
	}
	for was, former := range p.parts {
		s := to[was]
		if s == fabric.NoSwitch {
			continue
		}
		_, named := names[former]
		if !named {
			names[former] = part(s)
		}
		parts[s] = names[former]
	}
	p.parts = parts
}

// addJoined takes as unproved all paths from and to the switches that have joined a larger part.
func (p *reachProof) addJoined(parts []part, homes []fabric.Home) {
	sizes := make([]int, len(parts))
	for _, former := range p.parts {
		sizes[former]++
	}
	cores := slices.Clone(p.parts) // by part: the largest former part in it
	for s, now := range parts {
		if former := p.parts[s]; sizes[former] > sizes[cores[now]] {
			cores[now] = former
		}
	}
	isNew := func(s fabric.Switch) bool { return p.parts[s] != cores[parts[s]] }
	for s := range fabric.Switch(len(parts)) {
		if isNew(s) {
			p.addRow(s, len(homes))
		}
	}
	for lid, home := range homes {
		if home.Switch != fabric.NoSwitch && isNew(home.Switch) {
			p.addColumn(events.LID(lid), len(parts))
		}
	}
}

// reachFrom takes the entries LID by LID, so that a walk can end at a switch that an earlier one passed.
func (c reachCheck) reachFrom(entries []entry, parts []part) error {
	passed := make([]events.LID, len(c.held)) // by switch: the last LID for which a walk did, plus 1
	for _, e := range byLID(entries, len(c.homes)) {
		home := c.homes[e.lid]
		if home.Switch != fabric.NoSwitch && parts[e.at] == parts[home.Switch] && !c.arrives(e, home, passed) {
			return c.reachError(e)
		}
	}
	return nil
}

// arrives marks the switches of a path that does.
func (c reachCheck) arrives(e entry, home fabric.Home, passed []events.LID) bool {
	s := e.at
	for hops := 0; passed[s] != e.lid+1 && home != (fabric.Home{Switch: s, Port: c.held[s][e.lid]}); hops++ {
		s = c.next(s, c.held[s][e.lid])
		if s == fabric.NoSwitch || hops == len(c.held) {
			return false
		}
	}
	for at := e.at; at != s; at = c.next(at, c.held[at][e.lid]) {
		passed[at] = e.lid + 1
	}
	return true
}

// byLID is a counting sort.
func byLID(entries []entry, lids int) []entry {
	starts, sorted := make([]int32, lids+1), make([]entry, len(entries))
	for _, e := range entries {
		starts[e.lid+1]++
	}
	for lid := range lids {
		starts[lid+1] += starts[lid]
	}
	for _, e := range entries {
		sorted[starts[e.lid]] = e
		starts[e.lid]++
	}
	return sorted
}

func (c reachCheck) reachFromAll(parts []part) error {
	return firstError(len(c.homes), func() func(int) error {
		paths := newTracer(c.wiring)
		return func(column int) error {
			lid, home := events.LID(column), c.homes[column]
			if home.Switch == fabric.NoSwitch {
				return nil
			}
			paths.trace(c.held, lid, home)
			for s, hops := range paths.hops {
				if hops == lost && parts[s] == parts[home.Switch] {
					return c.reachError(entry{fabric.Switch(s), lid})
				}
			}
			return nil
		}
	})
}

func (c reachCheck) reachError(e entry) error {
	return fmt.Errorf("packets from switch %v do not reach LID %d", c.guids[e.at], e.lid)
}
