package projector

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// The log stores a background plan as decided.multicast, and its Acks as applied.multicast. This file converts.

func planOfTrees(trees *events.Trees) *events.Plan {
	plan := &events.Plan{Basis: trees.Basis, MLIDs: trees.MLIDs}
	add := func(step events.Step, entries []events.MFTEntry) {
		if len(entries) > 0 {
			plan.Waves = append(plan.Waves, step)
			plan.MFTs = append(plan.MFTs, events.MFTChange{Wave: events.Wave(len(plan.Waves)), Entries: entries})
		}
	}
	add(events.PruneMFTs, trees.Prune)
	add(events.GraftMFTs, trees.Graft)
	return plan
}

func ackOfTrees(applied *events.TreesApplied, wave events.Wave) Ack {
	ack := Ack{events.Applied{Plan: applied.Trees, Wave: wave}, applied.Branches}
	for _, guid := range applied.Unsure {
		ack.Exceptions = append(ack.Exceptions, events.Exception{PortID: events.PortID{Node: guid}, Why: applied.Why})
	}
	return ack
}

// Event returns an Ack of this plan as the log stores it.
func (p *Progress) Event(ack Ack) events.Body {
	if !p.Background {
		return &ack.Applied
	}
	applied := &events.TreesApplied{Trees: ack.Plan, Branches: ack.MFTEntries}
	for _, exception := range ack.Exceptions {
		applied.Unsure, applied.Why = append(applied.Unsure, exception.Node), cmp.Or(applied.Why, exception.Why)
	}
	return applied
}

// withMFTs fills in the writes of a wave that stops multicast, which plans in older logs do not list.
func withMFTs(s *State, plan *events.Plan) *events.Plan {
	stops := func(step events.Step) bool { return step == events.PauseMulticast || step == events.TrimMulticast }
	at := slices.IndexFunc(plan.Waves, stops)
	if at < 0 || len(plan.MFTs) > 0 {
		return plan
	}
	whole, entries := *plan, s.Multicast.PausedEntries(s.Topology, plan.Waves[at])
	whole.MFTs = []events.MFTChange{{Wave: events.Wave(at + 1), Entries: entries}}
	return &whole
}
