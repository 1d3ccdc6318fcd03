package router

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// drift finds the LFT entries that are not as the last plan would leave them: it was cut short, or a switch was
// found to hold something else.
type drift struct {
	held     fabric.Routes         // the state's own rows, in that plan's graph
	waves    []fabric.Wave         // its own, until it is completed, unless they are beyond the limit
	planned  int                   // the entries of those
	observed map[entry]events.Port // what entries were before they were first read otherwise
	tooLarge bool
}

type entry struct {
	at  fabric.Switch
	lid events.LID
}

// limit is the number of entries beyond which it is quicker to read all LFTs again.
func (d *drift) limit(g *fabric.Graph) int { return len(g.Switches)*len(g.Homes)/16 + 4096 }

// count lets go of waves that list would not read. Those of a first plan are as large as all LFTs.
func (d *drift) count(g *fabric.Graph) {
	for _, wave := range d.waves {
		for _, edit := range wave {
			d.planned += edit.Runs.Len()
		}
	}
	if d.planned > d.limit(g) {
		d.waves = nil
	}
}

// observe takes entries that are about to be folded.
func (d *drift) observe(g *fabric.Graph, changes []events.TableChange) {
	for _, change := range changes {
		s := g.Find(change.Switch)
		d.tooLarge = d.tooLarge || len(d.observed) > d.limit(g)
		if s == fabric.NoSwitch || d.tooLarge {
			continue
		}
		for lid := range change.Runs.All() {
			d.note(entry{s, lid})
		}
	}
}

func (d *drift) note(e entry) {
	_, noted := d.observed[e]
	if noted || int(e.lid) >= len(d.held[e.at]) {
		return
	}
	if d.observed == nil {
		d.observed = map[entry]events.Port{}
	}
	d.observed[e] = d.held[e.at][e.lid]
}

// list returns the entries, by LID and switch, unless there are too many. It is called once.
func (d *drift) list(g *fabric.Graph, lfts fabric.LFTs) (list fabric.Drift, few bool) {
	for s := range fabric.Switch(len(d.held)) {
		if d.tooLarge || d.planned+len(d.observed) > d.limit(g) {
			return nil, false
		}
		d.catchUp(s, lfts[g.Switches[s].GUID])
	}
	for _, wave := range d.waves {
		for _, edit := range wave {
			for lid, port := range edit.Runs.All() {
				d.note(entry{edit.Switch, lid})
				d.observed[entry{edit.Switch, lid}] = port
			}
		}
	}
	for e, was := range d.observed {
		if is := d.held[e.at][e.lid]; is != was {
			list = append(list, fabric.Rewrite{Switch: e.at, LID: e.lid, Was: was, Is: is})
		}
	}
	slices.SortFunc(list, func(a, b fabric.Rewrite) int {
		return cmp.Or(cmp.Compare(a.LID, b.LID), cmp.Compare(a.Switch, b.Switch))
	})
	return list, true
}

// catchUp copies a switch's LFT if the state no longer has it in the same memory, as after it left and came back.
func (d *drift) catchUp(s fabric.Switch, now fabric.LFT) {
	row := d.held[s]
	if len(now) == 0 || &now[0] == &row[0] {
		return
	}
	for lid := range events.LID(len(row)) {
		if row[lid] != now.Port(lid) {
			d.note(entry{s, lid})
			row[lid] = now.Port(lid)
		}
	}
}
