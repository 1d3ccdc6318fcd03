package verify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ChangeSLs changes the SLs of paths, unless the held LFTs can deadlock while some connections use the old SLs and
// some the new.
func (g *Gate) ChangeSLs(sls fabric.SLs) error {
	if sls == nil && g.sls == nil {
		return nil
	}
	if g.HasSLs(sls) {
		return g.Safe()
	}
	both := g.hosts
	both.pathSLs, both.former = g.homes.pathSLs(sls, g.wiring, g.held), &g.hosts.pathSLs
	err := g.proveTraffic(both, nil)
	if err != nil {
		return fmt.Errorf("old and new SLs together can make %w", err)
	}
	g.setSLs(sls, both.pathSLs)
	g.proved = sls != nil // on SL 0 alone, entries that no host uses count too
	return nil
}

// HasSLs says whether these are the SLs that the gate takes paths to have.
func (g *Gate) HasSLs(sls fabric.SLs) bool {
	return (sls == nil) == (g.sls == nil) && slices.EqualFunc(sls, g.sls, slices.Equal)
}

func (g *Gate) setSLs(sls fabric.SLs, pathSLs PathSLs) {
	g.sls, g.hosts.pathSLs, g.counts, g.perSL, g.looping.all = sls, pathSLs, nil, nil, true
	g.chooseProof()
}

// SetSL2VLs tells the gate which maps the ports hold, safe or not. It keeps them, so they must not be edited.
// Of several sets, each port may hold its map from any.
func (g *Gate) SetSL2VLs(held ...fabric.SL2VLs) { g.setVLs(newVLMaps(g.wiring, held...)) }

// ChangeSL2VLs changes the maps, unless the held LFTs and MFTs can deadlock while any port holds either its old map
// or its new one, and packets that were sent under the old are still on their way. The hosts of idle switches
// start only after that, so what they send need be safe only under the new maps, which is left to the next proof.
func (g *Gate) ChangeSL2VLs(next fabric.SL2VLs, idle ...fabric.Switch) error {
	old := g.vls
	if len(old.alternatives()) == 1 && maps.Equal(old.given(), next) {
		return nil
	}
	g.setVLs(newVLMaps(g.wiring, append(old.alternatives(), next)...))
	err := g.Safe()
	safeForAll := err == nil
	if !safeForAll && g.sls != nil && len(idle) > 0 {
		running := g.hosts
		isIdle := func(s fabric.Switch) bool { return slices.Contains(idle, s) }
		running.senders = slices.DeleteFunc(slices.Clone(running.senders), isIdle)
		err = g.proveTraffic(running, nil)
	}
	if err != nil {
		g.setVLs(old)
		return fmt.Errorf("old and new SL2VL maps together can make %w", err)
	}
	g.SetSL2VLs(next)
	g.proved = safeForAll
	return nil
}

func (g *Gate) setVLs(vls *vlMaps) {
	g.vls, g.proved = vls, false
	g.chooseProof()
}

// chooseProof decides whether counting turns is exact. It is if unicast has one SL, which no link drops, and
// multicast shares its VL on every link or on none: each link is then one vertex, whichever VL it uses.
func (g *Gate) chooseProof() {
	always, ever := sharingWithSL0(g.wiring)
	withSL0 := always&slBit(g.multicast.sl) != 0
	mixed := g.HasMulticast() && !withSL0 && ever&slBit(g.multicast.sl) != 0
	bySL := g.sls != nil || always&slBit(0) == 0 || mixed
	if bySL != g.bySL {
		g.counts, g.looping.all, g.proved = nil, true, false
	}
	if withSL0 != g.multicast.withSL0 && g.HasMulticast() {
		g.counts = nil
	}
	g.bySL, g.multicast.withSL0 = bySL, withSL0
}

// traffic returns what a proof by SL must follow.
func (g *Gate) traffic() traffic {
	hosts := g.hosts
	if g.sls == nil {
		hosts.senders = make([]fabric.Switch, g.switches())
		for s := range hosts.senders {
			hosts.senders[s] = fabric.Switch(s)
		}
	}
	return hosts
}

// provedByCounts is the quick form of proveTraffic, for paths that have SLs. If it fails, that has the last word.
func (g *Gate) provedByCounts(changes []change) bool {
	if g.sls == nil {
		return false
	}
	if g.perSL == nil || !g.perSL.update(g.wiring, g.held, g.hosts) {
		g.perSL = newSLCounts(g.wiring, g.held, g.hosts)
	}
	g.perSL.acyclic = g.perSL.proves(changes, g.multicast, g.proved && g.perSL.acyclic)
	return g.perSL.acyclic
}

// proveTraffic returns a credit loop that this traffic can make while a wave lands, or nil.
func (g *Gate) proveTraffic(hosts traffic, wave fabric.Wave) error {
	turns, used := newTurns(g.wiring), slSet(0)
	for piece := range lftRanges(g.held, wave) {
		used |= turns.carry(hosts, piece)
	}
	loop := turns.findLoop(used | g.multicast.mark(turns))
	if loop != nil {
		return loop
	}
	return nil
}
