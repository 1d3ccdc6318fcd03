package verify

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// proveReach returns an error if some switch does not reach some LID of its part.
//
// A path that arrived at the last proof is unchanged up to its first unproved entry, so it is enough to walk on
// from those.
func (g *Gate) proveReach() (err error) {
	parts := g.parts()
	if !g.unreached.all && !slices.Equal(parts, g.reached) {
		g.markJoinedUnproved(parts)
	}
	if g.unreached.all {
		err = g.reachFromAll(parts)
	} else {
		err = g.reachFrom(g.unreached.entries, parts)
	}
	if err == nil {
		g.unreached.clear()
		g.reached = parts
	}
	return err
}

// markJoinedUnproved unproved all paths from and to the switches that have joined a larger part.
func (g *Gate) markJoinedUnproved(parts []part) {
	sizes := make([]int, len(parts))
	for _, former := range g.reached {
		sizes[former]++
	}
	cores := slices.Clone(g.reached) // by part: the largest former part in it
	for s, now := range parts {
		if former := g.reached[s]; sizes[former] > sizes[cores[now]] {
			cores[now] = former
		}
	}
	isNew := func(s fabric.Switch) bool { return g.reached[s] != cores[parts[s]] }
	for s := range fabric.Switch(len(parts)) {
		if isNew(s) {
			g.unreached.addRow(s, len(g.homes))
		}
	}
	for lid, home := range g.homes {
		if home.Switch != fabric.NoSwitch && isNew(home.Switch) {
			g.unreached.addColumn(events.LID(lid), len(parts))
		}
	}
}

func (g *Gate) reachFrom(entries []entry, parts []part) error {
	for _, e := range entries {
		home := g.homes[e.lid]
		if home.Switch != fabric.NoSwitch && parts[e.at] == parts[home.Switch] && !g.arrives(e, home) {
			return g.reachError(e)
		}
	}
	return nil
}

func (g *Gate) arrives(e entry, home fabric.Home) bool {
	for s, hops := e.at, 0; s != fabric.NoSwitch && hops < len(g.held); hops++ {
		port := g.held[s][e.lid]
		if (fabric.Home{Switch: s, Port: port}) == home {
			return true
		}
		s = g.next(s, port)
	}
	return false
}

func (g *Gate) reachFromAll(parts []part) error {
	return firstError(len(g.homes), func() func(int) error {
		paths := newTracer(g.wiring)
		return func(column int) error {
			lid, home := events.LID(column), g.homes[column]
			if home.Switch == fabric.NoSwitch {
				return nil
			}
			paths.trace(g.held, lid, home)
			for s, hops := range paths.hops {
				if hops == lost && parts[s] == parts[home.Switch] {
					return g.reachError(entry{fabric.Switch(s), lid})
				}
			}
			return nil
		}
	})
}

func (g *Gate) reachError(e entry) error {
	return fmt.Errorf("packets from switch %v do not reach LID %d", g.guids[e.at], e.lid)
}
