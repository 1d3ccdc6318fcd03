package rings

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A search gives up after this many steps without a new lowest count of stuck pairs.
const (
	usualIdleSteps = 600
	lastIdleSteps  = 12_000
)

// hopeless is how many stuck pairs for each switch make a start not worth improving.
const hopeless = 4

const maxStarts = 4

// A search places the gaps of a fixed number of VLs.
//
// It starts with the gaps evenly spaced. Each step takes a stuck pair and makes the cheapest change that frees
// it, unless that would leave more weight stuck. A pair that is not freed at a profit grows heavier, so that
// no dead end lasts.
type search struct {
	layout
	random *rand.Rand
	costs  []int32 // scratch, by coordinate
}

// placeGaps returns a layout with no stuck pair, or nil. A search that came close is worth a new start.
func placeGaps(t *torus, vls, maxIdleSteps int) *layout {
	random := rand.New(rand.NewPCG(1, uint64(vls)))
	for range maxStarts {
		s := newSearch(t, vls, random)
		fewest := s.run(maxIdleSteps)
		if fewest == 0 {
			s.rebalance()
			return &s.layout
		} else if 2*fewest > len(t.rings) {
			break
		}
	}
	return nil
}

func newSearch(t *torus, vls int, random *rand.Rand) *search {
	s := &search{random: random, costs: make([]int32, slices.Max(t.sides))}
	s.layout = layout{
		torus: t, all: 1<<vls - 1, gaps: make([]ringGaps, len(t.rings)),
		up: make([]bool, len(t.arcs)), blocked: make([]vlSet, len(t.arcs)),
		blockCost: make([][maxVLs]int32, len(t.arcs)),
		open:      make([]vlSet, t.pairs()), stuckAt: make([]int32, t.pairs()),
		weight: slices.Repeat([]int32{1}, t.pairs()),
	}
	s.spaceGaps(vls)
	for a := noArc + 1; int(a) < len(t.arcs); a++ {
		s.up[a] = s.balanced(a)
		s.blocked[a] = s.blocks(a, s.up[a])
	}
	for p := range pairID(t.pairs()) {
		s.enter(p)
	}
	return s
}

// spaceGaps orders the VLs differently on each axis, so that long arcs do not block complementary sets.
func (s *search) spaceGaps(vls int) {
	var orders [][]int
	for range s.sides {
		orders = append(orders, s.random.Perm(vls))
	}
	for i, r := range s.rings {
		for vl, place := range orders[r.axis] {
			s.gaps[i].up[vl] = place * r.side / vls
		}
		s.gaps[i].down = s.gaps[i].up
	}
}

// run returns the fewest stuck pairs that it reached. The nearer the goal, the longer it waits for progress.
func (s *search) run(maxIdleSteps int) (fewest int) {
	fewest = len(s.stuck)
	if fewest > hopeless*int(s.cells) {
		return fewest
	}
	for idle := 0; fewest > 0 && idle <= maxIdleSteps*(1+len(s.rings)/fewest); idle++ {
		s.free(s.stuck[s.random.IntN(len(s.stuck))])
		if len(s.stuck) < fewest {
			fewest, idle = len(s.stuck), 0
		}
	}
	return fewest
}

// A remedy flips a tied arc, or moves a VL's gaps out of all of a pair's arcs.
type remedy struct {
	cost  int32
	flip  arcID
	vl    int
	moves []gapMove
}

type gapMove struct {
	arc arcID
	to  int
}

func (s *search) free(p pairID) {
	best, choice := remedy{}, newCheapest(s.random)
	for vl := range s.all.vls() {
		r := s.clearVL(p, vl)
		if choice.takes(r.cost) {
			best = r
		}
	}
	for _, a := range s.arcsOf(p) {
		if !s.arcs[a].tied {
			continue
		}
		cost, stuck := s.flipCost(a, p)
		if !stuck && choice.takes(cost) {
			best = remedy{cost: cost, flip: a}
		}
	}
	if best.cost >= 0 {
		s.weight[p]++
		s.addToCosts(p, 1)
	}
	if best.cost > 0 {
		return
	}
	if best.flip != noArc {
		s.flip(best.flip)
	}
	for _, move := range best.moves {
		s.moveGap(move.arc, best.vl, move.to)
	}
}

func (s *search) clearVL(p pairID, vl int) remedy {
	r := remedy{vl: vl}
	for _, a := range s.arcsOf(p) {
		if s.blocked[a]&(1<<vl) != 0 {
			to, cost := s.bestGap(a, vl)
			r.moves, r.cost = append(r.moves, gapMove{a, to}), r.cost+cost
		}
	}
	if len(r.moves) > 1 {
		r.cost -= s.weight[p] // no single move frees the pair, so none has counted it
	}
	return r
}

// bestGap returns the cheapest place outside an arc for a VL's gap, and the change in stuck weight.
func (s *search) bestGap(outside arcID, vl int) (to int, cost int32) {
	up, ring := s.up[outside], &s.rings[s.arcs[outside].ring]
	costs := s.costs[:ring.side]
	clear(costs)
	for _, a := range ring.arcs {
		if blockCost := s.blockCost[a][vl]; blockCost != 0 && s.up[a] == up {
			span := s.span(a, up)
			for i, x := 1, span.low; i < span.length; i++ {
				x++
				if x == span.side {
					x = 0
				}
				costs[x] += blockCost
			}
		}
	}
	span, choice := s.span(outside, up), newCheapest(s.random)
	for x, cost := range costs {
		if !span.passes(x) && choice.takes(cost) {
			to = x
		}
	}
	return to, costs[to] - costs[s.gapsOf(outside, up)[vl]]
}

// rebalance takes back the flips that turned out not to be needed, since they spoil the even load.
func (s *search) rebalance() {
	for a := noArc + 1; int(a) < len(s.arcs); a++ {
		if s.up[a] != s.balanced(a) {
			s.flip(a)
			if len(s.stuck) > 0 {
				s.flip(a)
			}
		}
	}
}

// cheapest picks the lowest of a stream of costs, at random among equals.
type cheapest struct {
	random *rand.Rand
	cost   int32
	equals int
}

func newCheapest(random *rand.Rand) cheapest { return cheapest{random: random, cost: math.MaxInt32} }

func (c *cheapest) takes(cost int32) bool {
	if cost > c.cost {
		return false
	}
	if cost < c.cost {
		c.cost, c.equals = cost, 0
	}
	c.equals++
	return c.equals == 1 || c.random.IntN(c.equals) == 0
}
