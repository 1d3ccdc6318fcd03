package lash

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// Repacking stops after maxRepacks rounds. A large fabric stops sooner, once it has placed so many round trips, and
// goes on for longer if it is still over its budget.
const (
	maxRepacks            = 48
	usualPlacements       = 120_000
	placementsAboveBudget = 600_000
)

// sls gives an SL to each pair of switches with hosts. On a grid the other pairs get one too, if the budget
// allows, so that hosts that come later find a VL waiting.
func (f *shortestPaths) sls(budget int) pairSLs {
	sls := newPairSLs(len(f.next))
	for _, p := range f.parts {
		ends := withHosts(f.net.Graph, p.members)
		if p.grid != nil {
			f.assign(sls, p, p.members, budget)
			if len(ends) == len(p.members) || sls.vlsAmong(p.members) <= budget {
				continue
			}
			for pair := range pairsAmong(p.members) {
				sls.set(pair, unassigned)
			}
		}
		f.assign(sls, part{members: p.members}, ends, budget)
	}
	return sls
}

func (f *shortestPaths) assign(sls pairSLs, p part, ends []fabric.Switch, budget int) {
	if p.wholeGrid() {
		for pair := range pairsAmong(ends) {
			sls.set(pair, p.grid.sl(pair))
		}
		return
	}
	for _, t := range f.pack(f.roundTrips(p.grid, ends), budget) {
		sls.set(t.Pair, t.sl)
	}
}

// A round trip is a pair's paths there and back, which must share a VL.
type roundTrip struct {
	Pair
	paths []path
	sl    events.SL
}

// pack places the round trips, longest first. It then packs them again and again, starting from the last VL's
// roundTrips and working back to the first's, which often empties a VL.
func (f *shortestPaths) pack(roundTrips []roundTrip, budget int) []roundTrip {
	var best []roundTrip
	for round, fewest := 0, math.MaxInt; round <= maxRepacks; round++ {
		slices.SortStableFunc(roundTrips, func(a, b roundTrip) int {
			return cmp.Or(cmp.Compare(b.sl, a.sl), cmp.Compare(len(b.paths[0]), len(a.paths[0])))
		})
		if round > 0 {
			for i := range roundTrips {
				roundTrips[i].sl = unassigned
			}
		}
		vls := f.placeAll(roundTrips)
		if vls < fewest {
			best, fewest = slices.Clone(roundTrips), vls
		}
		// A second VL is only opened when one cannot hold all the round trips, so two is the least.
		placed := round * len(roundTrips)
		if fewest <= 2 || placed >= placementsAboveBudget || placed >= usualPlacements && fewest <= budget {
			break
		}
	}
	return best
}

// roundTrips lists the round trips among some switches. Those that a damaged grid routes as if whole
// start with the whole grid's SL.
func (f *shortestPaths) roundTrips(grid *gridPlan, ends []fabric.Switch) []roundTrip {
	var roundTrips []roundTrip
	for pair := range pairsAmong(ends) {
		t := roundTrip{pair, []path{f.path(nil, pair.A, pair.B), f.path(nil, pair.B, pair.A)}, unassigned}
		if grid != nil && f.asPlanned(grid, t.paths[0], pair.B) && f.asPlanned(grid, t.paths[1], pair.A) {
			t.sl = grid.sl(pair)
		}
		roundTrips = append(roundTrips, t)
	}
	return roundTrips
}

func (f *shortestPaths) asPlanned(grid *gridPlan, p path, to fabric.Switch) bool {
	return !slices.ContainsFunc(p, func(c channels.Channel) bool { return c != grid.hop(f.net.Tail[c], to) })
}

// placeAll places the round trips that have an SL, then the others in order, and returns the number of VLs.
func (f *shortestPaths) placeAll(roundTrips []roundTrip) int {
	stack := vlStack{net: f.net}
	for i := range roundTrips {
		if t := &roundTrips[i]; t.sl != unassigned && !stack.on(t.sl).add(t.paths...) {
			t.sl = unassigned
		}
	}
	for i := range roundTrips {
		if t := &roundTrips[i]; t.sl == unassigned {
			t.sl = stack.place(int(unassigned), t.paths...)
		}
	}
	return len(stack.vls)
}
