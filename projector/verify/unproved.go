package verify

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// entry is one switch's entry for one LID.
type entry struct {
	at  fabric.Switch
	lid events.LID
}

// change is a new value for an entry.
type change struct {
	entry
	before, after events.Port
}

// unproved are the entries that may have broken some property since it was last proved.
type unproved struct {
	all     bool
	entries []entry
	limit   int // beyond so many it is quicker to prove all again
}

func (d *unproved) add(e entry) {
	if !d.all {
		d.entries = append(d.entries, e)
		d.all = len(d.entries) > d.limit
	}
}

func (d *unproved) addColumn(lid events.LID, switches int) {
	for s := 0; s < switches && !d.all; s++ {
		d.add(entry{fabric.Switch(s), lid})
	}
}

func (d *unproved) addRow(s fabric.Switch, lids int) {
	for lid := 0; lid < lids && !d.all; lid++ {
		d.add(entry{s, events.LID(lid)})
	}
}

func (d *unproved) clear() { d.all, d.entries = false, d.entries[:0] }

// renumber leaves out the entries of switches that are gone.
func (d *unproved) renumber(to fabric.Numbers) {
	kept := d.entries[:0]
	for _, e := range d.entries {
		if to[e.at] != fabric.NoSwitch {
			kept = append(kept, entry{to[e.at], e.lid})
		}
	}
	d.entries = kept
}
