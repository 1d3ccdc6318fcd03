package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// dropSLChanged stops the traffic of pairs that change SL at its source. That also stops whoever else passes
// through there, so a path that works and is to stay goes on, if it is safe on both SLs.
func (sc *scheduler) dropSLChanged() []entry {
	var moving, staying []entry
	for _, e := range sc.slChangedSources() {
		now, target := column{sc.net, sc.now, e.lid}, column{sc.net, sc.aim, e.lid}
		if sc.arrives(e) && slices.Equal(now.path(nil, e.at), target.path(nil, e.at)) {
			staying = append(staying, e)
		} else {
			moving = append(moving, e)
		}
	}
	sc.stop(moving)
	if len(staying) == 0 || sc.safeOnBothSLs() {
		return moving
	}
	sc.stop(staying)
	return append(moving, staying...)
}

// slChangedSources returns the entries by which the hosts of pairs that change SL send to each other.
func (sc *scheduler) slChangedSources() (sources []entry) {
	for _, pair := range sc.change.SLChanged {
		for _, ends := range []Pair{pair, {pair.B, pair.A}} {
			for _, lid := range sc.start.lids[ends.B] {
				if e := (entry{ends.A, lid}); sc.net.Homes[lid].IsHost() && sc.forwards(e) {
					sources = append(sources, e)
				}
			}
		}
	}
	return sources
}

// stop drops entries, and counts those that work as paused.
func (sc *scheduler) stop(entries []entry) {
	for _, e := range entries {
		if sc.arrives(e) {
			sc.change.Paused++
		}
	}
	for _, e := range entries {
		sc.now[e.at][e.lid] = events.NoRoute
	}
}

func (sc *scheduler) arrives(e entry) bool {
	now := column{sc.net, sc.now, e.lid}
	p := now.path(nil, e.at)
	return len(p) > 0 && sc.net.Head[p[len(p)-1]] == now.home().Switch
}

// safeOnBothSLs says whether the present paths cannot deadlock while some connections use the old SLs and some
// the new.
func (sc *scheduler) safeOnBothSLs() bool {
	vls := &vlStack{net: sc.net}
	for _, sls := range []fabric.SLs{sc.change.Before, sc.change.SLs} {
		if !load(sc.start, vls, sc.now, sls) {
			return false
		}
	}
	return true
}
