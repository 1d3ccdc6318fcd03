package router

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

// Foresee adds to a report what the router would decide on becoming master of an observed fabric. It uses up the state.
func Foresee(state *projector.State, report *preflight.Report) {
	before, takeover := state.Topology.Clone(), &events.Observation{Trigger: events.OnStart}
	RehearseFrom(state).Feed(takeover)
	preview, err := PreviewOf(state, takeover)
	if err != nil {
		report.Breaks.Add(preflight.Routes, err.Error())
		return
	}
	foreseeLIDs(before, state.Topology, report)
	if preview.Entries > 0 {
		report.Changes.Add(preflight.Routes, fmt.Sprintf("%s of the tables change, by the engine %s",
			history.Counted(preview.Entries, "entry", "entries"), state.Routing.Engine))
	}
	if preview.Interrupted > 0 {
		report.Changes.Add(preflight.Routes, history.Counted(preview.Interrupted, "pair", "pairs")+" of hosts lose their path for a moment")
	}
	for _, note := range preview.Notes {
		report.Changes.Add(preflight.Routes, note)
	}
	if state.Routing.Lanes > 1 {
		report.Changes.Add(preflight.VLs, fmt.Sprintf("paths use %d lanes, and every port's SL2VL and arbitration tables are replaced", state.Routing.Lanes))
	}
	report.Changes.Add(preflight.Multicast, "hosts are told to join their groups again, and the trees are built anew")
	if !slices.ContainsFunc(state.Partitions(), hasBroadcast) {
		report.Changes.Add(preflight.Multicast, "no partition has the flag ipoib, so IPoIB would have no carrier")
	}
	if g := New(state).newGrove(nil); g.barredBy(state) {
		report.Changes.Add(preflight.Routes, "all routes are computed afresh when hosts join a group, since "+noRoomForTrees)
	} else if g.refusal != nil {
		report.Breaks.Add(preflight.Multicast, "no tree is safe beside the routes, so multicast stays within each switch")
	}
}

func hasBroadcast(p events.Partition) bool {
	return slices.ContainsFunc(p.Groups, func(g events.Group) bool { return g.MGID == p.Key.Broadcast().MGID })
}

func foreseeLIDs(before, after *fabric.Topology, report *preflight.Report) {
	for _, node := range before.Sorted() {
		for port := range node.Addressed() {
			name, was, now := before.PortName(port.PortID), fabric.HeldLID(port), fabric.HeldLID(after.Port(port.PortID))
			if !was.LID.Valid() {
				report.Changes.Add(preflight.LIDs, "ports that have no LID get one", name)
			} else if now != was {
				report.Changes.Add(preflight.LIDs, "ports get another LID", fmt.Sprintf("%s (%s, now %s)", name, now, was))
			}
		}
	}
}
