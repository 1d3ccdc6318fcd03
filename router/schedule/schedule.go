// Package schedule orders a change of LFTs in waves, so that no mix of old and new entries can deadlock and
// traffic which flows keeps flowing. Prove passes the result through the verifier.
package schedule

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Turns says which turns are safe. Those that it allows must never add up to a credit loop.
type Turns interface {
	// Allows says whether packets may pass through three switches in a row.
	Allows(from, via, to fabric.Switch) bool
}

// Change is a new value for one switch's entry.
type Change struct {
	Switch fabric.Switch
	Port   events.Port
}

// Column is the changes for one LID.
type Column struct {
	LID     events.LID
	Changes []Change
}

// Start is the fabric before the first wave.
type Start struct {
	Live         *fabric.Graph  // has the drained cables too, since traffic is still on them
	Held         fabric.Routes  // the LFTs that the switches hold
	Waiting      fabric.PortSet // carry nothing until they are activated
	Unresponsive fabric.PortSet // lead to a device that does not answer
}

// A strategy is a way to order the changes.
type strategy int

const (
	// byTurns drops the held entries that make a forbidden turn, and then needs few waves.
	byTurns strategy = iota
	// nearestFirst drops nothing and writes outwards from each destination. It ignores Turns, so it is
	// safe only if the old and new turns happen to have no loop.
	nearestFirst
	// dropFirst drops every entry that changes. What is left is part of the new LFTs, so it is always safe.
	dropFirst
)

// Schedule is the waves of a change, none of them empty.
type Schedule struct {
	Waves    []fabric.Wave
	Activate int       // how many waves may go before the waiting links must carry traffic
	Stopped  int       // entries that delivered, and are dropped for a while
	SLs      *SLChange // nil if the new LFTs are safe whatever SLs hosts use

	verified bool // it has no waves, and Keep has checked the held LFTs
}

// Drops returns how many waves at the start only take routes away, before any new SL or link is used.
func (s Schedule) Drops() int {
	if s.SLs != nil {
		return s.SLs.At
	}
	drops := 0
	for drops < s.Activate && s.Waves[drops].OnlyDrops() {
		drops++
	}
	return drops
}

// SLChange is the moment among the waves at which new SLs take over.
type SLChange struct {
	At            int // waves that go before it; they only drop entries
	Before, After fabric.SLs
	Rows          events.SLs        // After, as the log records it
	Moved         [][2]events.GUID  // pairs of switches whose SL changes while they may have open connections
	VLs           []events.VLChange // are written just before
	Idle          []fabric.Switch   // send nothing until later, since their hosts wait to be activated
}

// Only returns the schedules of a change for which there is just one.
func Only(s Schedule) iter.Seq[Schedule] { return slices.Values([]Schedule{s}) }

// To yields schedules that lead to whole new LFTs, the least disruptive first.
func (s Start) To(routes fabric.Routes, turns Turns) iter.Seq[Schedule] {
	return func(yield func(Schedule) bool) {
		if Blank(s.Held) {
			yield(Load(routes))
		} else {
			s.Write(diff(s.Held, routes), turns)(yield)
		}
	}
}

// Write is To for changes to the held LFTs, which must come by rising LID.
func (s Start) Write(columns iter.Seq[Column], turns Turns) iter.Seq[Schedule] {
	return func(yield func(Schedule) bool) {
		// try says whether to go on to another strategy.
		try := func(how strategy) bool {
			schedule, found := plan(s, columns, turns, how)
			return !found || yield(schedule)
		}
		usual, found := plan(s, columns, turns, byTurns)
		if (!found || usual.Stopped > 0) && !try(nearestFirst) {
			return
		}
		if !found || yield(usual) {
			try(dropFirst)
		}
	}
}

// plan orders columns, which must come by rising LID and lead to sound LFTs.
// It returns false if the entries of some column wait for each other.
func plan(start Start, columns iter.Seq[Column], turns Turns, how strategy) (Schedule, bool) {
	p := planner{Start: start, turns: turns, strategy: how, entries: make([]entry, len(start.Held)), activate: never}
	for column := range columns {
		if !p.place(column) {
			return Schedule{}, false
		}
	}
	schedule := Schedule{Stopped: p.stopped}
	for number, runs := range p.waves {
		var wave fabric.Wave
		for s := range runs {
			if runs[s] != nil {
				wave = append(wave, fabric.Edit{Switch: fabric.Switch(s), Runs: runs[s]})
			}
		}
		if wave != nil {
			schedule.Waves = append(schedule.Waves, wave)
		}
		if int32(number) < p.activate {
			schedule.Activate = len(schedule.Waves)
		}
	}
	return schedule, true
}
