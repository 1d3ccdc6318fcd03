package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A scheduler takes the LFTs from what is held to a target.
//
// Taking routes away is always safe, and so is writing entries that lead nowhere, once no entry leads anywhere
// but along the target. So broken entries are dropped and then written. Live entries are moved one hop at a
// time, from the destination outwards, where the old and new paths fit on their VLs together. If none does,
// the rest are dropped and written too.
type scheduler struct {
	start   *start
	now     *traffic      // as the waves so far leave it
	aim     fabric.Routes // the target, or a detour on the way to it
	pending []entry       // in which now differs from the aim
	broken  []entry       // in which the held LFTs differ from the traffic before the first wave
	waves   [][]write     // each sorted
	// liveFirst leaves blank entries to the end, unless a live one needs them. Their paths are then in nobody's way.
	liveFirst bool
}

type write struct {
	entry
	port events.Port
}

// newScheduler has no waves yet. The lists must have all the entries and pairs that change.
func newScheduler(s *start, target fabric.Routes, sls pairSLs, entries []entry, pairs []Pair) *scheduler {
	sc := &scheduler{start: s, now: s.sound.fork(), aim: target, broken: slices.Clone(s.broken)}
	sc.changeSLs(sls, pairs)
	sc.pending = slices.Concat(entries, sc.broken)
	return sc
}

// scheduleAll goes as far as it can without a pause, towards a target that may differ anywhere.
func scheduleAll(s *start, target fabric.Routes, sls pairSLs) *scheduler {
	var entries []entry
	for at, lft := range target {
		for lid, port := range lft {
			if e := (entry{fabric.Switch(at), events.LID(lid)}); port != s.sound.port(e) {
				entries = append(entries, e)
			}
		}
	}
	sc := newScheduler(s, target, sls, entries, slices.Collect(s.hostPairs()))
	sc.moveTowards(target)
	return sc
}

// changeSLs binds pairs to their new SLs. The traffic of a pair that changes SL is stopped at its source. That also
// stops whoever else passes through there, so a path that is to stay goes on, if it is safe on both SLs.
func (sc *scheduler) changeSLs(sls pairSLs, pairs []Pair) {
	t := sc.now
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool { return sls.of(p) == t.sls.of(p) })
	stop := func(e entry) { sc.broken = append(sc.broken, t.release(e)...) }
	for _, pair := range pairs {
		for _, e := range t.sources(pair) {
			moves := !slices.Equal(t.path(nil, e), column{t.net, sc.aim, e.lid}.path(nil, e.at))
			if moves && sc.start.inForce(pair) {
				stop(e)
			}
		}
	}
	var old []flow
	for _, pair := range pairs {
		was, paths := t.sls.of(pair), t.paths(pair)
		if sls.of(pair) == unassigned {
			t.unbind(pair)
		} else if !t.bind(pair, sls.of(pair)) {
			for _, e := range t.sources(pair) {
				stop(e)
			}
			t.setSL(pair, sls.of(pair))
		} else if was != unassigned {
			for _, p := range paths {
				old = append(old, flow{was, p})
			}
		}
	}
	t.vls.remove(old)
}

func (sc *scheduler) target(e entry) events.Port { return sc.aim[e.at][e.lid] }

func (sc *scheduler) done(e entry) bool { return sc.now.port(e) == sc.target(e) }

// stuck says whether some entry that forwards packets is still to be changed.
func (sc *scheduler) stuck() bool { return slices.ContainsFunc(sc.pending, sc.now.settled) }

// write adds a wave that gives entries the ports of some routes, or drops them if those are nil.
func (sc *scheduler) write(entries []entry, routes fabric.Routes) {
	wave := make([]write, 0, len(entries))
	for _, e := range distinct(entries) {
		w := write{e, events.NoRoute}
		if routes != nil {
			w.port = routes[e.at][e.lid]
		}
		wave = append(wave, w)
	}
	if len(wave) > 0 {
		sc.waves = append(slices.Clip(sc.waves), wave)
	}
}

// finish writes what is pending, with a pause for the entries that are live, and puts the waves in a change.
func (sc *scheduler) finish(change *Change) {
	live, rest := []entry{}, make([]entry, 0, len(sc.pending))
	for _, e := range sc.pending {
		if sc.now.settled(e) {
			live = append(live, e)
		}
		if sc.target(e) != events.NoRoute {
			rest = append(rest, e)
		}
	}
	sc.write(live, nil)
	sc.write(rest, sc.aim)
	if len(sc.waves) == 0 {
		sc.waves = [][]write{nil}
	}
	drop := sc.dropBroken(len(change.SLChanged) > 0)
	change.Drop, change.Paused = waveOf(drop), len(live)
	for _, w := range drop {
		if sc.start.worked(w.entry) {
			change.Paused++
		}
	}
	for _, wave := range sc.waves {
		if len(wave) > 0 {
			change.Waves = append(change.Waves, waveOf(wave))
		}
	}
}

// dropBroken returns the wave that drops the broken entries. One that names a dead port drops packets as it is, so it
// can wait to be overwritten. One that the first wave would write as it is can stay, unless SLs change before that.
func (sc *scheduler) dropBroken(slsChange bool) (drop []write) {
	s, first, stays := sc.start, sc.waves[0], map[entry]bool{}
	var homes []write
	for _, e := range distinct(sc.broken) {
		held, home := s.held[e.at][e.lid], s.net.Homes[e.lid].Switch
		i, written := slices.BinarySearchFunc(first, e, write.compare)
		forwards := s.net.Next(e.at, held) != fabric.NoSwitch
		switch {
		case written && first[i].port == held && !slsChange, home == fabric.NoSwitch && held == sc.target(e):
			stays[e] = true
		case forwards, held != events.NoRoute && sc.target(e) == events.NoRoute:
			drop = append(drop, write{e, events.NoRoute})
		}
		if e.at == home {
			homes = append(homes, write{e, sc.target(e)})
		}
	}
	for i := 0; len(stays) > 0 && i < len(sc.waves); i++ {
		needless := func(w write) bool { return stays[w.entry] && (i == 0 || !s.reaches(w.entry)) }
		sc.waves[i] = slices.DeleteFunc(sc.waves[i], needless)
	}
	sc.waves[0] = merge(sc.waves[0], homes)
	return drop
}

// merge joins two sorted lists, of which the second is short.
func merge(long, short []write) []write {
	merged := make([]write, 0, len(long)+len(short))
	for _, w := range short {
		i, _ := slices.BinarySearchFunc(long, w.entry, write.compare)
		merged, long = append(append(merged, long[:i]...), w), long[i:]
	}
	return append(merged, long...)
}

func waveOf(writes []write) (wave fabric.Wave) {
	for _, w := range writes {
		if len(wave) == 0 || wave[len(wave)-1].Switch != w.at {
			wave = append(wave, fabric.Edit{Switch: w.at})
		}
		edit := &wave[len(wave)-1]
		edit.Runs = edit.Runs.Add(w.lid, w.port)
	}
	return wave
}
