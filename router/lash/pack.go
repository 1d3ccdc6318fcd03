package lash

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/wiring"
)

// Repacking stops after maxRepacks rounds. A large fabric stops sooner, once it has seated so many trips, and
// goes on for longer if it is still over its budget.
const (
	maxRepacks       = 48
	usualSeats       = 120_000
	seatsAboveBudget = 600_000
)

// levels gives a level to every pair of a grid, whose hosts may yet come, and elsewhere to pairs with hosts.
func (f *forest) levels(budget int) pairLevels {
	levels := newPairLevels(len(f.next))
	for _, p := range f.parts {
		if p.wholeGrid() {
			for pair := range pairsAmong(p.members) {
				levels.set(pair, p.grid.level(pair))
			}
			continue
		}
		for _, t := range f.pack(p, budget) {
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

// pack seats the trips, longest first. It then packs them again and again, starting from the last lane's
// trips and working back to the first's, which often empties a lane.
func (f *forest) pack(p part, budget int) []trip {
	trips := f.trips(p)
	var best []trip
	for round, fewest := 0, math.MaxInt; round <= maxRepacks; round++ {
		slices.SortStableFunc(trips, func(a, b trip) int {
			return cmp.Or(cmp.Compare(b.level, a.level), cmp.Compare(len(b.paths[0]), len(a.paths[0])))
		})
		if round > 0 {
			for i := range trips {
				trips[i].level = unassigned
			}
		}
		if lanes := f.seatAll(trips); lanes < fewest {
			best, fewest = slices.Clone(trips), lanes
		}
		seated := round * len(trips)
		if fewest <= 1 || fewest <= budget && (fewest == 2 || seated >= usualSeats) || seated >= seatsAboveBudget {
			break
		}
	}
	return best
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
