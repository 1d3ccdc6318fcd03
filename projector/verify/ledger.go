package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ledger watches for credit loops on one lane, where every entry is taken to carry traffic. It counts the LIDs
// that make each turn, and ranks the channels so that every turn leads to a higher rank, which proves that there
// is no loop. A new turn that goes against the ranks raises the few that follow it.
type ledger struct {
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

func newLedger(w *wiring) *ledger { return &ledger{turns: newTurns(w)} }

// count adds the turns of every mix of a slab's entries. A row's turns are its own, so workers share nothing.
func (l *ledger) count(tables slab, wanted []bool) {
	inParallel(l.switches(), func() func(int) {
		return func(s int) { l.countRow(fabric.Switch(s), tables, wanted[tables.first:]) }
	})
}

func (l *ledger) countRow(s fabric.Switch, tables slab, wanted []bool) {
	var exits [events.NoRoute]exit
	for port, far := range l.neighbours(s) {
		if far != fabric.NoSwitch {
			exits[port] = exit{l.marks[l.channel(s, events.Port(port))], tables.before[far], tables.after[far]}
		}
	}
	after := tables.after[s]
	for column, port := range tables.before[s] {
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

// rewrite makes the changes in held. Until settle is called, the turns of every mix of old and new are counted.
func (l *ledger) rewrite(held fabric.Routes, changes []change) {
	l.retired = slices.Grow(l.retired, 4*len(changes))
	// Changing entries one at a time passes through only some mixes. The first and last loops add the others.
	for _, c := range changes {
		l.addBriefly(l.turnAt(held, c.entry, c.after))
	}
	for _, c := range changes {
		for _, feeder := range l.feeders[c.at] {
			if held[feeder.at][c.lid] == feeder.port && feeder.at != c.at {
				from := l.channel(feeder.at, feeder.port)
				l.retire(turn{from, c.before})
				l.add(turn{from, c.after})
			}
		}
		l.retire(l.turnAt(held, c.entry, c.before))
		held[c.at][c.lid] = c.after
		l.add(l.turnAt(held, c.entry, c.after))
	}
	for _, c := range changes {
		l.addBriefly(l.turnAt(held, c.entry, c.before))
	}
}

// turnAt returns the turn that a packet makes after it leaves by this port.
func (l *ledger) turnAt(held fabric.Routes, e entry, port events.Port) turn {
	next := l.next(e.at, port)
	if next == fabric.NoSwitch {
		return turn{port: events.NoRoute}
	}
	return turn{l.channel(e.at, port), held[next][e.lid]}
}

func (l *ledger) possible(t turn) bool {
	return t.port != events.NoRoute && int(t.port) < len(l.marks[t.from])
}

func (l *ledger) add(t turn) {
	if !l.possible(t) {
		return
	}
	count := &l.marks[t.from][t.port]
	*count++
	if *count == 1 && l.ranks != nil && l.ranks[t.from] >= l.ranks[l.channel(l.far[t.from], t.port)] {
		l.suspect = append(l.suspect, t.from)
	}
}

func (l *ledger) retire(t turn) {
	if l.possible(t) {
		l.retired = append(l.retired, t)
	}
}

func (l *ledger) addBriefly(t turn) {
	l.add(t)
	l.retire(t)
}

// settle forgets the turns that only old entries made.
func (l *ledger) settle() {
	for _, t := range l.retired {
		l.marks[t.from][t.port]--
	}
	l.retired = l.retired[:0]
}

// reset forgets the turns of a channel that now leads elsewhere.
func (l *ledger) reset(c channel) {
	l.marks[c] = make([]uint32, l.exits(c))
	if l.far[c] != fabric.NoSwitch {
		l.ranks = nil // its own was not kept up while it led to no switch
	}
}

// prove returns a credit loop among the counted turns, or nil.
func (l *ledger) prove() error {
	if l.ranks != nil && l.mend() {
		return nil
	}
	sorted, loop := l.sort(anyMark)
	l.ranks, l.suspect = nil, nil
	if loop != nil {
		return loop
	}
	l.ranks = make([]int, len(sorted))
	for _, c := range slices.Backward(sorted) {
		l.raiseAfter(c)
		l.suspect = l.suspect[:0]
	}
	return nil
}

// mend raises ranks until every turn fits them. That would never end in a loop, so it gives up once it has done
// the work of ranking afresh.
func (l *ledger) mend() bool {
	for i := 0; i < len(l.suspect); i++ {
		if len(l.suspect) > len(l.ranks) {
			return false
		}
		l.raiseAfter(l.suspect[i])
	}
	l.suspect = l.suspect[:0]
	return true
}

// raiseAfter leaves out the channels to hosts, which are in no loop.
func (l *ledger) raiseAfter(c channel) {
	if l.far[c] == fabric.NoSwitch {
		return
	}
	for port, far := range l.neighbours(l.far[c]) {
		if far == fabric.NoSwitch || l.marks[c][port] == 0 {
			continue
		}
		if next := l.channel(l.far[c], events.Port(port)); l.ranks[next] <= l.ranks[c] {
			l.ranks[next], l.suspect = l.ranks[c]+1, append(l.suspect, next)
		}
	}
}
