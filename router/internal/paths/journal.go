package paths

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// A journal has the edits to LFTs that a net has borrowed, so that they can be taken back.
type journal struct {
	edits []uint64      // from the high bits down: the LID, the switch, and the index in was
	was   []events.Port // what each edit overwrote

	lasting  bool                // edits are for good, and no detours
	rerouted map[events.LID]bool // by such edits
}

// set writes an entry.
func (n *Net) set(s fabric.Switch, lid events.LID, port events.Port) {
	entry := &n.Routes[s][lid]
	if n.journal != nil && *entry != port {
		n.journal.note(s, lid, *entry)
	}
	*entry = port
}

func (j *journal) note(s fabric.Switch, lid events.LID, was events.Port) {
	j.edits = append(j.edits, uint64(lid)<<48|uint64(s)<<32|uint64(len(j.was)))
	j.was = append(j.was, was)
	if j.lasting {
		j.rerouted[lid] = true
	}
}

// Rerouted returns, rising, the LIDs whose edits are for good.
func (n *Net) Rerouted() []events.LID { return slices.Sorted(maps.Keys(n.journal.rerouted)) }

// TakeBack restores the borrowed LFTs, and returns how they had changed. The loads stay those of the changed ones.
func (n *Net) TakeBack() (columns []schedule.Column) {
	j := n.journal
	n.journal = nil
	slices.Sort(j.edits)
	changes, first := make([]schedule.Change, 0, len(j.edits)), 0
	for i, edit := range j.edits {
		s, lid, was := fabric.Switch(uint16(edit>>32)), events.LID(edit>>48), j.was[uint32(edit)]
		if i > 0 && edit>>32 == j.edits[i-1]>>32 || n.Routes[s][lid] == was {
			continue
		}
		if len(columns) == 0 || columns[len(columns)-1].LID != lid {
			columns, first = append(columns, schedule.Column{LID: lid}), len(changes)
		}
		changes = append(changes, schedule.Change{Switch: s, Port: n.Routes[s][lid]})
		columns[len(columns)-1].Changes, n.Routes[s][lid] = changes[first:], was
	}
	return columns
}
