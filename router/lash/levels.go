package lash

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// unassigned is the level of a pair that has none.
const unassigned events.SL = 255

// Pair is two switches, the lower first.
type Pair struct{ A, B fabric.Switch }

func pairOf(a, b fabric.Switch) Pair { return Pair{min(a, b), max(a, b)} }

func pairsAmong(rising []fabric.Switch) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for i, b := range rising {
			for _, a := range rising[:i] {
				if !yield(Pair{a, b}) {
					return
				}
			}
		}
	}
}

// pairLevels is a symmetric table of levels, some of them unassigned.
type pairLevels [][]events.SL

func newPairLevels(switches int) pairLevels {
	levels := make(pairLevels, switches)
	for s := range levels {
		levels[s] = slices.Repeat([]events.SL{unassigned}, switches)
	}
	return levels
}

func (l pairLevels) of(p Pair) events.SL { return l[p.A][p.B] }

func (l pairLevels) set(p Pair, level events.SL) { l[p.A][p.B], l[p.B][p.A] = level, level }

func (l pairLevels) clone() pairLevels {
	clone := make(pairLevels, len(l))
	for s := range l {
		clone[s] = slices.Clone(l[s])
	}
	return clone
}

// lanes counts the lanes up to the highest that hosts use.
func (l pairLevels) lanes(net *channels.Net) int {
	lanes := 1
	for _, members := range net.Parts() {
		lanes = max(lanes, l.lanesAmong(withHosts(net.Graph, members)))
	}
	return lanes
}

// lanesAmong must be given switches whose pairs all have levels.
func (l pairLevels) lanesAmong(switches []fabric.Switch) (lanes int) {
	for pair := range pairsAmong(switches) {
		lanes = max(lanes, int(l.of(pair))+1)
	}
	return lanes
}

// published puts the unassigned pairs on level 0.
func (l pairLevels) published() fabric.SLs {
	levels := l.clone()
	for _, row := range levels {
		for s, level := range row {
			if level == unassigned {
				row[s] = 0
			}
		}
	}
	return fabric.SLs(levels)
}
