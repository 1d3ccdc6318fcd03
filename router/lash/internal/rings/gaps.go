package rings

import (
	"iter"
	"math/bits"
)

const maxVLs = 16

// vlSet has a bit for each VL.
type vlSet uint16

func (s vlSet) vls() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros16(uint16(s))); s &= s - 1 {
		}
	}
}

func (s vlSet) several() bool { return s&(s-1) != 0 }

// ringGaps is the coordinate of each VL's gap on one ring.
type ringGaps struct{ up, down [maxVLs]int }

// A layout is a choice of gaps and of directions for tied arcs, with what follows from it kept up to date.
type layout struct {
	*torus
	all  vlSet
	gaps []ringGaps // by ring
	up   []bool     // by arc

	blocked []vlSet  // by arc: the VLs whose gap it passes through
	open    []vlSet  // by pair: the VLs it may use
	stuck   []pairID // the pairs with no open VL
	stuckAt []int32  // by pair: its place in stuck
	weight  []int32  // by pair
	// blockCost is, by arc and VL, the weight of the pairs that are stuck if and only if the arc blocks the VL.
	blockCost [][maxVLs]int32
}

func (l *layout) gapsOf(a arcID, up bool) *[maxVLs]int {
	if up {
		return &l.gaps[l.arcs[a].ring].up
	}
	return &l.gaps[l.arcs[a].ring].down
}

func (l *layout) span(a arcID, up bool) span {
	arc := &l.arcs[a]
	return newSpan(arc.from, arc.to, l.rings[arc.ring].side, up)
}

func (l *layout) balanced(a arcID) bool {
	arc := &l.arcs[a]
	return balancedUp(arc.from, arc.to, l.rings[arc.ring].side)
}

// blocks returns the VLs that an arc blocks if it goes in this direction.
func (l *layout) blocks(a arcID, up bool) (set vlSet) {
	span, gaps := l.span(a, up), l.gapsOf(a, up)
	for vl := range l.all.vls() {
		if span.passes(gaps[vl]) {
			set |= 1 << vl
		}
	}
	return set
}

// tally returns the VLs that a pair's arcs block at least once, and at least twice.
func (l *layout) tally(p pairID) (once, twice vlSet) {
	for _, a := range l.arcsOf(p) {
		twice |= once & l.blocked[a]
		once |= l.blocked[a]
	}
	return once, twice
}

// enter works out a pair's open VLs and books it.
func (l *layout) enter(p pairID) {
	once, _ := l.tally(p)
	l.open[p] = l.all &^ once
	if l.open[p] == 0 {
		l.stuckAt[p], l.stuck = int32(len(l.stuck)), append(l.stuck, p)
	}
	l.addToCosts(p, l.weight[p])
}

// leave undoes enter.
func (l *layout) leave(p pairID) {
	if l.open[p] == 0 {
		last := l.stuck[len(l.stuck)-1]
		l.stuck[l.stuckAt[p]], l.stuckAt[last] = last, l.stuckAt[p]
		l.stuck = l.stuck[:len(l.stuck)-1]
	}
	l.addToCosts(p, -l.weight[p])
}

// addToCosts adds weight to the block costs that a pair has.
func (l *layout) addToCosts(p pairID, weight int32) {
	switch open := l.open[p]; {
	case open.several():
	case open != 0:
		vl := bits.TrailingZeros16(uint16(open))
		for _, a := range l.arcsOf(p) {
			l.blockCost[a][vl] += weight
		}
	default:
		_, twice := l.tally(p)
		for _, a := range l.arcsOf(p) {
			for vl := range (l.blocked[a] &^ twice).vls() {
				l.blockCost[a][vl] += weight
			}
		}
	}
}

func (l *layout) setBlocked(a arcID, blocked vlSet) {
	if blocked == l.blocked[a] {
		return
	}
	for _, p := range l.arcs[a].pairs {
		l.leave(p)
	}
	l.blocked[a] = blocked
	for _, p := range l.arcs[a].pairs {
		l.enter(p)
	}
}

// moveGap moves a VL's gap on the ring, and in the direction, of an arc.
func (l *layout) moveGap(on arcID, vl, to int) {
	up := l.up[on]
	l.gapsOf(on, up)[vl] = to
	for _, a := range l.rings[l.arcs[on].ring].arcs {
		if l.up[a] != up {
			continue
		}
		if l.span(a, up).passes(to) {
			l.setBlocked(a, l.blocked[a]|1<<vl)
		} else {
			l.setBlocked(a, l.blocked[a]&^(1<<vl))
		}
	}
}

// flip sends a tied arc the other way round.
func (l *layout) flip(a arcID) {
	l.up[a] = !l.up[a]
	l.setBlocked(a, l.blocks(a, l.up[a]))
}

// flipCost returns the change in stuck weight that a flip would bring, and whether the pair p would be stuck.
func (l *layout) flipCost(a arcID, p pairID) (cost int32, stuck bool) {
	was := l.blocked[a]
	l.blocked[a] = l.blocks(a, !l.up[a])
	defer func() { l.blocked[a] = was }()
	if once, _ := l.tally(p); once == l.all {
		return 0, true
	}
	for _, other := range l.arcs[a].pairs {
		if l.open[other] == 0 {
			cost -= l.weight[other]
		}
		once, _ := l.tally(other)
		if once == l.all {
			cost += l.weight[other]
		}
	}
	return cost, false
}
