package lash

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// maxLiveWaves bounds the waves that are spent on moving live traffic without a pause.
const maxLiveWaves = 16

type entry struct {
	at  fabric.Switch
	lid events.LID
}

// A scheduler takes the LFTs from what is held to a target.
//
// Taking routes away is always safe, and so is writing entries that lead nowhere, once no entry leads anywhere
// but along the target. So broken entries are dropped and then written. Live entries are moved one hop at a
// time, from the destination outwards, where the old and new paths fit on their VLs together. If none does,
// the rest are dropped and written too.
type scheduler struct {
	start   *start
	net     *channels.Net
	change  *Change
	now     fabric.Routes
	aim     fabric.Routes // the target: the change's routes, or a detour on the way to them
	pending []entry       // in which now differs from the target
}

// Reschedule orders the change again, for a fabric in which some cables that it does without still carry traffic.
func (c *Change) Reschedule(live *fabric.Graph, held fabric.Routes, record Record) {
	moveLive(newStart(channels.New(live), held, record, maxVLs), c).finish()
}

// moveLive starts the waves of a change, and goes as far as it can without a pause.
func moveLive(s *start, change *Change) *scheduler {
	change.Waves, change.Paused = nil, 0
	sc := &scheduler{start: s, net: s.net, change: change, now: s.net.BlankRoutes(), aim: change.Routes}
	for at := range s.held {
		copy(sc.now[at], s.held[at])
	}
	dropped := sc.dropBroken()
	dropped = append(dropped, sc.dropSLChanged()...)
	sc.findPending()
	var live *traffic
	if sc.stuck() {
		live = newTraffic(sc)
		if live == nil {
			dropped = append(dropped, sc.dropPending()...)
		}
	}
	change.Drop = waveOf(dropped, sc.now)
	if live != nil {
		live.move()
	}
	return sc
}

// stuck says whether some entry that forwards packets is still to be changed.
func (sc *scheduler) stuck() bool { return slices.ContainsFunc(sc.pending, sc.forwards) }

func (sc *scheduler) finish() {
	sc.emit(sc.dropPending())
	sc.write(sc.pending)
	sc.emit(sc.pending)
}

// dropBroken drops the entries that must change and that carry nothing to its destination. One that names a
// dead port drops packets as it is, so it can wait to be overwritten.
func (sc *scheduler) dropBroken() (dropped []entry) {
	for lid := range events.LID(len(sc.net.Homes)) {
		var hops []int32
		for at := range fabric.Switch(len(sc.now)) {
			e := entry{at, lid}
			if sc.done(e) || !sc.forwards(e) && sc.target(e) != events.NoRoute {
				continue
			}
			if hops == nil {
				_, hops = column{sc.net, sc.now, lid}.trace()
			}
			if hops[at] <= 0 || sc.start.untrusted[at] {
				sc.now[at][lid], dropped = events.NoRoute, append(dropped, e)
			}
		}
	}
	return dropped
}

func (sc *scheduler) dropPending() (dropped []entry) {
	for _, e := range sc.pending {
		if sc.forwards(e) {
			sc.now[e.at][e.lid], dropped = events.NoRoute, append(dropped, e)
		}
	}
	sc.change.Paused += len(dropped)
	return dropped
}

func (sc *scheduler) findPending() {
	sc.pending = nil
	for at, lft := range sc.now {
		for lid := range lft {
			if e := (entry{fabric.Switch(at), events.LID(lid)}); !sc.done(e) {
				sc.pending = append(sc.pending, e)
			}
		}
	}
}

func (sc *scheduler) target(e entry) events.Port { return sc.aim[e.at][e.lid] }

func (sc *scheduler) done(e entry) bool { return sc.now[e.at][e.lid] == sc.target(e) }

// forwards says whether an entry sends packets on to a switch.
func (sc *scheduler) forwards(e entry) bool {
	return sc.net.Next(e.at, sc.now[e.at][e.lid]) != fabric.NoSwitch
}

func (sc *scheduler) write(entries []entry) {
	for _, e := range entries {
		sc.now[e.at][e.lid] = sc.target(e)
	}
}

func (sc *scheduler) emit(changed []entry) {
	if len(changed) > 0 {
		sc.change.Waves = append(sc.change.Waves, waveOf(changed, sc.now))
	}
}

// waveOf returns the wave that gives entries their values in routes.
func waveOf(entries []entry, routes fabric.Routes) (wave fabric.Wave) {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.lid, b.lid)) })
	for _, e := range entries {
		if len(wave) == 0 || wave[len(wave)-1].Switch != e.at {
			wave = append(wave, fabric.Edit{Switch: e.at})
		}
		edit := &wave[len(wave)-1]
		edit.Runs = edit.Runs.Add(e.lid, routes[e.at][e.lid])
	}
	return wave
}
