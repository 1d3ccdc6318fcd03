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
	pathSLs PathSLs
	former  *PathSLs // that they may still use as well, while SLs change
}

func sendersOf(g *fabric.Graph) (senders []fabric.Switch) {
	for s, vertex := range g.Switches {
		if vertex.Sends() {
			senders = append(senders, fabric.Switch(s))
		}
	}
	return senders
}

func (t *traffic) between(from fabric.Switch, to events.LID) slSet {
	if t.former != nil {
		return t.pathSLs.between(from, to) | t.former.between(from, to)
	}
	return t.pathSLs.between(from, to)
}

// carry marks each turn with the SLs on which traffic can make it, and returns all SLs in use.
func (t *turns) carry(hosts traffic, lfts lftRange) slSet {
	var used atomic.Uint32
	eachColumn(lfts.columns(), func() func(int) {
		f := flood{turns: t, lftRange: lfts, reached: make([]slSet, t.switches())}
		return func(column int) {
			lid, all := lfts.first+events.LID(column), slSet(0)
			if !hosts.wanted[lid] {
				return
			}
			f.column = column
			clear(f.reached)
			for _, s := range hosts.senders {
				sls := hosts.between(s, lid)
				f.enter(s, sls)
				all |= sls
			}
			used.Or(uint32(all))
		}
	})
	return slSet(used.Load())
}

// flood follows the packets for one LID.
type flood struct {
	*turns
	lftRange
	column  int
	reached []slSet // by switch
}

func (f *flood) enter(s fabric.Switch, sls slSet) {
	sls &^= f.reached[s]
	if sls == 0 {
		return
	}
	f.reached[s] |= sls
	before, after := f.before[s][f.column], f.after[s][f.column]
	f.leave(s, before, sls)
	if after != before {
		f.leave(s, after, sls)
	}
}

func (f *flood) leave(s fabric.Switch, port events.Port, sls slSet) {
	next := f.next(s, port)
	if next == fabric.NoSwitch {
		return
	}
	c := f.channel(s, port)
	if f.vls != nil {
		sls &= f.vls.byChannel[c].passes
	}
	marks := f.marks[c]
	addSLs(marks, f.before[next][f.column], sls)
	addSLs(marks, f.after[next][f.column], sls)
	if sls&^f.reached[next] != 0 {
		f.enter(next, sls)
	}
}

// addSLs looks first, since nearly every turn is already marked and a shared write is dear.
func addSLs(marks []uint32, port events.Port, sls slSet) {
	if int(port) < len(marks) && uint32(sls)&^atomic.LoadUint32(&marks[port]) != 0 {
		atomic.OrUint32(&marks[port], uint32(sls))
	}
}
