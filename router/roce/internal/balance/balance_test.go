package balance

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A layout has leaves whose sides are 2n and 2n+1.
type layout struct {
	leaves int
	planes Plane
	flows  []Flow
}

func (s *layout) add(from, to int) {
	if from != to {
		allowed := slices.Repeat([]bool{true}, int(s.planes))
		s.flows = append(s.flows, Flow{[2]Side{Side(2 * from), Side(2*to + 1)}, allowed, Nowhere})
	}
}

func permuted(chance *rand.Rand, leaves, hosts int, planes Plane) *layout {
	s := &layout{leaves: leaves, planes: planes}
	for from, to := range chance.Perm(leaves * hosts) {
		s.add(from/hosts, to/hosts)
	}
	return s
}

// cable cuts or restores the cable between a leaf and a plane. A flow keeps its last way.
func (s *layout) cable(leaf int, plane Plane, up bool) {
	for i := range s.flows {
		flow := &s.flows[i]
		if int(flow.Sides[0]/2) != leaf && int(flow.Sides[1]/2) != leaf {
			continue
		}
		flow.Allowed[plane] = up
		if !slices.Contains(flow.Allowed, true) {
			flow.Allowed[plane] = true
		}
		if flow.Home == plane && !flow.Allowed[plane] {
			flow.Home = Nowhere
		}
	}
}

type outcome struct{ busiest, excess, moved int }

func (s *layout) judge(planes []Plane, share []int) (o outcome) {
	load := make([]int, 2*s.leaves*int(s.planes))
	for i, flow := range s.flows {
		for _, side := range flow.Sides {
			link := int(side)*int(s.planes) + int(planes[i])
			load[link]++
			if load[link] > share[side] {
				o.excess++
			}
			o.busiest = max(o.busiest, load[link])
		}
		if flow.Home != Nowhere && flow.Home != planes[i] {
			o.moved++
		}
	}
	return o
}

func (s *layout) shares() []int { return shares(s.flows, Side(2*s.leaves), s.planes) }

// solve leaves the flows at home where Solve put them.
func (s *layout) solve(t *testing.T) outcome {
	t.Helper()
	planes := Solve(s.flows, Side(2*s.leaves), s.planes)
	o := s.judge(planes, s.shares())
	for i, plane := range planes {
		s.flows[i].Home = plane
		if !s.flows[i].Allowed[plane] {
			t.Fatalf("flow %d is on plane %d, which it cannot reach", i, plane)
		}
	}
	return o
}

// exhaust tries everything. It returns the least load of the busiest link, and apart from that the least
// excess with the fewest moves for it.
func (s *layout) exhaust() outcome {
	const much = 1 << 30
	best, planes, share := outcome{much, much, much}, make([]Plane, len(s.flows)), s.shares()
	var try func(i int)
	try = func(i int) {
		if i == len(planes) {
			o := s.judge(planes, share)
			best.busiest = min(best.busiest, o.busiest)
			if o.excess < best.excess || o.excess == best.excess && o.moved < best.moved {
				best.excess, best.moved = o.excess, o.moved
			}
			return
		}
		for plane := range s.planes {
			planes[i] = plane
			if s.flows[i].Allowed[plane] {
				try(i + 1)
			}
		}
	}
	try(0)
	return best
}

func TestWholeFabricsAreBalancedAndStaySo(t *testing.T) {
	for seed := range uint64(200) {
		chance := rand.New(rand.NewPCG(seed, 0))
		s := permuted(chance, 2+chance.IntN(30), 1+chance.IntN(16), Plane(1+chance.IntN(12)))
		for job := range 3 {
			if o := s.solve(t); o.excess > 0 {
				t.Fatalf("seed %d, job %d: %+v", seed, job, o)
			}
			if o := s.solve(t); o.moved > 0 {
				t.Fatalf("seed %d, job %d: with no change, %+v", seed, job, o)
			}
			for range chance.IntN(100) {
				s.add(chance.IntN(s.leaves), chance.IntN(s.leaves))
			}
		}
	}
}

func TestRepairsBesideExhaustiveSearch(t *testing.T) {
	var cases, moved, fewest int
	for seed := range uint64(150) {
		chance := rand.New(rand.NewPCG(seed, 0))
		s := permuted(chance, 3, 3+int(seed%2), 3)
		s.flows = s.flows[:min(len(s.flows), 9)]
		s.solve(t)
		for change := range 4 {
			s.cable(chance.IntN(s.leaves), Plane(chance.IntN(3)), change == 2)
			best, got := s.exhaust(), s.solve(t)
			if got.busiest > best.busiest {
				t.Errorf("seed %d, change %d: got %+v, and the best is %+v", seed, change, got, best)
			}
			cases, moved, fewest = cases+1, moved+got.moved, fewest+best.moved
		}
	}
	t.Logf("%d changes: %d moves, where the fewest are %d", cases, moved, fewest)
	if fewest == 0 || moved > fewest+fewest/10 {
		t.Error("that is more than a tenth too many")
	}
}

func TestCutsAndReturnsReachTheLowerBound(t *testing.T) {
	for seed := range uint64(300) {
		chance := rand.New(rand.NewPCG(seed, 0))
		s := permuted(chance, 4+chance.IntN(12), 8*(1+chance.IntN(3)), 8)
		s.solve(t)
		leaf, plane := chance.IntN(s.leaves), Plane(chance.IntN(8))
		for _, up := range []bool{false, true} {
			s.cable(leaf, plane, up)
			o, bound := s.solve(t), slices.Max(s.shares())
			if o.busiest > bound {
				t.Errorf("seed %d, up %v: %+v, and the bound is %d", seed, up, o, bound)
			}
		}
	}
}
