package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/wiring"
)

// unassigned is the level of a pair that has none.
const unassigned events.Level = 255

// Pair is two switches, the lower first.
type Pair struct{ A, B fabric.Switch }

func pairOf(a, b fabric.Switch) Pair { return Pair{min(a, b), max(a, b)} }

// pairLevels is a symmetric table of levels, some of them unassigned.
type pairLevels [][]events.Level

func newPairLevels(switches int) pairLevels {
	levels := make(pairLevels, switches)
	for s := range levels {
		levels[s] = slices.Repeat([]events.Level{unassigned}, switches)
	}
	return levels
}

func (l pairLevels) of(p Pair) events.Level { return l[p.A][p.B] }

func (l pairLevels) set(p Pair, level events.Level) { l[p.A][p.B], l[p.B][p.A] = level, level }

func (l pairLevels) clone() pairLevels {
	clone := make(pairLevels, len(l))
	for s := range l {
		clone[s] = slices.Clone(l[s])
	}
	return clone
}

// lanes counts the lanes up to the highest that hosts use.
func (l pairLevels) lanes(net *wiring.Net) int {
	highest := events.Level(0)
	for a := range fabric.Switch(len(l)) {
		for b := range a {
			if level := l[a][b]; level != unassigned && hasHosts(net.Graph, a) && hasHosts(net.Graph, b) {
				highest = max(highest, level)
			}
		}
	}
	return int(highest) + 1
}

// published puts the unassigned pairs on level 0.
func (l pairLevels) published() fabric.Levels {
	levels := l.clone()
	for _, row := range levels {
		for s, level := range row {
			if level == unassigned {
				row[s] = 0
			}
		}
	}
	return fabric.Levels(levels)
}
