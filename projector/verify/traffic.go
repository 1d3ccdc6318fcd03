package verify

import (
	"sync/atomic"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// traffic is what hosts really send.
type traffic struct {
	senders []fabric.Switch // those with hosts
	wanted  []bool          // by LID: whether hosts send to it
	lanes   PathSLs
	former  *PathSLs // that they may still use as well, while levels change
}

func sendersOf(g *fabric.Graph) (senders []fabric.Switch) {
	for s, vertex := range g.Switches {
		if vertex.Sends() {
			senders = append(senders, fabric.Switch(s))
		}
	}
	return senders
}

func (t *traffic) between(from fabric.Switch, to events.LID) laneSet {
	if t.former != nil {
		return t.lanes.between(from, to) | t.former.between(from, to)
	}
	return t.lanes.between(from, to)
}

// carry marks each turn with the lanes on which traffic can make it, and returns all lanes in use.
func (t *turns) carry(hosts traffic, tables slab) laneSet {
	var used atomic.Uint32
	eachColumn(tables.columns(), func() func(int) {
		f := flood{turns: t, slab: tables, reached: make([]laneSet, t.switches())}
		return func(column int) {
			lid, all := tables.first+events.LID(column), laneSet(0)
			if !hosts.wanted[lid] {
				return
			}
			f.column = column
			clear(f.reached)
			for _, s := range hosts.senders {
				lanes := hosts.between(s, lid)
				f.enter(s, lanes)
				all |= lanes
			}
			used.Or(uint32(all))
		}
	})
	return laneSet(used.Load())
}

// flood follows the packets for one LID.
type flood struct {
	*turns
	slab
	column  int
	reached []laneSet // by switch
}

func (f *flood) enter(s fabric.Switch, lanes laneSet) {
	lanes &^= f.reached[s]
	if lanes == 0 {
		return
	}
	f.reached[s] |= lanes
	before, after := f.before[s][f.column], f.after[s][f.column]
	f.leave(s, before, lanes)
	if after != before {
		f.leave(s, after, lanes)
	}
}

func (f *flood) leave(s fabric.Switch, port events.Port, lanes laneSet) {
	next := f.next(s, port)
	if next == fabric.NoSwitch {
		return
	}
	marks := f.marks[f.channel(s, port)]
	addLanes(marks, f.before[next][f.column], lanes)
	addLanes(marks, f.after[next][f.column], lanes)
	if lanes&^f.reached[next] != 0 {
		f.enter(next, lanes)
	}
}

// addLanes looks first, since nearly every turn is already marked and a shared write is dear.
func addLanes(marks []uint32, port events.Port, lanes laneSet) {
	if int(port) < len(marks) && uint32(lanes)&^atomic.LoadUint32(&marks[port]) != 0 {
		atomic.OrUint32(&marks[port], uint32(lanes))
	}
}
