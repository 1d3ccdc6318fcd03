package lash

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// LASH's repair and scheduler follow the turns that hosts' traffic really makes, and need no order of the switches.
// This file offers them for LFTs that LASH did not compute, with every host on SL 0.

// RepairOnOneVL repairs the held LFTs, and gives the spare ports no share of the traffic. It returns false if that
// would stop a working path.
func RepairOnOneVL(r *engine.Request, spare []events.PortID) (schedule.Schedule, bool) {
	held, drop := dropUnresponsive(r)
	record := OneVL(r.Graph)
	record.Spare = spare
	change, err := Repair(r.Live, r.Graph, held, record, 1)
	if err != nil || change.Afresh || change.Paused > 0 {
		return schedule.Schedule{}, false
	}
	waves := change.schedule(r, drop)
	waves.SLs.Rows = nil
	return waves, true
}

// RescheduleOnOneVL returns another way to the LFTs that some waves leave, which may stop less traffic. It takes a
// pass over all LFTs for each wave, so it is for changes that can wait.
func RescheduleOnOneVL(r *engine.Request, waves []fabric.Wave) schedule.Schedule {
	record, target := OneVL(r.Live), r.Live.Routes(r.State.LFTs)
	for _, wave := range waves {
		for _, edit := range wave {
			target[edit.Switch].Write(edit.Runs)
		}
	}
	sls := record.SLs(r.Live)
	change := &Change{Routing: Routing{Routes: target, SLs: sls, VLs: 1}, Before: sls}
	s := newStart(newCabling(r.Live, r.Live, 1), r.Held, record, nil)
	scheduleAll(s, target, s.sls).finish(change)
	return change.schedule(r, nil)
}
