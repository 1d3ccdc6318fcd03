package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// turnCounts proves incrementally that there is no credit loop, where all traffic on a link shares one VL and every
// entry is taken to carry traffic. It counts the LIDs that make each turn, and ranks the channels so that every turn
// leads to a higher rank. A new turn that goes against the ranks raises the few that follow it.
type turnCounts struct {
	*turns
	ranks   []int     // by channel; nil while there is no proof
	suspect []channel // whose turns may go against the ranks
	retired []turn    // still counted, until the wave that ends them has landed
}

// turn is a channel and the port by which its packets go on.
type turn struct {
	from channel
	port events.Port
}

func newTurnCounts(w *wiring) *turnCounts { return &turnCounts{turns: newTurns(w)} }

// count adds the turns of every mix of a range's entries. A row's turns are its own, so workers share nothing.
func (tc *turnCounts) count(lfts lftRange, wanted []bool) {
	inParallel(tc.switches(), func() func(int) {
		return func(s int) { tc.countRow(fabric.Switch(s), lfts, wanted[lfts.first:]) }
	})
}

func (tc *turnCounts) countRow(s fabric.Switch, lfts lftRange, wanted []bool) {
	var exits [events.NoRoute]exit
	for port, far := range tc.neighbours(s) {
		if far != fabric.NoSwitch {
			exits[port] = exit{tc.marks[tc.channel(s, events.Port(port))], lfts.before[far], lfts.after[far]}
		}
	}
	after := lfts.after[s]
	for column, port := range lfts.before[s] {
		if !wanted[column] {
			continue
		}
		if port != events.NoRoute {
			exits[port].count(column)
		}
		if other := after[column]; other != port && other != events.NoRoute {
			exits[other].count(column)
		}
	}
}

// exit is a channel's counts, and the rows of the switch that it leads to.
type exit struct {
	counts        []uint32
	before, after fabric.LFT
}

func (e *exit) count(column int) {
	if len(e.counts) == 0 {
		return
	}
	before, after := e.before[column], e.after[column]
	if int(before) < len(e.counts) {
		e.counts[before]++
	}
	if after != before && int(after) < len(e.counts) {
		e.counts[after]++
	}
}

// rewrite makes the changes in held. Until dropRetired is called, the turns of every mix of old and new are counted.
func (tc *turnCounts) rewrite(held fabric.Routes, changes []change) {
	tc.retired = slices.Grow(tc.retired, 4*len(changes))
	// Changing entries one at a time passes through only some mixes. The first and last loops add the others.
	for _, c := range changes {
		tc.addBriefly(tc.turnAt(held, c.entry, c.after))
	}
	for _, c := range changes {
		for _, input := range tc.inputs[c.at] {
			if held[input.at][c.lid] == input.port && input.at != c.at {
				from := tc.channel(input.at, input.port)
				tc.retire(turn{from, c.before})
				tc.add(turn{from, c.after})
			}
		}
		tc.retire(tc.turnAt(held, c.entry, c.before))
		held[c.at][c.lid] = c.after
		tc.add(tc.turnAt(held, c.entry, c.after))
	}
	for _, c := range changes {
		tc.addBriefly(tc.turnAt(held, c.entry, c.before))
	}
}

// turnAt returns the turn that a packet makes after it leaves by this port.
func (tc *turnCounts) turnAt(held fabric.Routes, e entry, port events.Port) turn {
	next := tc.next(e.at, port)
	if next == fabric.NoSwitch {
		return turn{port: events.NoRoute}
	}
	return turn{tc.channel(e.at, port), held[next][e.lid]}
}

func (tc *turnCounts) possible(t turn) bool {
	return t.port != events.NoRoute && int(t.port) < len(tc.marks[t.from])
}

func (tc *turnCounts) add(t turn) {
	if !tc.possible(t) {
		return
	}
	count := &tc.marks[t.from][t.port]
	*count++
	if *count == 1 && tc.ranks != nil && tc.ranks[t.from] >= tc.ranks[tc.channel(tc.far[t.from], t.port)] {
		tc.suspect = append(tc.suspect, t.from)
	}
}

func (tc *turnCounts) retire(t turn) {
	if tc.possible(t) {
		tc.retired = append(tc.retired, t)
	}
}

func (tc *turnCounts) addBriefly(t turn) {
	tc.add(t)
	tc.retire(t)
}

// dropRetired forgets the turns that only old entries made.
func (tc *turnCounts) dropRetired() {
	for _, t := range tc.retired {
		tc.marks[t.from][t.port]--
	}
	tc.retired = tc.retired[:0]
}

// reset forgets the turns of a channel that now leads elsewhere.
func (tc *turnCounts) reset(out outlet) {
	c := tc.channel(out.at, out.port)
	tc.marks[c] = make([]uint32, tc.exits(c))
	if tc.far[c] == fabric.NoSwitch || tc.ranks == nil {
		return
	}
	for _, input := range tc.inputs[out.at] { // its rank was not kept up while it led to no switch
		tc.suspect = append(tc.suspect, tc.channel(input.at, input.port))
	}
}

// renumber moves on to another wiring, given the new number of each channel that leads where it did. All other
// channels to switches must be reset.
func (tc *turnCounts) renumber(w *wiring, kept []channel) {
	old := *tc
	*tc = turnCounts{turns: &turns{w, make([][]uint32, len(w.far))}}
	if old.ranks != nil {
		tc.ranks = make([]int, len(w.far))
	}
	for was, c := range kept {
		if c == noChannel {
			continue
		}
		tc.marks[c] = old.marks[was]
		if old.ranks != nil {
			tc.ranks[c] = old.ranks[was]
		}
	}
	for _, was := range old.suspect {
		if kept[was] != noChannel {
			tc.suspect = append(tc.suspect, kept[was])
		}
	}
}

// prove returns a credit loop among the counted turns, or nil.
func (tc *turnCounts) prove() error {
	if tc.ranks != nil && tc.raiseRanks() {
		return nil
	}
	search := tc.newSearch([]uint32{anyMark})
	loop := search.run()
	tc.ranks, tc.suspect = nil, nil
	if loop != nil {
		for i, port := range loop.ports {
			loop.vls[i] = tc.vls.vlOfSL0(port)
		}
		return loop
	}
	tc.ranks = make([]int, len(search.sorted))
	for _, c := range slices.Backward(search.sorted) {
		tc.raiseAfter(c)
		tc.suspect = tc.suspect[:0]
	}
	return nil
}

// raiseRanks goes on until every turn fits the ranks. With a loop that would never end, so it gives up after
// the work of ranking afresh.
func (tc *turnCounts) raiseRanks() bool {
	for i := 0; i < len(tc.suspect); i++ {
		if len(tc.suspect) > len(tc.ranks) {
			return false
		}
		tc.raiseAfter(tc.suspect[i])
	}
	tc.suspect = tc.suspect[:0]
	return true
}

// raiseAfter leaves out the channels to hosts, which are in no loop.
func (tc *turnCounts) raiseAfter(c channel) {
	if tc.far[c] == fabric.NoSwitch {
		return
	}
	for port, far := range tc.neighbours(tc.far[c]) {
		if far == fabric.NoSwitch || tc.marks[c][port] == 0 {
			continue
		}
		if next := tc.channel(tc.far[c], events.Port(port)); tc.ranks[next] <= tc.ranks[c] {
			tc.ranks[next], tc.suspect = tc.ranks[c]+1, append(tc.suspect, next)
		}
	}
}
