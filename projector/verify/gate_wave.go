package verify

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Wave writes a wave into the held LFTs, unless some mix of old and new entries has a credit loop or a
// forwarding loop. A wave that only takes routes away always passes, since it can make nothing worse.
func (g *Gate) Wave(wave fabric.Wave) error {
	size, err := measure(wave, g.guids, len(g.homes.now))
	if err != nil {
		return err
	}
	local := size <= g.limit
	switch {
	case wave.OnlyDrops():
		g.drop(wave, local)
		return nil
	case local:
		err = g.passSingly(wave)
	default:
		err = g.passWhole(wave)
	}
	if err != nil {
		return fmt.Errorf("old and new entries together can make %w", err)
	}
	g.looping.clear()
	g.proved = true
	return nil
}

// measure counts the entries of a wave that is well formed.
func measure(wave fabric.Wave, switches []events.GUID, lids int) (entries int, err error) {
	previous := fabric.NoSwitch
	for _, edit := range wave {
		if edit.Switch <= previous || int(edit.Switch) >= len(switches) {
			return 0, fmt.Errorf("the wave's switch %d is out of order or unknown", edit.Switch)
		}
		free := 0
		for _, run := range edit.Runs {
			end := int(run.First) + len(run.Ports)
			if int(run.First) < free || end > lids {
				guid := switches[edit.Switch]
				return 0, fmt.Errorf("the wave's LIDs for switch %v are out of order or out of range", guid)
			}
			free, entries = end, entries+len(run.Ports)
		}
		previous = edit.Switch
	}
	return entries, nil
}

func (g *Gate) drop(wave fabric.Wave, local bool) {
	if local && g.perSL != nil {
		g.write(changesOf(g.held, wave))
		return
	}
	if local && g.counts != nil {
		changes := changesOf(g.held, wave)
		g.counts.rewrite(g.held, ofData(g.hosts.wanted, changes))
		g.counts.dropRetired()
		g.write(changes)
		return
	}
	g.counts = nil
	g.writeWhole(wave)
}

// passSingly checks a small wave by looking only around its entries.
func (g *Gate) passSingly(wave fabric.Wave) error {
	changes := changesOf(g.held, wave)
	err := g.loops().forwardingLoopAround(changes, &g.looping)
	switch {
	case err != nil:
	case g.bySL:
		if !g.provedByCounts(changes) {
			err = g.proveTraffic(g.traffic(), wave)
		}
	default:
		err = g.proveChanges(ofData(g.hosts.wanted, changes))
	}
	if err == nil {
		g.write(changes)
	}
	return err
}

// proveChanges enters changes in the turn counts, or takes them back if they can make a credit loop.
func (g *Gate) proveChanges(changes []change) error {
	counts := g.counted()
	counts.rewrite(g.held, changes)
	err := counts.prove()
	counts.dropRetired()
	if err != nil {
		for _, c := range changes {
			g.held[c.at][c.lid] = c.before
		}
		g.counts = nil
	}
	return err
}

// passWhole checks a large wave by going through all the LFTs.
func (g *Gate) passWhole(wave fabric.Wave) (err error) {
	var mixed *turnCounts
	g.counts = nil
	if !g.bySL {
		mixed = g.multicast.addTo(newTurnCounts(g.wiring))
	}
	for piece := range lftRanges(g.held, wave) {
		if err := g.loops().forwardingLoopIn(piece); err != nil {
			return err
		}
		if mixed != nil {
			mixed.count(piece, g.hosts.wanted)
		}
	}
	if mixed != nil {
		err = mixed.prove()
	} else {
		err = g.proveTraffic(g.traffic(), wave)
	}
	if err != nil {
		return err
	}
	if onlyAdds(g.held, wave) {
		g.counts = mixed // the mixes make no turn that the new LFTs do not
	}
	g.writeWhole(wave)
	return nil
}

func onlyAdds(held fabric.Routes, wave fabric.Wave) bool {
	for _, edit := range wave {
		for _, run := range edit.Runs {
			for i, before := range held[edit.Switch][run.First:][:len(run.Ports)] {
				if before != events.NoRoute && before != run.Ports[i] {
					return false
				}
			}
		}
	}
	return true
}

func changesOf(held fabric.Routes, wave fabric.Wave) (changes []change) {
	for _, edit := range wave {
		for lid, after := range edit.Runs.All() {
			if before := held[edit.Switch][lid]; before != after {
				changes = append(changes, change{entry{edit.Switch, lid}, before, after})
			}
		}
	}
	return changes
}

// ofData returns the changes that bear on credit loops.
func ofData(wanted []bool, changes []change) []change {
	return slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !wanted[c.lid] })
}

func (g *Gate) write(changes []change) {
	for _, c := range changes {
		g.held[c.at][c.lid] = c.after
		g.unreached.add(c.entry)
		if g.perSL != nil {
			g.perSL.markStale(c.lid, c.at)
		}
	}
}

func (g *Gate) writeWhole(wave fabric.Wave) {
	for _, edit := range wave {
		g.held[edit.Switch].Write(edit.Runs)
	}
	if len(wave) > 0 {
		g.unreached.all, g.perSL = true, nil
	}
}
