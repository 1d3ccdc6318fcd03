package lash

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// The detours that are tried on the way to a change's routes are bounded in all, and since the last that helped.
const (
	maxSidesteps     = 64
	maxIdleSidesteps = 16
)

// sidestepping returns the schedule that comes closest to a goal without a pause.
//
// When a ring closes again, the paths that went the long way round and those that are to replace them often make a
// credit loop together, so that none can move first. A third path, such as through the next ring, can fit beside both.
func sidestepping(best *scheduler, goal *traffic) *scheduler {
	sc, maxIdle := best, maxIdleSidesteps
	if best.stuck() && goal.wholeGrid() {
		maxIdle = maxSidesteps // no later gain will try again
	}
	for attempt, end := 0, maxIdle; attempt < end && best.stuck(); attempt++ {
		if attempt%8 == 0 || sc == best {
			sc = best.fork()
		}
		detours := sc.sidestep(goal, attempt)
		differing := slices.Concat(sc.pending, detours.lfts.written)
		sc.pending = slices.Clone(differing)
		sc.moveTowards(detours.lfts.routes)
		sc.pending = differing
		sc.moveTowards(goal.routes)
		if !sc.stuck() || len(sc.pending) < len(best.pending) {
			best, end = sc, min(attempt+1+maxIdle, maxSidesteps)
		}
	}
	return best
}

func (sc *scheduler) fork() *scheduler {
	fork := *sc
	fork.now, fork.pending = sc.now.fork(), slices.Clone(sc.pending)
	return &fork
}

// sidestep returns the present LFTs with other paths in place of some that are in the way. The new ones fit on their
// VLs both beside the present ones and beside those that are to come.
func (sc *scheduler) sidestep(goal *traffic, attempt int) *draft {
	d, random := newDraft(sc.start, sc.now, attempt), rand.New(rand.NewPCG(uint64(attempt), 0))
	var inTheWay []entry
	if attempt%4 < 2 {
		inTheWay, d.lfts.later = sc.stream(random), &goal.fork().vls
	} else {
		inTheWay, d.lfts.later = sc.blockers(goal, random)
	}
	d.before = sc.now.routes
	moving := map[events.LID][]entry{}
	for _, e := range inTheWay {
		moving[e.lid] = append(moving[e.lid], sc.now.upstream(e)...)
	}
	for _, lid := range d.inOrder(slices.Collect(maps.Keys(moving))) {
		d.regrowBeside(lid, moving[lid], sc.now)
	}
	return d
}

// stream returns the live pending entries that flow along with one of them. It is enough to clear one direction of a
// ring, and detours for both would be in each other's way.
func (sc *scheduler) stream(random *rand.Rand) []entry {
	live := slices.DeleteFunc(slices.Clone(sc.pending), func(e entry) bool { return !sc.now.settled(e) })
	first := live[random.IntN(len(live))]
	lids, used := map[events.LID]bool{first.lid: true}, map[channels.Channel]bool{}
	for size := 0; size < len(lids)+len(used); {
		size = len(lids) + len(used)
		for _, e := range live {
			if c := sc.now.channel(e); lids[e.lid] || used[c] {
				lids[e.lid], used[c] = true, true
			}
		}
	}
	return slices.DeleteFunc(live, func(e entry) bool { return !lids[e.lid] })
}

// blockers returns the entries whose paths keep one ready entry from changing, and the VLs as they would be with that
// change and without those paths.
func (sc *scheduler) blockers(goal *traffic, random *rand.Rand) ([]entry, *vlStack) {
	d := newDisplacer(newDraft(sc.start, sc.now, 0))
	d.goal, d.lfts.blanks = &goal.vls, nil
	ready := slices.DeleteFunc(slices.Clone(sc.pending), func(e entry) bool { return !sc.ready(e) })
	if len(ready) > 0 {
		e := ready[random.IntN(len(ready))]
		for _, f := range through(sc.now, e, sc.target(e)) {
			if d.clear(f.path, f.sl) {
				d.lfts.vls.on(f.sl).add(f.path)
			}
		}
	}
	return d.lfts.blanks, &d.lfts.vls
}

// stopShort ends the schedule where it is, in place of a pause, and says whether it could. No entry may be left on a
// drained cable, and those that are blank must find paths beside the present ones.
func (sc *scheduler) stopShort() bool {
	if len(sc.start.mustLeave(sc.now)) > 0 {
		return false
	}
	d := newDraft(sc.start, sc.now, 0)
	d.before = sc.aim
	blanks := slices.Clone(d.lfts.blanks)
	if !d.complete(giveUp, nil) {
		return false
	}
	sc.now, sc.aim, sc.pending = d.lfts, d.lfts.routes, nil
	sc.write(blanks, d.lfts.routes)
	return true
}
