package fabric

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// LFT is one switch's output port for each LID. LIDs past its end have no route.
type LFT []events.Port

// LFTs has each switch's LFT by GUID. A switch that is missing routes nothing.
type LFTs map[events.GUID]LFT

// BlankLFT returns an LFT of this many entries, with no routes.
func BlankLFT(entries int) LFT { return slices.Repeat(LFT{events.NoRoute}, entries) }

// Port returns the entry for a LID.
func (t LFT) Port(lid events.LID) events.Port {
	if int(lid) >= len(t) {
		return events.NoRoute
	}
	return t[lid]
}

// Write changes entries in place, and returns the LFT, which may have grown.
func (t LFT) Write(runs events.Runs) LFT {
	if len(runs) == 0 {
		return t
	}
	last := runs[len(runs)-1]
	if short := int(last.First) + len(last.Ports) - len(t); short > 0 {
		t = append(t, BlankLFT(short)...)
	}
	for _, run := range runs {
		copy(t[run.First:], run.Ports)
	}
	return t
}

// Diff returns the entries that turn t into other.
func (t LFT) Diff(other LFT) events.Runs {
	var runs events.Runs
	for i := range max(len(t), len(other)) {
		if lid := events.LID(i); t.Port(lid) != other.Port(lid) {
			runs = runs.Add(lid, other.Port(lid))
		}
	}
	return runs
}

// Routes are the LFTs of a Graph in dense form: a row for each switch, each with an entry for every LID.
type Routes []LFT

// BlankRoutes returns rows for this graph with no routes.
func (g *Graph) BlankRoutes() Routes {
	width := len(g.Homes)
	flat, routes := BlankLFT(width*len(g.Switches)), make(Routes, len(g.Switches))
	for s := range routes {
		routes[s] = flat[s*width : (s+1)*width : (s+1)*width]
	}
	return routes
}

// Routes copies LFTs into dense form. Entries above the graph's highest LID are left out.
func (g *Graph) Routes(lfts LFTs) Routes {
	routes := g.BlankRoutes()
	for s := range routes {
		copy(routes[s], lfts[g.Switches[s].GUID])
	}
	return routes
}

// SharedRoutes is Routes, but copies only the LFTs that are too short.
func (g *Graph) SharedRoutes(lfts LFTs) Routes {
	routes := make(Routes, len(g.Switches))
	for s := range routes {
		lft := lfts[g.Switches[s].GUID]
		if len(lft) < len(g.Homes) {
			lft = slices.Concat(lft, BlankLFT(len(g.Homes)-len(lft)))
		}
		routes[s] = lft[:len(g.Homes)]
	}
	return routes
}

// Edit changes entries of one row of Routes.
type Edit struct {
	Switch Switch
	Runs   events.Runs
}

// Wave is edits that may land in any order, at most one for each switch, by rising switch.
type Wave []Edit

// OnlyDrops says whether a wave does nothing but take routes away.
func (w Wave) OnlyDrops() bool {
	for _, edit := range w {
		for _, port := range edit.Runs.All() {
			if port != events.NoRoute {
				return false
			}
		}
	}
	return true
}

// SLs gives the SL of host traffic from one switch to another: SLs[from][to].
// Nil means that all traffic is on SL 0.
type SLs [][]events.SL

// SL2VLs are the maps of output ports, of switches and hosts. A switch port has one map for all input ports.
// A port that is left out carries SL n on VL n.
type SL2VLs map[events.PortID]events.SL2VL
