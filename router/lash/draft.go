package lash

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A remedy is what a draft does when a path fits nowhere on its pair's VL.
type remedy int

const (
	giveUp    remedy = iota
	displace         // move paths that are in its way
	changeSLs        // free the pair from its VL, and place it on any at the end
)

// A draft is one attempt to fill in the blank entries of some traffic.
type draft struct {
	*cabling
	lfts    *traffic
	start   *start
	before  fabric.Routes // hops to keep, other things being equal
	guide   *guide        // or nil
	attempt int

	missing  map[events.LID][]entry
	unplaced []Pair  // pairs that are still to be bound to a VL
	paid     []price // by switch: scratch of the growth at hand
	open     []bool  // likewise

	blocked   []events.LID // for which the remedy was needed
	slChanges int
	displaced bool
}

func newDraft(s *start, from *traffic, attempt int) *draft {
	return &draft{
		cabling: s.cabling, lfts: from.fork(), start: s, before: s.held, attempt: attempt,
		missing: map[events.LID][]entry{}, paid: make([]price, len(s.held)), open: make([]bool, len(s.held)),
	}
}

// draft returns a draft that has kept what may stay of the held LFTs.
func (s *start) draft(guide *guide, attempt int) *draft {
	d := newDraft(s, s.sound, attempt)
	d.guide, d.unplaced = guide, slices.Clone(s.unplaced)
	for _, pair := range s.unplaced {
		d.lfts.unbind(pair)
	}
	for _, e := range s.mustLeave(d.lfts) {
		d.lfts.release(e)
	}
	return d
}

// complete finds the missing entries, the urgent LIDs' first, and says whether every pair then has a VL.
func (d *draft) complete(remedy remedy, urgent []events.LID) bool {
	displacer := newDisplacer(d)
	for queue := slices.Concat(urgent, d.gather()); len(queue) > 0; queue = queue[1:] {
		lid := queue[0]
		closest := d.regrow(lid)
		if len(d.missing[lid]) == 0 {
			continue
		}
		d.blocked = append(d.blocked, lid)
		switch {
		case remedy == changeSLs:
			d.regrowFreely(lid, closest)
		case remedy == displace && displacer.makeRoom(lid, closest):
			queue, d.displaced = slices.Concat(queue, []events.LID{lid}, d.gather()), true
		default:
			return false
		}
	}
	return d.place()
}

// gather books the entries that have become blank as missing, and returns their LIDs in the order to regrow them.
func (d *draft) gather() []events.LID {
	lids := map[events.LID]bool{}
	for _, e := range d.lfts.stillBlank() {
		d.missing[e.lid], lids[e.lid] = append(d.missing[e.lid], e), true
	}
	for lid := range lids {
		d.missing[lid] = distinct(slices.DeleteFunc(d.missing[lid], d.lfts.settled))
	}
	d.lfts.blanks = nil
	return d.inOrder(slices.Collect(maps.Keys(lids)))
}

// inOrder sorts LIDs by their switch. The first can shut others out, so later attempts shuffle the switches. Of one
// switch the least damaged go first, so that a new host's LID can follow its neighbours'. Those that no VL limits go
// last, since they would be a bad example.
func (d *draft) inOrder(lids []events.LID) []events.LID {
	turn := func(lid events.LID) int { return int(d.net.Homes[lid].Switch) }
	if d.attempt > 1 {
		shuffled := rand.New(rand.NewPCG(uint64(d.attempt), 0)).Perm(len(d.lfts.routes))
		turn = func(lid events.LID) int { return shuffled[d.net.Homes[lid].Switch] }
	}
	effort := func(lid events.LID) int {
		if !d.counts(lid) {
			return len(d.lfts.routes)
		}
		return len(d.missing[lid])
	}
	slices.SortFunc(lids, func(a, b events.LID) int {
		return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(effort(a), effort(b)), cmp.Compare(a, b))
	})
	return lids
}

// regrowFreely finds a LID's missing entries, and frees from its VL any pair for which no path fits.
func (d *draft) regrowFreely(lid events.LID, g *growth) {
	for g.grow(); g.left > 0; g.grow() {
		o := g.cheapestUnsafe()
		pair := pairOf(d.net.Tail[o.channel], d.net.Homes[lid].Switch)
		d.lfts.unbind(pair)
		d.unplaced = append(d.unplaced, pair)
		g.take(o)
	}
	delete(d.missing, lid)
}

// place gives the free pairs the SL they had, or would have on a whole grid, wherever that is safe.
// The rest go on the first VL that takes them.
func (d *draft) place() bool {
	var rest []Pair
	for _, pair := range d.unplaced {
		sl := d.start.sls.of(pair)
		if sl == unassigned && d.guide != nil {
			sl = d.guide.sl(pair)
		}
		hosts := d.sends(pair.A) && d.sends(pair.B)
		if hosts && (int(sl) >= d.budget || !d.lfts.bind(pair, sl)) {
			rest = append(rest, pair)
		}
	}
	for _, pair := range rest {
		sl := d.lfts.vls.place(d.budget, d.lfts.paths(pair)...)
		if sl == unassigned {
			return false
		}
		d.lfts.setSL(pair, sl)
		if d.start.inForce(pair) {
			d.slChanges++
		}
	}
	return true
}

// hops sums the lengths of the paths to all LIDs.
func (d *draft) hops() (sum int) {
	for _, lid := range slices.Concat(d.lids...) {
		order, hops := column{d.net, d.lfts.routes, lid}.trace()
		for _, s := range order {
			sum += int(hops[s])
		}
	}
	return sum
}
