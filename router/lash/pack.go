package lash

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// Repacking stops after maxRepacks rounds. A large fabric stops sooner, once it has seated so many trips, and
// goes on for longer if it is still over its budget.
const (
	maxRepacks       = 48
	usualSeats       = 120_000
	seatsAboveBudget = 600_000
)

// levels gives a level to each pair of switches with hosts. On a grid the other pairs get one too, if the budget
// allows, so that hosts that come later find a lane waiting.
func (f *forest) levels(budget int) pairLevels {
	levels := newPairLevels(len(f.next))
	for _, p := range f.parts {
		ends := withHosts(f.net.Graph, p.members)
		if p.grid != nil {
			f.assign(levels, p, p.members, budget)
			if len(ends) == len(p.members) || levels.lanesAmong(p.members) <= budget {
				continue
			}
			for pair := range pairsAmong(p.members) {
				levels.set(pair, unassigned)
			}
		}
		f.assign(levels, part{members: p.members}, ends, budget)
	}
	return levels
}

func (f *forest) assign(levels pairLevels, p part, ends []fabric.Switch, budget int) {
	if p.wholeGrid() {
		for pair := range pairsAmong(ends) {
			levels.set(pair, p.grid.level(pair))
		}
		return
	}
	for _, t := range f.pack(f.trips(p.grid, ends), budget) {
		levels.set(t.Pair, t.level)
	}
}

// A trip is a pair's paths there and back, which must share a lane.
type trip struct {
	Pair
	paths []path
	level events.SL
}

// pack seats the trips, longest first. It then packs them again and again, starting from the last lane's
// trips and working back to the first's, which often empties a lane.
func (f *forest) pack(trips []trip, budget int) []trip {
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
		// A second lane is only opened when one cannot hold all the trips, so two is the least.
		seated := round * len(trips)
		if fewest <= 2 || seated >= seatsAboveBudget || seated >= usualSeats && fewest <= budget {
			break
		}
	}
	return best
}

// trips lists the trips among some switches. Those that a damaged grid routes as if whole start with the whole grid's level.
func (f *forest) trips(grid *gridPlan, ends []fabric.Switch) []trip {
	var trips []trip
	for pair := range pairsAmong(ends) {
		t := trip{pair, []path{f.path(nil, pair.A, pair.B), f.path(nil, pair.B, pair.A)}, unassigned}
		if grid != nil && f.asPlanned(grid, t.paths[0], pair.B) && f.asPlanned(grid, t.paths[1], pair.A) {
			t.level = grid.level(pair)
		}
		trips = append(trips, t)
	}
	return trips
}

func (f *forest) asPlanned(grid *gridPlan, p path, to fabric.Switch) bool {
	return !slices.ContainsFunc(p, func(c channels.Channel) bool { return c != grid.hop(f.net.Tail[c], to) })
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
