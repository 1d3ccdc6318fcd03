// Package balance spreads flows over the links of a leaf-spine fabric. That is colouring the edges of a bipartite
// multigraph: a flow joins the uplinks of one leaf to the downlinks of another, and its plane is its colour.
//
// No link should carry more than its share, which is its side's flows divided by its side's planes, rounded up.
// If every flow may take every plane, that can always be had (de Werra, 1971), and Solve finds it:
//
//	leave each flow where it is, and put the rest where there is most room
//	for each link above its share, and each plane with room beside it:
//	    find a chain of flows that trade the two planes, and that ends where there is room
//	make the trade that moves the fewest settled flows
//
// With planes barred the problem is NP-hard, and a bounded search for detours does what chains cannot.
package balance

// Side numbers the uplinks of one leaf, or its downlinks.
type Side int32

// Plane numbers a way between leaves: a spine.
type Plane int32

// Nowhere is the Home of a flow that is new, or whose path is gone.
const Nowhere Plane = -1

// Flow is an edge of the graph.
type Flow struct {
	Sides   [2]Side // where it goes up, and where it comes down
	Allowed []bool  // by plane; at least one
	Home    Plane   // leaving it is a move
}

type (
	flowID int32
	linkID int32 // a side and a plane
)

type assignment struct {
	flows  []Flow
	planes Plane
	share  []int // by side

	plane  []Plane    // by flow
	slot   [][2]int32 // by flow: its place in the lists of its two links
	on     [][]flowID // by link
	excess int        // flows above their links' shares
	moved  int        // flows away from a home

	journal []step // since it was last cleared
	search
}

// A step puts a flow on a plane.
type step struct {
	flow  flowID
	plane Plane
}

// Solve returns each flow's plane.
func Solve(flows []Flow, sides Side, planes Plane) []Plane {
	b := &assignment{
		flows: flows, planes: planes, share: shares(flows, sides, planes), search: newSearch(sides),
		plane: make([]Plane, len(flows)), slot: make([][2]int32, len(flows)),
		on: make([][]flowID, int(sides)*int(planes)),
	}
	for id, flow := range flows {
		if flow.Home != Nowhere {
			b.put(flowID(id), flow.Home)
		}
	}
	for id, flow := range flows {
		if flow.Home == Nowhere {
			b.put(flowID(id), b.roomiest(flow))
		}
	}
	for b.pass(b.relieve) || b.pass(b.spill) {
	}
	return b.plane
}

func shares(flows []Flow, sides Side, planes Plane) []int {
	count, open := make([]int, sides), make([]int, sides)
	seen := make([]bool, int(sides)*int(planes))
	for _, flow := range flows {
		for _, side := range flow.Sides {
			count[side]++
			for plane, allowed := range flow.Allowed {
				if at := int(side)*int(planes) + plane; allowed && !seen[at] {
					seen[at] = true
					open[side]++
				}
			}
		}
	}
	for side, n := range open {
		if n > 0 {
			count[side] = (count[side] + n - 1) / n
		}
	}
	return count
}

// roomiest returns the plane on which a flow has most room at its tighter end, and then at its other.
func (b *assignment) roomiest(flow Flow) Plane {
	best, tight, loose := Nowhere, 0, 0
	for plane := range b.planes {
		if !flow.Allowed[plane] {
			continue
		}
		up, down := b.room(flow.Sides[0], plane), b.room(flow.Sides[1], plane)
		if t, l := min(up, down), max(up, down); best == Nowhere || t > tight || t == tight && l > loose {
			best, tight, loose = plane, t, l
		}
	}
	return best
}

// pass tries a remedy on every link that is above its share, and says whether it ever helped.
func (b *assignment) pass(remedy func(Side, Plane) bool) (helped bool) {
	for side := range Side(len(b.share)) {
		for plane := range b.planes {
			for b.room(side, plane) < 0 && remedy(side, plane) {
				helped, b.journal = true, b.journal[:0]
			}
		}
	}
	return helped
}

func (b *assignment) link(side Side, plane Plane) linkID {
	return linkID(side)*linkID(b.planes) + linkID(plane)
}
func (b *assignment) load(side Side, plane Plane) int { return len(b.on[b.link(side, plane)]) }
func (b *assignment) room(side Side, plane Plane) int { return b.share[side] - b.load(side, plane) }

func (b *assignment) put(id flowID, plane Plane) {
	flow := &b.flows[id]
	for end, side := range flow.Sides {
		link := b.link(side, plane)
		b.slot[id][end], b.on[link] = int32(len(b.on[link])), append(b.on[link], id)
		if b.room(side, plane) < 0 {
			b.excess++
		}
	}
	b.plane[id] = plane
	if flow.Home != Nowhere && flow.Home != plane {
		b.moved++
	}
}

func (b *assignment) lift(id flowID) {
	flow, plane := &b.flows[id], b.plane[id]
	for end, side := range flow.Sides {
		if b.room(side, plane) < 0 {
			b.excess--
		}
		link, slot := b.link(side, plane), b.slot[id][end]
		last := len(b.on[link]) - 1
		other := b.on[link][last]
		b.on[link][slot], b.slot[other][end] = other, slot
		b.on[link] = b.on[link][:last]
	}
	if flow.Home != Nowhere && flow.Home != plane {
		b.moved--
	}
}

func (b *assignment) take(steps ...step) {
	for _, s := range steps {
		b.journal = append(b.journal, step{s.flow, b.plane[s.flow]})
		b.lift(s.flow)
		b.put(s.flow, s.plane)
	}
}

// undo goes back to when the journal had some length, and returns the steps that would lead here again.
func (b *assignment) undo(length int) (again []step) {
	for _, s := range b.journal[length:] {
		again = append(again, step{s.flow, b.plane[s.flow]})
	}
	for ; len(b.journal) > length; b.journal = b.journal[:len(b.journal)-1] {
		s := b.journal[len(b.journal)-1]
		b.lift(s.flow)
		b.put(s.flow, s.plane)
	}
	return again
}
