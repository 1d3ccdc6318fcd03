package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
	"github.com/fabricctl/fabricctl/router/lash/internal/grid"
)

// On a grid whose SLs are on record, a gain sends every path that works again back to its place on the whole grid.
// So the routing depends on the present damage, and not on what came before.

// gridGained says whether paths are due to go back. The signs are an idle cable, and an entry that strays on a whole
// grid, which is what is left when going back was cut short.
func (s *start) gridGained() bool {
	return s.grid != nil && (len(s.idle) > 0 || s.wholeGrid() && len(s.sound.astray()) > 0)
}

// draftHoming returns nil if it finds no room for the paths that must still take detours. The first attempt leaves
// those where they are. The others route them again, around the paths that go back.
func draftHoming(s *start, attempt int) *draft {
	d := s.draft(nil, attempt)
	for _, e := range s.sound.astray() {
		if attempt > 0 || s.gridPathWorks(e) {
			d.lfts.release(e)
		}
	}
	for _, e := range d.lfts.stillBlank() {
		if s.gridPathWorks(e) && !d.goBack(e) && attempt == 0 {
			return nil
		}
	}
	if !d.complete(displace, nil) {
		return nil
	}
	d.displaced = false
	d.redeal()
	return d
}

// goBack settles an entry, and those after it, as on the whole grid.
func (d *draft) goBack(e entry) bool {
	if d.lfts.settled(e) {
		return true
	}
	hop := d.gridHop(e)
	port, _ := d.portOn(hop, e.lid)
	return d.goBack(entry{d.net.Head[hop], e.lid}) && d.lfts.settle(e, port)
}

// redeal shares out parallel cables as fresh routes do, at the switches that have changed or have an idle port.
func (d *draft) redeal() {
	var switches []fabric.Switch
	for _, e := range d.lfts.written {
		switches = append(switches, e.at)
	}
	for port := range d.start.idle {
		switches = append(switches, d.net.Find(port.Node))
	}
	slices.Sort(switches)
	dealt, lids := make([]int, len(d.usable)), slices.Concat(d.lids...)
	for _, s := range slices.Compact(switches) {
		if len(d.net.Switches[s].Links) == d.net.Degree(s) {
			continue
		}
		for _, lid := range lids {
			if c := d.lfts.channel(entry{s, lid}); c != channels.None {
				d.lfts.set(entry{s, lid}, deal(d.net, d.lfts.routes[s], lid, d.usable[c], &dealt[c]))
			}
		}
	}
}

// unrecordedGrid returns the plan of a whole grid that has that plan's SLs and has gained, or nil. Such LFTs are from
// a takeover or an earlier release.
func (s *start) unrecordedGrid() *gridPlan {
	if s.grid != nil || s.net.Graph != s.allowed || len(s.parts) != 1 {
		return nil
	}
	if len(s.idle) == 0 && !(largeWholeGrid(s.net, s.parts[0]) && hasDetours(s.net, s.held, s.parts[0])) {
		return nil
	}
	if !grid.IsWhole(s.net, s.parts[0]) {
		return nil
	}
	plan := planGrid(s.net, s.parts[0], s.budget)
	if !plan.gave(s.sound.sls, s.hostPairs()) {
		return nil
	}
	return plan
}
