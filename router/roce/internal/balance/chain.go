package balance

import "math"

// A chain takes a flow off a link. Each side along it gives up a flow on one plane and gains one on the
// other, so only its first and last sides change their loads.
type chain struct {
	steps []step
	moves int  // of flows from their homes
	twice bool // its last side is relieved as well
}

func noChain() chain { return chain{moves: math.MaxInt} }

// search is the scratch space for finding chains.
type search struct {
	round      int
	visits     []visit // by side
	now, next  []Side  // reached with as many moves as the one in hand, and with one more
	work       int     // flows looked at
	detourWork int     // of that work, in detours
}

type visit struct {
	round int
	moves int
	by    flowID
}

func newSearch(sides Side) search { return search{visits: make([]visit, sides)} }

// cheapest returns the chain with the fewest moves that takes a flow off a link. Its last link may fill up
// to its share, or to a ceiling if that is higher.
func (b *assignment) cheapest(start Side, full Plane, ceiling int) chain {
	best := noChain()
	for spare := Plane(0); spare < b.planes && best.moves > 0; spare++ {
		if b.load(start, spare) < max(b.share[start], ceiling) {
			best = b.explore(start, full, spare, ceiling, best)
		}
	}
	return best
}

// explore looks for a chain between two planes that is better than the best so far, by rising number of moves.
func (b *assignment) explore(start Side, full, spare Plane, ceiling int, best chain) chain {
	b.round++
	b.visits[start] = visit{round: b.round}
	b.now, b.next = append(b.now[:0], start), b.next[:0]
	for moves := 0; len(b.now) > 0; moves++ {
		for i := 0; i < len(b.now) && moves < best.moves; i++ {
			side, from, to := b.now[i], full, spare
			if b.visits[side].moves < moves {
				continue // it was reached again, for less
			}
			if side != start && b.plane[b.visits[side].by] == full {
				from, to = spare, full
			}
			for _, id := range b.on[b.link(side, from)] {
				best = b.extend(start, side, step{id, to}, ceiling, best)
			}
		}
		b.now, b.next = b.next, b.now[:0]
	}
	return best
}

// extend goes one step on from a side. It returns the chain that ends there, if that is a better one.
func (b *assignment) extend(start, near Side, s step, ceiling int, best chain) chain {
	b.work++
	flow, from := &b.flows[s.flow], b.plane[s.flow]
	far, moves, queue := flow.across(near), b.visits[near].moves, &b.now
	if from == flow.Home {
		moves, queue = moves+1, &b.next
	}
	if seen := b.visits[far]; !flow.Allowed[s.plane] || seen.round == b.round && seen.moves <= moves {
		return best
	}
	b.visits[far] = visit{b.round, moves, s.flow}
	if b.load(far, s.plane) >= max(b.share[far], ceiling, b.load(far, from)) {
		*queue = append(*queue, far)
		return best
	}
	twice := b.room(far, from) < 0 && b.room(far, s.plane) > 0
	if moves < best.moves || moves == best.moves && twice && !best.twice {
		return chain{b.retrace(start, far, from, s.plane), moves, twice}
	}
	return best
}

func (b *assignment) retrace(start, end Side, from, to Plane) (steps []step) {
	for side := end; side != start; from, to = to, from {
		id := b.visits[side].by
		steps, side = append(steps, step{id, to}), b.flows[id].across(side)
	}
	return steps
}

func (f *Flow) across(side Side) Side { return f.Sides[0] + f.Sides[1] - side }
