package postmortem

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// The drawing's measures, in its own units.
const (
	width     = 1100
	margin    = 90 // at the left, for the names of the levels
	rowHeight = 110
	topMargin = 36
)

type point struct{ X, Y float64 }

// A layout puts switches in rows by level, the leaves lowest, and each near those that it is cabled to.
type layout struct {
	rows [][]fabric.Switch
	at   map[events.GUID]point
	size float64 // of a switch
}

func arrange(t *fabric.Topology, g *fabric.Graph) layout {
	l := layout{at: map[events.GUID]point{}, size: 18}
	levels := levelsOf(g)
	for s, level := range levels {
		for int(level) >= len(l.rows) {
			l.rows = append(l.rows, nil)
		}
		l.rows[level] = append(l.rows[level], fabric.Switch(s))
	}
	name := func(s fabric.Switch) string { return t.Name(g.Switches[s].GUID) }
	byName := func(a, b fabric.Switch) int {
		return cmp.Or(cmp.Compare(len(name(a)), len(name(b))), cmp.Compare(name(a), name(b)))
	}
	pull := make([]float64, len(levels))
	for level, row := range l.rows {
		for _, s := range row {
			pull[s] = l.pullOn(g, s, levels)
		}
		byPull := func(a, b fabric.Switch) int { return cmp.Or(cmp.Compare(pull[a], pull[b]), byName(a, b)) }
		slices.SortFunc(row, byPull)
		step := float64(width-margin-10) / float64(max(1, len(row)))
		l.size = max(2, min(l.size, 0.75*step))
		for i, s := range row {
			l.at[g.Switches[s].GUID] = point{margin + step*(float64(i)+0.5), l.y(level)}
		}
	}
	return l
}

func (l layout) y(level int) float64 { return float64(topMargin + (len(l.rows)-1-level)*rowHeight) }

// pullOn returns where a switch belongs in its row: above the middle of those below it. A leaf goes with
// the others that share its first switch above, which keeps a pod together.
func (l layout) pullOn(g *fabric.Graph, s fabric.Switch, levels []int32) float64 {
	sum, below, first := 0.0, 0, fabric.Switch(len(levels))
	for _, link := range g.Switches[s].Links {
		if levels[link.To] < levels[s] {
			sum, below = sum+float64(int(l.at[g.Switches[link.To].GUID].X)), below+1
		}
		first = min(first, link.To)
	}
	if below == 0 {
		return float64(first)
	}
	return sum / float64(below)
}

// levelsOf counts hops from the leaves. Where those are cabled to each other, as in a torus, or in a tree
// with hosts on its spines, only the fullest count, and failing that a single one.
func levelsOf(g *fabric.Graph) []int32 {
	if len(g.Switches) == 0 {
		return nil
	}
	most := 1
	for s := range g.Switches {
		most = max(most, g.Switches[s].Servers())
	}
	leaves := []fabric.Switch{0}
	for _, least := range []int{1, (most + 1) / 2} {
		found := holding(g, least)
		if len(found) > 0 && !adjoin(g, found) {
			leaves = found
			break
		}
	}
	levels := g.Distances(leaves...)
	for s := range levels {
		levels[s] = max(0, levels[s])
	}
	return levels
}

func holding(g *fabric.Graph, least int) (switches []fabric.Switch) {
	for s := range g.Switches {
		if g.Switches[s].Servers() >= least {
			switches = append(switches, fabric.Switch(s))
		}
	}
	return switches
}

// adjoin says whether more than a few of some switches' cables stay among them.
func adjoin(g *fabric.Graph, switches []fabric.Switch) bool {
	inside, all := 0, 0
	for _, s := range switches {
		for _, link := range g.Switches[s].Links {
			if _, among := slices.BinarySearch(switches, link.To); among {
				inside++
			}
			all++
		}
	}
	return 10*inside > all
}
