package schedule

import (
	"iter"
	"math"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A planner puts each entry in the earliest wave that is safe for it. Only entries for the same LID can meet
// on a path, so it takes one column at a time. Wave 0 drops what must go first. After that:
//
//   - If a new entry and the old one of its next switch make a forbidden turn, the next switch goes first.
//   - If an old entry and the new one of its next switch make a forbidden turn, the next switch goes last.
//   - An entry that delivers now waits until its new path delivers too.
//
// Under an up/down order these never wait in a circle: an entry that is to go down waits only for later switches
// that are to go down, and one that is to go up only for those and for earlier switches.
type planner struct {
	Start
	turns    Turns
	strategy strategy

	lid     events.LID
	entries []entry // by switch
	moved   bool    // some entry was put later in this round

	waves    [][]events.Runs // by wave, then switch
	activate int32           // the first wave that moves working traffic on to a waiting link
	stopped  int
}

const (
	dropWave = 0
	never    = math.MaxInt32
)

// An entry is what the planner knows of one switch in the column at hand.
type entry struct {
	column   int32 // the LID plus one, so that the zero entry is of no column
	old, new events.Port
	changes  bool
	traced   bool
	delivers bool // if traced: by the old entries, without the dropped ones
	wave     int32
}

func (p *planner) entry(s fabric.Switch) *entry {
	e := &p.entries[s]
	if e.column != int32(p.lid)+1 {
		port := p.Held[s][p.lid]
		*e = entry{column: int32(p.lid) + 1, old: port, new: port}
	}
	return e
}

func (p *planner) oldNext(s fabric.Switch) fabric.Switch { return p.Live.Next(s, p.entry(s).old) }
func (p *planner) newNext(s fabric.Switch) fabric.Switch { return p.Live.Next(s, p.entry(s).new) }

func (p *planner) forbids(from, via, to fabric.Switch) bool {
	return to != fabric.NoSwitch && !p.turns.Allows(from, via, to)
}

func (p *planner) place(column Column) bool {
	p.lid = column.LID
	for _, change := range column.Changes {
		e := p.entry(change.Switch)
		e.new, e.changes, e.wave = change.Port, true, dropWave+1
	}
	p.drop(column.Changes)
	for round := 0; round == 0 || p.moved; round++ {
		if round > len(column.Changes) {
			return false
		}
		p.moved = false
		for _, change := range column.Changes {
			p.constrain(change.Switch)
		}
	}
	for _, change := range column.Changes {
		e := p.entry(change.Switch)
		if e.new != e.old {
			p.write(e.wave, change.Switch, e.new)
		}
		if e.wave < p.activate && p.needsWaitingLink(change.Switch) {
			p.activate = e.wave
		}
	}
	return true
}

// drop fills wave 0, and from then on counts those entries as blank.
func (p *planner) drop(changes []Change) {
	var dropped []fabric.Switch
	for _, change := range changes {
		if p.mustDrop(change.Switch) {
			dropped = append(dropped, change.Switch)
			if p.delivers(change.Switch) {
				p.stopped++
			}
		}
	}
	for _, s := range dropped {
		p.entry(s).old = events.NoRoute
		p.write(dropWave, s, events.NoRoute)
	}
	if dropped != nil {
		for s := range p.entries {
			p.entries[s].traced = false
		}
	}
}

// mustDrop says whether a changing entry cannot stay until its turn. Of two that make a forbidden turn at least
// one changes, since the new LFTs make none.
func (p *planner) mustDrop(s fabric.Switch) bool {
	next := p.oldNext(s)
	switch {
	case p.Unresponsive.Has(s, p.entry(s).old):
		return true
	case next == fabric.NoSwitch || p.strategy == nearestFirst:
		return false
	case p.strategy == dropFirst || p.forbids(s, next, p.oldNext(next)):
		return true
	}
	for _, link := range p.Live.Switches[s].Links {
		if p.Held[link.To][p.lid] == link.ToPort && !p.entry(link.To).changes && p.forbids(link.To, s, next) {
			return true
		}
	}
	return false
}

// constrain applies the three rules to one changing entry.
func (p *planner) constrain(s fabric.Switch) {
	if p.strategy == byTurns {
		if next := p.newNext(s); next != fabric.NoSwitch && p.forbids(s, next, p.oldNext(next)) {
			p.put(s, next)
		}
		if next := p.oldNext(s); next != fabric.NoSwitch && p.forbids(s, next, p.newNext(next)) {
			p.put(next, s)
		}
	}
	if p.delivers(s) || p.strategy == nearestFirst {
		for at := range p.newPath(s) {
			p.put(s, at)
		}
	}
}

// put makes one entry wait for another, if both change.
func (p *planner) put(later, earlier fabric.Switch) {
	l, e := p.entry(later), p.entry(earlier)
	if later != earlier && l.changes && e.changes && l.wave <= e.wave {
		l.wave, p.moved = e.wave+1, true
	}
}

// newPath yields a switch and those on its new path, as far as it depends on their new entries.
func (p *planner) newPath(s fabric.Switch) iter.Seq[fabric.Switch] {
	return func(yield func(fabric.Switch) bool) {
		for hops := 0; hops < len(p.entries) && yield(s); hops++ {
			s = p.newNext(s)
			if s == fabric.NoSwitch || p.strategy != nearestFirst && p.delivers(s) {
				return
			}
		}
	}
}

// needsWaitingLink says whether an entry that delivers would stop doing so if it changed before activation.
func (p *planner) needsWaitingLink(s fabric.Switch) bool {
	if p.Waiting != nil && p.delivers(s) {
		for at := range p.newPath(s) {
			if p.Waiting.Has(at, p.entry(at).new) {
				return true
			}
		}
	}
	return false
}

// delivers says whether packets from a switch arrive before the first write.
func (p *planner) delivers(s fabric.Switch) bool {
	e := p.entry(s)
	if !e.traced {
		e.traced, e.delivers = true, false // which is also the answer for a forwarding loop
		next := p.oldNext(s)
		if !p.Waiting.Has(s, e.old) {
			arrived := p.Live.Homes[p.lid] == fabric.Home{Switch: s, Port: e.old}
			e.delivers = arrived || next != fabric.NoSwitch && p.delivers(next)
		}
	}
	return e.delivers
}

func (p *planner) write(wave int32, s fabric.Switch, port events.Port) {
	for len(p.waves) <= int(wave) {
		p.waves = append(p.waves, make([]events.Runs, len(p.entries)))
	}
	p.waves[wave][s] = p.waves[wave][s].Add(p.lid, port)
}
