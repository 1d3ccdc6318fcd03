// Package waves orders a change of tables so that no mix of old and new entries can deadlock, and so that
// traffic which flows keeps flowing. It only proposes: the verifier has the last word.
package waves

import (
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Rule says which turns are safe. Turns that it allows must never add up to a loop.
type Rule interface {
	// Allows says whether packets for a LID may pass through three switches in a row.
	Allows(lid events.LID, from, via, to fabric.Switch) bool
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
	Graph   *fabric.Graph
	Held    fabric.Routes
	Waiting fabric.PortSet // carry nothing until they are activated
	Silent  fabric.PortSet // lead to who knows where
}

// Strategy is a way to order the changes.
type Strategy int

// The strategies.
const (
	// ByRule drops the held entries that break the rule, and then needs few waves.
	ByRule Strategy = iota
	// NearestFirst drops nothing and writes outwards from each destination. It ignores the rule, so it is
	// safe only if the old and new turns happen to have no loop.
	NearestFirst
	// DropFirst drops every entry that changes. What is left is part of the new tables, so it is always safe.
	DropFirst
)

// Schedule is the waves of a change, none of them empty.
type Schedule struct {
	Waves    []fabric.Wave
	Activate int // how many waves may go before the waiting links must carry traffic
	Stopped  int // entries that delivered, and are dropped for a while
}

// Plan orders columns, which must come by rising LID and lead to sound tables.
// It returns false if the entries of some column wait for each other.
func Plan(start Start, columns iter.Seq[Column], rule Rule, strategy Strategy) (Schedule, bool) {
	p := planner{Start: start, rule: rule, strategy: strategy, entries: make([]entry, len(start.Held)), activate: never}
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
