package router

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// assemble puts a plan together: addresses first, then the tables, and among those the lanes and the activation of links.
func (r *Router) assemble(j *job, d *draft, schedule waves.Schedule) *events.Plan {
	plan := &events.Plan{Basis: j.state.Seq, Reason: r.reason(), Notes: d.notes, Routing: d.routing, LIDs: j.lids, Stopped: schedule.Stopped}
	if schedule.Stopped > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("no safe order of writes was found, so %d entries that work now drop their packets until they are rewritten", schedule.Stopped))
	}
	step := func(step events.Step, needed bool) {
		if needed {
			plan.Waves = append(plan.Waves, step)
		}
	}
	write := func(tables []fabric.Wave) {
		for _, wave := range tables {
			step(events.WriteLFTs, true)
			for _, edit := range wave {
				change := events.TableChange{Switch: j.Graph.Switches[edit.Switch].GUID, Wave: events.Wave(len(plan.Waves)), Runs: edit.Runs}
				plan.Tables = append(plan.Tables, change)
			}
		}
	}
	if j.hushes(d) {
		step(events.PauseMulticast, true)
		plan.Notes = append(plan.Notes, "multicast between switches stops until it has new trees, since the old ones could deadlock")
	} else {
		step(events.TrimMulticast, j.trims())
	}
	step(events.Fence, j.fences(d, schedule))
	step(events.Address, j.address)
	written := 0
	if lanes := d.relevelling; lanes != nil {
		plan.NewLevels = !slices.Equal(lanes.rows, j.state.SLs)
		if plan.NewLevels {
			plan.Levels, plan.Relevelled = lanes.rows, lanes.pairs
		}
		written = lanes.at
		write(schedule.Waves[:written])
		// The log does not hold the devices' lane tables, so the bridge is always asked to see to them.
		step(events.SetVLs, plan.NewLevels || d.routing.MapsVLs() || j.state.Multicast.SL != 0)
	}
	write(schedule.Waves[written:schedule.Activate])
	step(events.Activate, j.activate)
	write(schedule.Waves[schedule.Activate:])
	if d.rule != nil && (len(j.state.SLs) > 0 || j.state.Multicast.SL != 0) {
		plan.NewLevels = true // none: these tables are safe on any lane, but only now that they are whole
		step(events.SetVLs, true)
	}
	return plan
}
