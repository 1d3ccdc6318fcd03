package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Ledger records levels by GUID, so that they outlast restarts and changes of the graph. It remembers switches
// that have gone, which get their levels back when they return. The zero Ledger knows no levels.
type Ledger struct {
	Rows events.SLs
	// Dormant lists, rising, the switches that were absent or had no hosts. No connection uses their levels.
	Dormant []events.GUID
	// Spare lists, rising, the ports that the routing left unused, to tell them from those of a returning cable.
	Spare []events.PortID
}

// OneVL returns the ledger of a fabric whose hosts all use level 0, as they do under the other engines.
func OneVL(g *fabric.Graph) Ledger {
	levels := newPairLevels(len(g.Switches))
	for _, row := range levels {
		clear(row)
	}
	return Ledger{}.updated(g, levels)
}

// SLs returns the recorded levels for a graph, with level 0 where there is none.
func (l Ledger) SLs(g *fabric.Graph) fabric.SLs { return l.levels(g).published() }

// Equal says whether two ledgers record the same.
func (l Ledger) Equal(other Ledger) bool {
	return slices.Equal(l.Rows, other.Rows) && slices.Equal(l.Dormant, other.Dormant) && slices.Equal(l.Spare, other.Spare)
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
		if _, dormant := slices.BinarySearch(l.Dormant, l.Rows[i].Switch); s != fabric.NoSwitch && !dormant {
			active[s] = hasHosts(g, s)
		}
	}
	return active
}

func (l Ledger) findIn(g *fabric.Graph) []fabric.Switch {
	present := make([]fabric.Switch, len(l.Rows))
	for i, row := range l.Rows {
		present[i] = g.Find(row.Switch)
	}
	return present
}

func (l Ledger) at(i, j int) events.SL {
	if level := l.Rows.At(i, j); level != events.NoSL {
		return level
	}
	return unassigned
}

// updated returns a ledger with these levels, and with this ledger's for pairs that the graph lacks.
func (l Ledger) updated(g *fabric.Graph, levels pairLevels) (next Ledger) {
	guids := l.switchesWith(g, levels)
	present, former := make([]fabric.Switch, len(guids)), make([]int, len(guids))
	for i, guid := range guids {
		present[i], former[i] = g.Find(guid), l.Rows.Row(guid)
		a, digits := present[i], make([]byte, i)
		if a == fabric.NoSwitch || !hasHosts(g, a) {
			next.Dormant = append(next.Dormant, guid)
		}
		for j, b := range present[:i] {
			level := l.Rows.At(former[i], former[j])
			if a != fabric.NoSwitch && b != fabric.NoSwitch {
				level = min(levels[a][b], events.NoSL)
			}
			digits[j] = events.SLDigits[level]
		}
		next.Rows = append(next.Rows, events.SLRow{Switch: guid, Digits: string(digits)})
	}
	return next
}

// switchesWith returns, rising, the ledger's switches and those of the graph that have a level.
func (l Ledger) switchesWith(g *fabric.Graph, levels pairLevels) (guids []events.GUID) {
	for _, row := range l.Rows {
		guids = append(guids, row.Switch)
	}
	for s, row := range levels {
		if slices.ContainsFunc(row, func(level events.SL) bool { return level != unassigned }) {
			guids = append(guids, g.Switches[s].GUID)
		}
	}
	slices.Sort(guids)
	return slices.Compact(guids)
}
