package verify

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An slTrial adds marks to those of the counted turns, for the time of one proof.
type slTrial struct {
	*slCounts
	added   []addedMark
	after   map[entry]events.Port // the new ports of a wave
	reached map[entry]slSet       // beyond what is booked
}

type addedMark struct {
	turn
	sls uint32
}

// proves says whether no mix of the counted entries and these changes makes a credit loop beside multicast. If that is
// known of the counted entries alone, it searches only from the turns that the changes add.
func (c *slCounts) proves(changes []change, m multicast, known bool) bool {
	t := &slTrial{slCounts: c, after: make(map[entry]events.Port, len(changes)), reached: map[entry]slSet{}}
	defer t.undo()
	for _, one := range m.turns {
		t.mark(one, slBit(m.sl))
	}
	ofMulticast := len(t.added)
	for _, change := range changes {
		t.after[change.entry] = change.after
	}
	for _, change := range changes {
		t.leave(change.entry, c.booked[change.at][change.lid].sls)
		for _, input := range c.inputs[change.at] {
			if feeder := c.booked[input.at][change.lid]; feeder.port == input.port {
				t.mark(turn{c.channel(input.at, input.port), change.after}, feeder.sls)
			}
		}
	}
	if !known {
		return c.findLoop(c.markedSLs()) == nil
	}
	return !t.loopsThrough(t.added[ofMulticast:])
}

func (c *slCounts) markedSLs() (used slSet) {
	for _, marks := range c.marks {
		for _, mark := range marks {
			used |= slSet(mark)
		}
	}
	return used
}

func (t *slTrial) mark(one turn, sls slSet) {
	if t.next(t.far[one.from], one.port) == fabric.NoSwitch {
		return
	}
	mark := t.markOf(one)
	if added := uint32(sls) &^ *mark; added != 0 {
		*mark, t.added = *mark|added, append(t.added, addedMark{one, added})
	}
}

func (t *slTrial) undo() {
	for _, added := range t.added {
		*t.markOf(added.turn) &^= added.sls
	}
}

// ports returns those by which packets may leave an entry while the wave lands.
func (t *slTrial) ports(e entry) [2]events.Port {
	after, changes := t.after[e]
	if !changes {
		after = events.NoRoute
	}
	return [2]events.Port{t.booked[e.at][e.lid].port, after}
}

// leave follows packets from an entry, for as long as they bring some SL to where it was not.
func (t *slTrial) leave(e entry, sls slSet) {
	for _, port := range t.ports(e) {
		next := entry{t.next(e.at, port), e.lid}
		if next.at == fabric.NoSwitch {
			continue
		}
		for _, onward := range t.ports(next) {
			t.mark(turn{t.channel(e.at, port), onward}, sls)
		}
		if unseen := sls &^ t.booked[next.at][e.lid].sls; unseen != 0 && unseen&^t.reached[next] != 0 {
			t.reached[next] |= unseen
			t.leave(next, unseen)
		}
	}
}

// loopsThrough says whether a credit loop can be reached from any of these turns.
func (t *slTrial) loopsThrough(marks []addedMark) bool {
	if len(marks) == 0 {
		return false
	}
	search := t.newSearch(nil)
	for _, added := range marks {
		for vl, sls := range search.marksByVL(added.from) {
			b := buffer{added.from, events.VL(vl)}
			if sls&added.sls != 0 && *search.stateOf(b) == unvisited && search.closesLoop(b) {
				return true
			}
		}
	}
	return false
}
