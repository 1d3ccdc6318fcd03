package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Ledger records levels by GUID, so that they outlast restarts and changes of the graph. It remembers switches
// that have gone, which get their levels back when they return. The zero Ledger knows no levels.
type Ledger struct {
	Switches []events.GUID `json:"switches,omitempty"` // rising
	// Dormant lists, rising, the switches that were absent or had no hosts. No connection uses their levels.
	Dormant []events.GUID `json:"dormant,omitempty"`
	// Packed has four bits for each pair of Switches, low bits first, in the order 1-0, 2-0, 2-1, 3-0 and so on.
	Packed []byte `json:"levels,omitempty"`
	// Spare lists, rising, the ports that the routing left unused, to tell them from those of a returning cable.
	Spare []events.End `json:"spare,omitempty"`
}

// noNibble is the packed form of unassigned. Level 15 is free for it, since lane 15 carries no data.
const noNibble = 0xF

// Levels returns the recorded levels for a graph, with level 0 where there is none.
func (l Ledger) Levels(g *fabric.Graph) fabric.Levels { return l.levels(g).published() }

// Equal says whether two ledgers record the same.
func (l Ledger) Equal(other Ledger) bool {
	return slices.Equal(l.Switches, other.Switches) && slices.Equal(l.Dormant, other.Dormant) &&
		slices.Equal(l.Packed, other.Packed) && slices.Equal(l.Spare, other.Spare)
}

func (l Ledger) levels(g *fabric.Graph) pairLevels {
	levels, present := newPairLevels(len(g.Switches)), l.findIn(g)
	for i, a := range present {
		for j, b := range present[:i] {
			if a != fabric.NoSwitch && b != fabric.NoSwitch {
				levels.set(pairOf(a, b), l.at(i, j))
			}
		}
	}
	return levels
}

// active says, by switch, whether it had hosts then and has some now.
func (l Ledger) active(g *fabric.Graph) []bool {
	active := make([]bool, len(g.Switches))
	for i, s := range l.findIn(g) {
		if _, dormant := slices.BinarySearch(l.Dormant, l.Switches[i]); s != fabric.NoSwitch && !dormant {
			active[s] = hasHosts(g, s)
		}
	}
	return active
}

func (l Ledger) findIn(g *fabric.Graph) []fabric.Switch {
	present := make([]fabric.Switch, len(l.Switches))
	for i, guid := range l.Switches {
		present[i] = g.Find(guid)
	}
	return present
}

// place returns the byte and the shift of a pair of indexes, of which i is the higher.
func place(i, j int) (index, shift int) {
	n := i*(i-1)/2 + j
	return n / 2, n % 2 * 4
}

func (l Ledger) at(i, j int) events.Level {
	if index, shift := place(i, j); index < len(l.Packed) {
		if nibble := l.Packed[index] >> shift & 0xF; nibble != noNibble {
			return events.Level(nibble)
		}
	}
	return unassigned
}

// updated returns a ledger with these levels, and with this ledger's for pairs that the graph lacks.
func (l Ledger) updated(g *fabric.Graph, levels pairLevels) Ledger {
	next := Ledger{Switches: slices.Clone(l.Switches)}
	for s, row := range levels {
		if slices.ContainsFunc(row, func(level events.Level) bool { return level != unassigned }) {
			next.Switches = append(next.Switches, g.Switches[s].GUID)
		}
	}
	slices.Sort(next.Switches)
	next.Switches = slices.Compact(next.Switches)
	size, _ := place(len(next.Switches), 1)
	next.Packed = make([]byte, size)
	present, former := next.findIn(g), next.indexesIn(l)
	for i, a := range present {
		if a == fabric.NoSwitch || !hasHosts(g, a) {
			next.Dormant = append(next.Dormant, next.Switches[i])
		}
		for j, b := range present[:i] {
			level := unassigned
			if a != fabric.NoSwitch && b != fabric.NoSwitch {
				level = levels[a][b]
			} else if former[i] >= 0 && former[j] >= 0 {
				level = l.at(former[i], former[j])
			}
			index, shift := place(i, j)
			next.Packed[index] |= byte(min(level, noNibble)) << shift
		}
	}
	return next
}

// indexesIn returns where another ledger has each switch, or -1.
func (l Ledger) indexesIn(other Ledger) []int {
	indexes := slices.Repeat([]int{-1}, len(l.Switches))
	for i, guid := range l.Switches {
		if at, found := slices.BinarySearch(other.Switches, guid); found {
			indexes[i] = at
		}
	}
	return indexes
}
