package whatif

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/router/multicast"
)

// Forecast adds to a report what the router would decide on becoming master of an observed fabric.
// It uses up the state.
func Forecast(state *projector.State, report *preflight.Report) {
	forecastPKeys(state, report)
	before, takeover := state.Topology.Clone(), &events.Observation{Trigger: events.OnStart}
	RehearseFrom(state).Feed(takeover)
	preview, err := PreviewOf(state, takeover)
	if _, refused := errors.AsType[QoSRefusal](err); refused {
		report.Breaks.Add(preflight.QoS, err.Error())
	} else if err != nil {
		report.Breaks.Add(preflight.Routes, err.Error())
		return
	}
	forecastLIDs(before, state.Topology, report)
	if preview.Entries > 0 {
		report.Changes.Add(preflight.Routes, fmt.Sprintf("%s of the LFTs change, by the engine %s",
			english.Plural(preview.Entries, "entry", "entries"), state.Routing.Engine))
	}
	if preview.Interrupted > 0 {
		pairs := english.Plural(preview.Interrupted, "pair", "pairs")
		report.Changes.Add(preflight.Routes, pairs+" of hosts lose their path for a moment")
	}
	for _, note := range preview.Notes {
		report.Changes.Add(preflight.Routes, note)
	}
	if state.Routing.Lanes > 1 && !state.QoS.InForce.On() {
		const format = "paths use %d VLs, and every port's SL2VL and VLArb are replaced"
		report.Changes.Add(preflight.VLs, fmt.Sprintf(format, state.Routing.Lanes))
	}
	report.Changes.Add(preflight.Multicast, "hosts are told to join their groups again, and the trees are built anew")
	if !slices.ContainsFunc(state.Partitions(), hasBroadcast) {
		report.Changes.Add(preflight.Multicast, "no partition has the flag ipoib, so IPoIB would have no carrier")
	}
	needsFreshRoutes, err := multicast.Check(state)
	if needsFreshRoutes {
		report.Changes.Add(preflight.Routes,
			"all routes are computed afresh when hosts join a group, since "+multicast.NoRoom)
	} else if err != nil {
		report.Breaks.Add(preflight.Multicast,
			"no tree is safe beside the routes, so multicast stays within each switch")
	}
}

func hasBroadcast(p events.Partition) bool {
	return slices.ContainsFunc(p.Groups, func(g events.Group) bool { return g.MGID == p.Key.Broadcast().MGID })
}

func forecastLIDs(before, after *fabric.Topology, report *preflight.Report) {
	for _, node := range before.Sorted() {
		for port := range node.Addressed() {
			name := before.PortName(port.PortID)
			was, now := fabric.HeldLID(port), fabric.HeldLID(after.Port(port.PortID))
			if !was.LID.Valid() {
				report.Changes.Add(preflight.LIDs, "ports that have no LID get one", name)
			} else if now != was {
				change := fmt.Sprintf("%s (%s, now %s)", name, now, was)
				report.Changes.Add(preflight.LIDs, "ports get another LID", change)
			}
		}
	}
}
