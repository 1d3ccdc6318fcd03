package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Follow moves a gate on to any graph and its LFTs, and keeps the proofs of all that they leave as it was. The drift is
// how the gate's own rows differ from what it last wrote in them. Rows of the same switch must otherwise be equal.
//
// It returns false, and the gate is then of no more use, if it would have to start afresh.
func Follow(g *Gate, graph *fabric.Graph, held fabric.Routes, drift fabric.Drift) bool {
	to := fabric.Renumbering(g.graph, graph)
	resized := !to.Keep(graph) || len(graph.Homes) != len(g.homes.now)
	if len(graph.Homes) < len(g.homes.now) || resized && g.sls != nil {
		return false
	}
	for s, now := range to {
		if now != fabric.NoSwitch && len(graph.Switches[now].Far) != len(g.neighbours(fabric.Switch(s))) {
			return false
		}
	}
	g.setMulticast(multicast{})
	takeDrift(g, drift)
	g.held = held
	if resized {
		widen(g, graph)
	}
	if !to.Keep(graph) {
		renumber(g, graph, to)
	}
	g.Recable(graph)
	for lid, home := range g.homes.now { // a new gate could not tell that such a LID was a switch's
		if home.Switch == fabric.NoSwitch && lid > 0 {
			setWanted(g, events.LID(lid), true)
		}
	}
	return true
}

// takeDrift takes entries as they are, safe or not.
func takeDrift(g *Gate, drift fabric.Drift) {
	if len(drift) == 0 {
		return
	}
	changes := make([]change, len(drift))
	for i, r := range drift {
		changes[i] = change{entry{r.Switch, r.LID}, r.Was, r.Is}
		if g.loops().needsLoopSearch(r.LID) {
			g.looping.add(changes[i].entry)
		}
	}
	drift.Undo(g.held)
	if g.counts != nil {
		g.counts.rewrite(g.held, ofData(g.hosts.wanted, changes))
		g.counts.dropRetired()
	}
	g.write(changes)
	g.proved = false
}

// widen adds the graph's further LIDs, as ones that have no home and whose turns are not counted yet.
func widen(g *Gate, graph *fabric.Graph) {
	for lid := len(g.homes.now); lid < len(graph.Homes); lid++ {
		g.homes.add()
		g.hosts.wanted = append(g.hosts.wanted, false)
		g.looping.addColumn(events.LID(lid), g.switches())
	}
	g.limit = len(graph.Switches) * len(graph.Homes) / localShare
	g.looping.limit, g.unreached.limit = g.limit, g.limit
}

// setWanted says whether a LID's packets bear on credit loops.
func setWanted(g *Gate, lid events.LID, wanted bool) {
	if wanted == g.hosts.wanted[lid] {
		return
	}
	g.hosts.wanted[lid] = wanted
	g.looping.addColumn(lid, g.switches())
	if g.counts == nil {
		return
	}
	for s, row := range g.held {
		t := g.counts.turnAt(g.held, entry{fabric.Switch(s), lid}, row[lid])
		if wanted {
			g.counts.add(t)
		} else {
			g.counts.retire(t)
		}
	}
	g.counts.dropRetired()
}

// renumber takes the switches of a graph, and has each channel that leads elsewhere now read again.
func renumber(g *Gate, graph *fabric.Graph, to fabric.Numbers) {
	old, back := g.wiring, fabric.Renumbering(graph, g.graph)
	g.wiring = newWiring(graph)
	g.vls = newVLMaps(g.wiring, old.vls.alternatives()...)
	g.homes.renumber(to)
	g.looping.renumber(to)
	g.unreached.renumber(to, len(back))

	kept := slices.Repeat([]channel{noChannel}, len(old.far))
	var moved []outlet
	for s := range fabric.Switch(len(back)) {
		if back[s] == fabric.NoSwitch {
			g.looping.addRow(s, len(g.homes.now))
		}
		for port, far := range g.neighbours(s) {
			out, was := outlet{s, events.Port(port)}, fabric.NoSwitch
			if back[s] != fabric.NoSwitch {
				was = old.next(back[s], out.port)
			}
			if was != fabric.NoSwitch && far != fabric.NoSwitch && to[was] == far {
				kept[old.channel(back[s], out.port)] = g.channel(s, out.port)
			} else if was != fabric.NoSwitch || far != fabric.NoSwitch {
				moved = append(moved, out)
			}
		}
	}
	if g.counts != nil {
		g.counts.renumber(g.wiring, kept)
	}
	for _, out := range moved {
		g.moveCable(out, g.next(out.at, out.port))
	}
}
