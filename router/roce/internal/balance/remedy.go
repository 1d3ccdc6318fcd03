package balance

import "slices"

// maxDetourWork bounds the search for detours, in flows looked at, since some overloads have no cure.
const maxDetourWork = 1 << 22

// relieve takes a flow off a link without putting any other link above its share.
func (b *assignment) relieve(side Side, plane Plane) bool {
	best := b.cheapest(side, plane, 0)
	if best.moves > 1 {
		best = b.detour(side, plane, best)
	}
	b.take(best.steps...)
	return len(best.steps) > 0
}

// spill is the last resort: another link may go above its share, if it stays below what this one carries.
func (b *assignment) spill(side Side, plane Plane) bool {
	best := b.cheapest(side, plane, b.load(side, plane)-1)
	b.take(best.steps...)
	return len(best.steps) > 0
}

// detour looks for something better than a chain: it forces one of a link's flows onto any other plane, and
// then relieves the links that this overloads.
func (b *assignment) detour(side Side, plane Plane, best chain) chain {
	excess, moved, length := b.excess, b.moved, len(b.journal)
	for _, id := range slices.Clone(b.on[b.link(side, plane)]) {
		for other := Plane(0); other < b.planes && b.detourWork < maxDetourWork && best.moves > 0; other++ {
			if other == plane || !b.flows[id].Allowed[other] {
				continue
			}
			work := b.work
			b.take(step{id, other})
			for _, end := range b.flows[id].Sides {
				if b.room(end, other) < 0 {
					b.take(b.cheapest(end, other, 0).steps...)
				}
			}
			helps, moves := b.excess < excess, b.moved-moved
			steps := b.undo(length)
			if helps && moves < best.moves {
				best = chain{steps: steps, moves: moves}
			}
			b.detourWork += b.work - work + int(b.planes)
		}
	}
	return best
}
