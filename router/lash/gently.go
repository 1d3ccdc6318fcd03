package lash

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// Repair makes sound the routes that the switches hold, which may be in any state but must have the graph's
// dimensions. It moves the paths that are broken and those that a returning cable should take, and changes a
// SL only where it finds no safe path on the old one. It leaves a working path where it is if moving it would
// take a pause. The live graph is g and the cables that are being drained, which traffic must leave. Only if it
// finds no other way does it return a change that stops pairs. The only error is a *BudgetError.
func Repair(live, g *fabric.Graph, held fabric.Routes, record Record, budget int) (*Change, error) {
	after := newStart(channels.New(g), held, record, min(budget, maxVLs))
	before := after
	if live != g {
		before = newStart(channels.New(live), held, record, after.budget)
	}
	draining := before.carriesBeyond(g)
	detour := sync.OnceValue(func() *Change { return detourDrained(before, after.net, record) })
	// Detours go first, since they can usually be undone without a pause too. But they give an idle cable no share.
	if draining && len(after.idle()) == 0 && detour() != nil {
		return detour(), nil
	}
	change, err := bestRepair(after, record)
	if err != nil || !draining && change.Paused == 0 {
		return change, err
	}
	if !draining && scheduleByDetours(after, change) {
		return change, nil
	}
	scheduleGently(before, change, g)
	switch {
	case draining && !change.seamless():
		return cmp.Or(detour(), change), nil
	case change.Paused > 0:
		return cmp.Or(repairBrokenOnly(after, record), detour(), change), nil
	}
	return change, nil
}

// repairBrokenOnly returns a change that repairs the broken paths, gives no cable its share and stops no entry, or nil.
func repairBrokenOnly(s *start, record Record) *Change {
	if !slices.Contains(s.active, true) {
		return nil
	}
	plain := draftBroken(s, newGuide(s))
	if plain == nil {
		return nil
	}
	change := changeTo(s, newRouting(s.net, plain.routes, plain.sls, record), false)
	if change.Paused > 0 {
		return nil
	}
	return change
}

func (c *Change) seamless() bool { return c.Paused == 0 && len(c.SLChanged) == 0 }

// scheduleGently ends a change short of its routes, in place of a pause, if the entries that are left work in g.
func scheduleGently(s *start, change *Change, g *fabric.Graph) {
	sc := moveLive(s, change)
	mustGo := func(e entry) bool { return g.Next(e.at, sc.now[e.at][e.lid]) == fabric.NoSwitch }
	if change.Afresh || len(sc.pending) == 0 || slices.ContainsFunc(sc.pending, mustGo) {
		sc.finish()
		return
	}
	change.Routes, change.Unmoved = sc.now, len(sc.pending)
	change.Record.Spare = newPortUse(s.net, sc.now).unused(g)
}
