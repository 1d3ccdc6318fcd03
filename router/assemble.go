package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// assemble puts a plan together: addresses first, then the LFTs, and among those the SLs and the activation of links.
func (j *job) assemble(reason string, p *engine.Proposal, waves schedule.Schedule, pauseMulticast bool) *events.Plan {
	s := j.State
	plan := &events.Plan{
		Basis: s.Seq, Reason: reason, Notes: p.Notes, Routing: p.Routing, Stopped: waves.Stopped,
		LIDs: j.addresses.Changes, Rerouted: p.Rerouted,
	}
	plan.PKeys, plan.Notes = j.pkeys.Writes, append(plan.Notes, j.pkeys.Notes...)
	plan.Revoked, plan.Withheld = j.pkeys.Revoked, j.pkeys.Withheld
	if waves.Stopped > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("no safe order of writes was found, "+
			"so %d entries that work now drop their packets until they are rewritten", waves.Stopped))
	}
	step := func(step events.Step, needed bool) {
		if needed {
			plan.Waves = append(plan.Waves, step)
		}
	}
	write := func(lftWaves []fabric.Wave) {
		for _, wave := range lftWaves {
			step(events.WriteLFTs, true)
			for _, edit := range wave {
				guid, number := j.Graph.Switches[edit.Switch].GUID, events.Wave(len(plan.Waves))
				plan.Tables = append(plan.Tables, events.TableChange{Switch: guid, Wave: number, Runs: edit.Runs})
			}
		}
	}
	stop, entries := j.stopMulticast(p.Routing, pauseMulticast)
	if stop != "" {
		plan.Waves, plan.MFTs = []events.Step{stop}, []events.MFTChange{{Wave: 1, Entries: entries}}
		if stop == events.PauseMulticast {
			plan.Notes = append(plan.Notes,
				"multicast between switches stops until it has new trees, since the old ones could deadlock")
		}
	}
	step(events.Fence, j.fences(waves))
	step(events.RevokePKeys, len(plan.Revoked) > 0)
	written, setsVLs := 0, j.vls.addTo(plan)
	hadSLs := len(j.Graph.Switches) > 0 && (len(s.SLs) > 0 || s.Multicast.SL != 0)
	if (waves.SLs != nil || hadSLs) && j.readdressesActiveHost() {
		written = waves.Drops()
		write(waves.Waves[:written])
	}
	step(events.Address, j.address)
	if sls := waves.SLs; sls != nil {
		plan.NewLevels = !slices.Equal(sls.Rows, s.SLs)
		if plan.NewLevels {
			plan.Levels, plan.Relevelled = sls.Rows, sls.Moved
		}
		write(waves.Waves[written:sls.At])
		written = sls.At
		// The step also sets each port's MasterSMSL, which the log does not hold, so it may be due with no changes.
		step(events.SetVLs, setsVLs || plan.NewLevels || cmp.Or(p.Routing, &s.Routing).MapsVLs() || s.Multicast.SL != 0)
	}
	// Links are activated last, or just before the first wave that moves working traffic on to one.
	write(waves.Waves[written:waves.Activate])
	if waves.SLs == nil && setsVLs { // by now the LFTs have no loop on one VL, and so none under any maps
		plan.NewLevels = hadSLs
		step(events.SetVLs, true)
	}
	step(events.Activate, j.activate)
	write(waves.Waves[waves.Activate:])
	if waves.SLs == nil && hadSLs && !setsVLs {
		plan.NewLevels = true // none: these LFTs are safe on any VL, but only now that they are whole
		step(events.SetVLs, true)
	}
	return plan
}

// readdressesActiveHost says whether a LID comes into use as soon as its port has it. Entries that lead to where it
// was must be dropped first, since they were proved on the SLs to there.
func (j *job) readdressesActiveHost() bool {
	for _, node := range j.Touched {
		for port := range node.Addressed() {
			if !node.IsSwitch() && port.State == events.Active && fabric.HeldLID(port) != j.addresses.Of(port) {
				return true
			}
		}
	}
	return false
}

// stopMulticast returns the wave, if any, that takes out of the MFTs what no proof covers: all routes between switches
// if those are unsafe or move to another SL, and else those into unresponsive ports, behind which no turn is seen.
func (j *job) stopMulticast(routing *events.Routing, unsafe bool) (events.Step, []events.MFTEntry) {
	m, t := &j.State.Multicast, j.State.Topology
	if unsafe || routing != nil && routing.GroupLevel != m.SL {
		entries := m.PausedEntries(t, events.PauseMulticast)
		if unsafe || len(entries) > 0 {
			return events.PauseMulticast, entries
		}
	}
	if j.Unresponsive != nil {
		entries := m.PausedEntries(t, events.TrimMulticast)
		if len(entries) > 0 {
			return events.TrimMulticast, entries
		}
	}
	return "", nil
}

// fences says whether a plan must first shut out what comes from behind unresponsive ports. A switch there still
// forwards its hosts' packets, on SLs that no proof sees and that nobody can change.
func (j *job) fences(waves schedule.Schedule) bool {
	if j.Unresponsive == nil {
		return false
	}
	before, after := j.State.SLs, j.State.SLs
	if waves.SLs != nil {
		after = waves.SLs.Rows
	}
	changesTraffic := len(waves.Waves) > 0 || j.activate || !slices.Equal(before, after)
	return changesTraffic && (beyondSL0(before) || beyondSL0(after))
}

func beyondSL0(sls events.SLs) bool {
	return slices.ContainsFunc(sls, func(row events.SLRow) bool { return strings.Trim(row.Digits, "0f") != "" })
}
