package rings

// A shape numbers the cells of a torus.
type shape struct {
	sides, strides []int
	cells          Cell
}

func newShape(sides []int) shape {
	s := shape{sides: sides, strides: make([]int, len(sides)), cells: 1}
	for axis := len(sides) - 1; axis >= 0; axis-- {
		s.strides[axis] = int(s.cells)
		s.cells *= Cell(sides[axis])
	}
	return s
}

func (s shape) coordinate(c Cell, axis int) int { return int(c) / s.strides[axis] % s.sides[axis] }

type (
	arcID  int32
	pairID int32
)

// noArc stands for a move of less than two hops, which passes through no switch and so blocks no VL.
const noArc arcID = 0

// An arc is the part of a path that lies on one ring.
type arc struct {
	ring, from, to int
	tied           bool // half way round, so either direction is shortest
	pairs          []pairID
}

type ring struct {
	axis, side int
	arcs       []arcID
}

// A torus lists the arcs that each pair of cells uses, and the pairs that use each arc.
type torus struct {
	shape
	rings    []ring
	arcs     []arc
	arcIndex [][]arcID // by axis, then cell and target coordinate
	pairArcs []arcID   // by pair: an arc for each axis, there and back
}

func pairOf(a, b Cell) pairID {
	high := max(a, b)
	return pairID(high*(high-1)/2 + min(a, b))
}

func newTorus(s shape) *torus {
	t := &torus{shape: s, arcs: make([]arc, 1)}
	for axis, side := range s.sides {
		t.arcIndex = append(t.arcIndex, make([]arcID, int(s.cells)*side))
		for start := range s.cells {
			if s.coordinate(start, axis) == 0 {
				t.addRing(start, axis)
			}
		}
	}
	t.addPairs()
	return t
}

func (t *torus) addRing(start Cell, axis int) {
	r := ring{axis: axis, side: t.sides[axis]}
	for from := range r.side {
		for ahead := 2; ahead <= r.side-2; ahead++ {
			id, to := arcID(len(t.arcs)), (from+ahead)%r.side
			t.arcIndex[axis][(int(start)+from*t.strides[axis])*r.side+to] = id
			pairs := make([]pairID, 0, int(t.cells)/r.side)
			t.arcs, r.arcs = append(t.arcs, arc{len(t.rings), from, to, 2*ahead == r.side, pairs}), append(r.arcs, id)
		}
	}
	t.rings = append(t.rings, r)
}

func (t *torus) addPairs() {
	points := make([][]int, t.cells)
	for c := range t.cells {
		for axis := range t.sides {
			points[c] = append(points[c], t.coordinate(c, axis))
		}
	}
	addPath := func(p pairID, at Cell, from, to []int) {
		for axis := range t.sides {
			id := t.arcAt(at, axis, to[axis])
			t.pairArcs = append(t.pairArcs, id)
			if id != noArc {
				t.arcs[id].pairs = append(t.arcs[id].pairs, p)
			}
			at += Cell((to[axis] - from[axis]) * t.strides[axis])
		}
	}
	t.pairArcs = make([]arcID, 0, t.pairs()*2*len(t.sides))
	for a := range t.cells {
		for b := range a {
			addPath(pairOf(a, b), a, points[a], points[b])
			addPath(pairOf(a, b), b, points[b], points[a])
		}
	}
}

func (t *torus) pairs() int { return int(pairOf(t.cells, 0)) }

func (t *torus) arcAt(from Cell, axis, to int) arcID {
	return t.arcIndex[axis][int(from)*t.sides[axis]+to]
}

func (t *torus) arcsOf(p pairID) []arcID {
	each := 2 * len(t.sides)
	return t.pairArcs[int(p)*each:][:each]
}
