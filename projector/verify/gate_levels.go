package verify

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ChangeSLs changes the service levels, unless the held tables can deadlock while some connections use the old
// levels and some the new.
func (g *Gate) ChangeSLs(levels fabric.SLs) error {
	if levels == nil && g.levels == nil {
		return nil
	}
	both := g.hosts
	both.lanes, both.former = g.lanesFor(levels), &g.hosts.lanes
	if err := g.proveLanes(both, nil); err != nil {
		return fmt.Errorf("old and new service levels together can make %w", err)
	}
	g.setLevels(levels, both.lanes)
	g.proved = true
	return nil
}

func (g *Gate) setLevels(levels fabric.SLs, lanes PathSLs) {
	g.levels, g.hosts.lanes, g.ledger, g.circling.all = levels, lanes, nil, true
}

func (g *Gate) lanesFor(levels fabric.SLs) PathSLs {
	if levels == nil {
		return nil
	}
	for lid, home := range g.last {
		if home.Switch == fabric.NoSwitch {
			g.last[lid] = g.formerHome(events.LID(lid))
		}
	}
	return lanesTo(g.last, levels)
}

// formerHome tells from the tables where a LID was before the gate's time, and so which levels lead to it.
func (g *Gate) formerHome(lid events.LID) fabric.Home {
	for s := range fabric.Switch(len(g.held)) {
		if port := g.held[s][lid]; port != events.NoRoute && g.next(s, port) == fabric.NoSwitch {
			return fabric.Home{Switch: s, Port: port}
		}
	}
	return fabric.Home{Switch: fabric.NoSwitch}
}

// proveLanes returns a credit loop that this traffic can make while a wave lands, or nil.
func (g *Gate) proveLanes(hosts traffic, wave fabric.Wave) error {
	turns, used := newTurns(g.wiring), laneSet(0)
	for piece := range slabs(g.held, wave) {
		used |= turns.carry(hosts, piece)
	}
	if loop := turns.loopOnAny(used | g.shared.mark(turns)); loop != nil {
		return loop
	}
	return nil
}
