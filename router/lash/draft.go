package lash

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A draft is one attempt at a repair.
//
// Its routes only ever hold entries that arrive, and its VLs hold the paths of the bound pairs: those that
// are to keep their SL. The other pairs are routed freely, and placed on some VL at the end.
type draft struct {
	start   *start
	net     *channels.Net
	guide   *guide // or nil
	attempt int

	routes     fabric.Routes
	sls        pairSLs
	vls        vlStack
	later      *vlStack      // or nil: paths yet to come, beside which those of bound pairs must fit as well
	unbound    map[Pair]bool // pairs in force that had to give up their VL
	missing    []int         // by LID: entries that are still to be found
	use        portUse
	knownTurns []bool // the start's, and the turns that this draft has added

	blocked   []events.LID // for which a pair had to give up its VL
	slChanges int
	scratch   path
}

func newDraft(s *start, guide *guide, attempt int) *draft {
	return &draft{
		start: s, net: s.net, guide: guide, attempt: attempt, routes: s.net.BlankRoutes(), sls: s.sls.clone(),
		vls: vlStack{net: s.net}, unbound: map[Pair]bool{}, missing: make([]int, len(s.net.Homes)),
		knownTurns: slices.Clone(s.knownTurns),
	}
}

func (d *draft) column(lid events.LID) column { return column{d.net, d.routes, lid} }

func (d *draft) bound(p Pair) bool {
	return d.start.inForce(p) && int(d.sls.of(p)) < d.start.budget && !d.unbound[p]
}

// keep takes over the held entries that arrive and are safe, except those that are released.
func (d *draft) keep(released map[events.LID][]bool) {
	for home, lids := range d.start.lids {
		for _, lid := range lids {
			held := column{d.net, d.start.held, lid}
			d.routes[home][lid], d.missing[lid] = held.home().Port, len(d.start.parts[d.start.partOf[home]])-1
			order, _ := held.trace()
			release := released[lid]
			for _, s := range order[1:] {
				mayStay := !d.start.untrusted[s] && (release == nil || !release[s])
				if mayStay && d.settled(d.net.Head[held.channel(s)], lid) {
					d.settle(s, lid, held.port(s))
				}
			}
		}
	}
	d.use = newPortUse(d.net, d.routes)
}

func (d *draft) settled(s fabric.Switch, lid events.LID) bool {
	return d.routes[s][lid] != events.NoRoute
}

// settle writes an entry that leads to a settled switch, unless the path is unsafe on the VL it is bound to.
func (d *draft) settle(s fabric.Switch, lid events.LID, port events.Port) bool {
	d.routes[s][lid] = port
	home := d.net.Homes[lid]
	pair := pairOf(s, home.Switch)
	if home.IsHost() && d.bound(pair) {
		d.scratch = d.column(lid).path(d.scratch[:0], s)
		if !d.admit(d.sls.of(pair), d.scratch) {
			d.routes[s][lid] = events.NoRoute
			return false
		}
	}
	d.missing[lid]--
	return true
}

// unsettle takes back an entry on which no other depends.
func (d *draft) unsettle(s fabric.Switch, lid events.LID) {
	home := d.net.Homes[lid]
	pair := pairOf(s, home.Switch)
	if home.IsHost() && d.bound(pair) {
		d.withdraw(d.sls.of(pair), d.column(lid).path(d.scratch[:0], s))
	}
	d.routes[s][lid] = events.NoRoute
	d.missing[lid]++
}

// admit puts a path on its VL, unless it could deadlock there now or later.
func (d *draft) admit(sl events.SL, p path) bool {
	if !d.vls.on(sl).add(p) {
		return false
	}
	if d.later != nil && !d.later.on(sl).add(p) {
		d.vls.on(sl).remove(p)
		return false
	}
	return true
}

func (d *draft) withdraw(sl events.SL, p path) {
	d.vls.on(sl).remove(p)
	if d.later != nil {
		d.later.on(sl).remove(p)
	}
}

// unbind frees a pair from its VL.
func (d *draft) unbind(p Pair) {
	if d.bound(p) {
		d.vls.on(d.sls.of(p)).remove(d.paths(p)...)
		d.unbound[p] = true
	}
}

// paths returns the settled paths between the hosts of two switches.
func (d *draft) paths(p Pair) (paths []path) {
	for _, ends := range []Pair{p, {p.B, p.A}} {
		for _, lid := range d.start.lids[ends.B] {
			if d.net.Homes[lid].IsHost() {
				paths = append(paths, d.column(lid).path(nil, ends.A))
			}
		}
	}
	return paths
}

// complete finds the missing entries, the urgent LIDs' first, and says whether every pair then has a VL.
func (d *draft) complete(urgent []events.LID) bool {
	for _, lid := range urgent {
		d.regrow(lid)
	}
	for _, lids := range d.start.lids {
		// The least damaged go first, so that a new host's LID can follow its neighbours'.
		lids = slices.Clone(lids)
		slices.SortStableFunc(lids, func(a, b events.LID) int { return cmp.Compare(d.effort(a), d.effort(b)) })
		for _, lid := range lids {
			d.regrow(lid)
		}
	}
	return d.placeUnbound()
}

// effort puts a switch's own LID last: no VL limits it, so it would be a bad example.
func (d *draft) effort(lid events.LID) int {
	if !d.net.Homes[lid].IsHost() {
		return len(d.routes)
	}
	return d.missing[lid]
}

// placeUnbound gives the free pairs the SL they had, or would have on a whole grid, wherever that is safe.
// The rest go on the first VL that takes them.
func (d *draft) placeUnbound() bool {
	var rest []roundTrip
	for pair := range d.start.hostPairs() {
		if d.bound(pair) {
			continue
		}
		t := roundTrip{pair, d.paths(pair), d.sls.of(pair)}
		if t.sl == unassigned && d.guide != nil {
			t.sl = d.guide.sl(pair)
		}
		if int(t.sl) < d.start.budget && d.vls.on(t.sl).add(t.paths...) {
			d.sls.set(pair, t.sl)
		} else {
			rest = append(rest, t)
		}
	}
	for _, t := range rest {
		t.sl = d.vls.place(d.start.budget, t.paths...)
		if t.sl == unassigned {
			return false
		}
		d.sls.set(t.Pair, t.sl)
		if d.start.inForce(t.Pair) {
			d.slChanges++
		}
	}
	return true
}

// hops sums the lengths of the paths to all LIDs.
func (d *draft) hops() (sum int) {
	for _, lid := range slices.Concat(d.start.lids...) {
		order, hops := d.column(lid).trace()
		for _, s := range order {
			sum += int(hops[s])
		}
	}
	return sum
}
