package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// loopCheck looks for forwarding loops.
type loopCheck struct {
	*wiring
	held    fabric.Routes
	counted []bool // by LID: the turn counts cover it; nil if they cover none
}

// needsLoopSearch says whether a LID needs a search for forwarding loops. The turn counts show the others' as
// credit loops.
func (c loopCheck) needsLoopSearch(lid events.LID) bool {
	return lid.Valid() && (c.counted == nil || !c.counted[lid])
}

// forwardingLoopIn returns a forwarding loop in any mix of a range's entries, or nil.
func (c loopCheck) forwardingLoopIn(lfts lftRange) error {
	return firstError(lfts.columns(), func() func(int) error {
		search := newLoopSearch(c.wiring, lfts.before)
		return func(column int) error {
			lid := lfts.first + events.LID(column)
			if !c.needsLoopSearch(lid) {
				return nil
			}
			search.begin(column)
			for s, row := range lfts.after {
				search.others[s] = row[column]
			}
			for s := range fabric.Switch(len(lfts.after)) {
				if at := search.from(s); at != fabric.NoSwitch {
					return c.forwardingLoopError(entry{at, lid})
				}
			}
			return nil
		}
	})
}

// forwardingLoopAround returns a forwarding loop in any mix of the held entries and these changes, or nil.
func (c loopCheck) forwardingLoopAround(changes []change, looping *unproved) error {
	if looping.all {
		if err := c.forwardingLoopIn(unchanging(c.held)); err != nil {
			return err
		}
		looping.clear()
	}
	starts := slices.DeleteFunc(slices.Clone(changes), func(one change) bool { return !c.needsLoopSearch(one.lid) })
	for _, e := range looping.entries {
		starts = append(starts, change{entry: e, after: events.NoRoute})
	}
	slices.SortFunc(starts, func(a, b change) int { return cmp.Compare(a.lid, b.lid) })
	search := newLoopSearch(c.wiring, c.held)
	for len(starts) > 0 {
		lid, n := starts[0].lid, 1
		for n < len(starts) && starts[n].lid == lid {
			n++
		}
		if at := search.around(lid, starts[:n]); at != fabric.NoSwitch {
			return c.forwardingLoopError(entry{at, lid})
		}
		starts = starts[n:]
	}
	return nil
}

func (c loopCheck) forwardingLoopError(e entry) error {
	return fmt.Errorf("a forwarding loop for LID %d through switch %v", e.lid, c.guids[e.at])
}

// loopSearch looks for a cycle among the switches, each of which may forward one LID by either of two ports.
type loopSearch struct {
	*wiring
	rows   fabric.Routes
	column int
	others fabric.LFT // by switch: its second port, or NoRoute

	// A switch is on the path if its stamp is round, and cleared if it is round+1, so a new round costs nothing.
	stamps []int
	round  int
}

func newLoopSearch(w *wiring, rows fabric.Routes) *loopSearch {
	return &loopSearch{wiring: w, rows: rows, others: fabric.BlankLFT(len(rows)), stamps: make([]int, len(rows))}
}

func (c *loopSearch) begin(column int) { c.column, c.round = column, c.round+2 }

// around returns a switch on a loop that can be reached from the changes to one LID, or NoSwitch.
func (c *loopSearch) around(lid events.LID, changes []change) fabric.Switch {
	c.begin(int(lid))
	for _, change := range changes {
		if change.after != events.NoRoute {
			c.others[change.at] = change.after
		}
	}
	for _, change := range changes {
		if at := c.from(change.at); at != fabric.NoSwitch {
			return at
		}
	}
	for _, change := range changes {
		c.others[change.at] = events.NoRoute
	}
	return fabric.NoSwitch
}

// from returns a switch on a loop that can be reached from s, or NoSwitch.
func (c *loopSearch) from(s fabric.Switch) fabric.Switch {
	if s == fabric.NoSwitch || c.stamps[s] > c.round {
		return fabric.NoSwitch
	}
	if c.stamps[s] == c.round {
		return s
	}
	c.stamps[s] = c.round
	for _, port := range [...]events.Port{c.rows[s][c.column], c.others[s]} {
		if next := c.next(s, port); next != fabric.NoSwitch && c.stamps[next] <= c.round {
			if at := c.from(next); at != fabric.NoSwitch {
				return at
			}
		}
	}
	c.stamps[s]++
	return fabric.NoSwitch
}
