package paths

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ways are the shortest legal paths from every switch to one home, which all the LIDs there share.
//
// An LFT knows a packet's destination but not where it came from. So a switch that is entered going down
// must send that destination on down, and a hop down is a way only if it leads to a switch that can.
type ways struct {
	exits []exits         // by switch: all its hops
	near  []fabric.Switch // the home's part by rising length, the home first
	from  []exits         // by switch in near: the first hops of its ways

	grades []grade // by switch
	store  []hop
}

// A grade is twice the length of a switch's ways, plus one if none of them goes down.
type grade int32

const ungraded grade = -4

func falling(length int32) grade  { return grade(2 * length) }
func climbing(length int32) grade { return grade(2*length + 1) }
func (g grade) length() int32     { return int32(g >> 1) }

func newWays(all []exits) *ways {
	hops := 0
	for _, e := range all {
		hops += len(e.down) + len(e.up)
	}
	return &ways{
		exits: all, near: make([]fabric.Switch, 0, len(all)), from: make([]exits, len(all)),
		grades: make([]grade, len(all)), store: make([]hop, hops),
	}
}

// find searches breadth first, backwards from the home. In a connected order it reaches the whole part.
func (w *ways) find(home fabric.Switch) {
	if len(w.near) > 1 && w.near[0] != home && w.exits[home].compare(w.exits[w.near[0]]) == 0 {
		w.swap(home)
		return
	}
	for s := range w.grades {
		w.grades[s] = ungraded
	}
	w.grades[home], w.near = 0, append(w.near[:0], home)
	free := w.store
	for i := 0; i < len(w.near); i++ {
		s := w.near[i]
		down := w.below(s, free)
		up := w.above(s, free[down:])
		w.from[s], free = exits{free[:down], free[down : down+up]}, free[down+up:]
	}
}

// swap moves on to a twin of the home: a switch with the same neighbours, such as another leaf of its pod. Only those
// neighbours and the two themselves have other ways then.
func (w *ways) swap(twin fabric.Switch) {
	former, others := w.near[0], w.from[twin]
	w.near[slices.Index(w.near, twin)], w.near[0] = former, twin
	w.from[twin], w.from[former] = exits{}, w.exits[former].where(others.leadTo)
	isTwin := func(s fabric.Switch) bool { return s == twin }
	for _, h := range slices.Concat(w.exits[twin].down, w.exits[twin].up) {
		w.from[h.to] = w.exits[h.to].where(isTwin)
	}
}

// below stores a switch's ways down and counts them. Later neighbours that have no way yet get one up to it.
func (w *ways) below(s fabric.Switch, store []hop) (count int) {
	grades, length := w.grades, w.grades[s].length()
	for _, h := range w.exits[s].down {
		if there := grades[h.to]; there == falling(length-1) {
			store[count] = h
			count++
		} else if there == ungraded {
			grades[h.to], w.near = climbing(length+1), append(w.near, h.to)
		}
	}
	return count
}

// above stores a switch's ways up and counts them. If it can go down, earlier neighbours may come down to it.
func (w *ways) above(s fabric.Switch, store []hop) (count int) {
	grades, length := w.grades, w.grades[s].length()
	falls := grades[s] == falling(length)
	for _, h := range w.exits[s].up {
		if there := grades[h.to]; there.length() == length-1 {
			store[count] = h
			count++
		} else if falls && (there == ungraded || there == climbing(length+1)) {
			grades[h.to] = falling(length + 1)
			if there == ungraded {
				w.near = append(w.near, h.to)
			}
		}
	}
	return count
}

// sortByHome brings together the LIDs that share their ways.
func sortByHome(g *fabric.Graph, lids []events.LID) {
	slices.SortStableFunc(lids, func(a, b events.LID) int { return cmp.Compare(g.Homes[a].Switch, g.Homes[b].Switch) })
}
