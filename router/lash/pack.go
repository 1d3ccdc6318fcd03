package lash

import (
	"cmp"
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/wiring"
)

// Repacking stops after this many rounds, or once this many pairs have been seated.
const (
	maxRepacks = 8
	maxSeated  = 200_000
)

// levels gives a level to every pair of a grid, whose hosts may yet come, and elsewhere to pairs with hosts.
func (f *forest) levels() pairLevels {
	levels := newPairLevels(len(f.next))
	for _, p := range f.parts {
		if p.wholeGrid() {
			for pair := range pairsAmong(p.members) {
				levels.set(pair, p.grid.level(pair))
			}
			continue
		}
		for _, t := range f.pack(p) {
			levels.set(t.Pair, t.level)
		}
	}
	return levels
}

func pairsAmong(members []fabric.Switch) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for i, b := range members {
			for _, a := range members[:i] {
				if !yield(Pair{a, b}) {
					return
				}
			}
		}
	}
}

// A trip is a pair's paths there and back, which must share a lane.
type trip struct {
	Pair
	paths []path
	level events.Level
}

// pack seats each trip on the first lane that takes it, longest first. It then packs again and again, taking
// the lanes' trips in the opposite order of lanes: that never needs more lanes, and often empties one.
func (f *forest) pack(p part) []trip {
	trips := f.trips(p)
	slices.SortStableFunc(trips, func(a, b trip) int { return cmp.Compare(len(b.paths[0]), len(a.paths[0])) })
	lanes := f.seatAll(trips)
	for round := 1; lanes > 1 && round <= maxRepacks && round*len(trips) <= maxSeated; round++ {
		slices.SortStableFunc(trips, func(a, b trip) int { return cmp.Compare(b.level, a.level) })
		for i := range trips {
			trips[i].level = unassigned
		}
		lanes = f.seatAll(trips)
	}
	return trips
}

// trips lists a part's trips. Those that a damaged grid routes as if whole start with the whole grid's level.
func (f *forest) trips(p part) []trip {
	ends := p.members
	if p.grid == nil {
		ends = withHosts(f.net.Graph, ends)
	}
	var trips []trip
	for pair := range pairsAmong(ends) {
		t := trip{pair, []path{f.path(nil, pair.A, pair.B), f.path(nil, pair.B, pair.A)}, unassigned}
		if p.grid != nil && f.asPlanned(p.grid, t.paths[0], pair.B) && f.asPlanned(p.grid, t.paths[1], pair.A) {
			t.level = p.grid.level(pair)
		}
		trips = append(trips, t)
	}
	return trips
}

func (f *forest) asPlanned(grid *gridPlan, p path, to fabric.Switch) bool {
	return !slices.ContainsFunc(p, func(c wiring.Channel) bool { return c != grid.hop(f.net.Tail[c], to) })
}

// seatAll seats the trips that have a level, then the others in order, and returns the number of lanes.
func (f *forest) seatAll(trips []trip) int {
	stack := laneStack{net: f.net}
	for i := range trips {
		if t := &trips[i]; t.level != unassigned && !stack.on(t.level).add(t.paths...) {
			t.level = unassigned
		}
	}
	for i := range trips {
		if t := &trips[i]; t.level == unassigned {
			t.level = stack.seat(int(unassigned), t.paths...)
		}
	}
	return len(stack.lanes)
}
