package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Record records SLs by GUID, so that they outlast restarts and changes of the graph. It remembers switches
// that have gone, which get their SLs back when they return. The zero Record knows no SLs.
type Record struct {
	Rows events.SLs
	// Dormant lists, rising, the switches that were absent or had no hosts. No connection uses their SLs.
	Dormant []events.GUID
	// Spare lists, rising, the ports that the routing left unused, to tell them from those of a returning cable.
	Spare []events.PortID
	// Axes and Grid are the mesh or torus whose SLs these are, if any. While those stay, every path may go back to
	// its place on the whole grid.
	Axes []events.Axis
	Grid []events.GUID
}

// OneVL returns the record of a fabric whose hosts all use SL 0, as they do under the other engines.
func OneVL(g *fabric.Graph) Record {
	sls := newPairSLs(len(g.Switches))
	for a := range fabric.Switch(len(sls)) {
		for b := range a + 1 {
			if hasHosts(g, a) && hasHosts(g, b) {
				sls.set(pairOf(a, b), 0)
			}
		}
	}
	return Record{}.updated(g, sls)
}

// SLs returns the recorded SLs for a graph, with SL 0 where there is none.
func (l Record) SLs(g *fabric.Graph) fabric.SLs { return l.sls(g).published() }

func (l Record) sls(g *fabric.Graph) pairSLs {
	sls, present := newPairSLs(len(g.Switches)), l.findIn(g)
	for i, a := range present {
		for j, b := range present[:i] {
			if a != fabric.NoSwitch && b != fabric.NoSwitch {
				sls.set(pairOf(a, b), l.at(i, j))
			}
		}
	}
	return sls
}

// active says, by switch, whether it had hosts then and has some now.
func (l Record) active(g *fabric.Graph) []bool {
	active := make([]bool, len(g.Switches))
	for i, s := range l.findIn(g) {
		_, dormant := slices.BinarySearch(l.Dormant, l.Rows[i].Switch)
		if s != fabric.NoSwitch && !dormant {
			active[s] = hasHosts(g, s)
		}
	}
	return active
}

func (l Record) findIn(g *fabric.Graph) []fabric.Switch {
	present := make([]fabric.Switch, len(l.Rows))
	for i, row := range l.Rows {
		present[i] = g.Find(row.Switch)
	}
	return present
}

func (l Record) at(i, j int) events.SL {
	sl := l.Rows.At(i, j)
	if sl != events.NoSL {
		return sl
	}
	return unassigned
}

// updated returns a record with these SLs, and with this record's for pairs that the graph lacks.
func (l Record) updated(g *fabric.Graph, sls pairSLs) (next Record) {
	guids := l.switchesWith(g, sls)
	next.Axes, next.Grid = l.Axes, l.Grid
	present, former := make([]fabric.Switch, len(guids)), make([]int, len(guids))
	for i, guid := range guids {
		present[i], former[i] = g.Find(guid), l.Rows.Row(guid)
		a, digits := present[i], make([]byte, i)
		for j, b := range present[:i] {
			sl := l.Rows.At(former[i], former[j])
			if a != fabric.NoSwitch && b != fabric.NoSwitch {
				sl = min(sls[a][b], events.NoSL)
			}
			digits[j] = "0123456789abcdef"[sl]
		}
		next.Rows = append(next.Rows, events.SLRow{Switch: guid, Digits: string(digits)})
	}
	next.Dormant = next.dormantIn(g)
	return next
}

func (l Record) dormantIn(g *fabric.Graph) (guids []events.GUID) {
	for i, s := range l.findIn(g) {
		if s == fabric.NoSwitch || !hasHosts(g, s) {
			guids = append(guids, l.Rows[i].Switch)
		}
	}
	return guids
}

// keepUnseen restores what an earlier record says of switches that are out of sight. Their hosts may well be running,
// so even fresh routes for the others must not forget their SLs.
func (l *Record) keepUnseen(g *fabric.Graph, earlier Record, unseen map[events.GUID]*fabric.Node) {
	if len(unseen) == 0 {
		return
	}
	merged := earlier.updated(g, l.sls(g))
	l.Rows, l.Dormant = merged.Rows, slices.DeleteFunc(merged.Dormant, func(guid events.GUID) bool {
		return unseen[guid] != nil && earlier.Rows.Row(guid) >= 0 && !slices.Contains(earlier.Dormant, guid)
	})
}

// switchesWith returns, rising, the record's switches and those of the graph that have an SL.
func (l Record) switchesWith(g *fabric.Graph, sls pairSLs) (guids []events.GUID) {
	for _, row := range l.Rows {
		guids = append(guids, row.Switch)
	}
	for s, row := range sls {
		if slices.ContainsFunc(row, func(sl events.SL) bool { return sl != unassigned }) {
			guids = append(guids, g.Switches[s].GUID)
		}
	}
	slices.Sort(guids)
	return slices.Compact(guids)
}
