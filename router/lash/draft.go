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
// Its routes only ever hold entries that arrive, and its lanes hold the paths of the bound pairs: those that
// are to keep their level. The other pairs are routed freely, and seated on some lane at the end.
type draft struct {
	site    *site
	net     *channels.Net
	guide   *guide // or nil
	attempt int

	routes   fabric.Routes
	levels   pairLevels
	lanes    laneStack
	later    *laneStack    // or nil: paths yet to come, beside which those of bound pairs must fit as well
	unbound  map[Pair]bool // pairs in force that had to give up their lane
	missing  []int         // by LID: entries that are still to be found
	use      portUse
	familiar []bool // the site's, and the turns that this draft has added

	cornered   []events.LID // for which a pair had to give up its lane
	relevelled int
	scratch    path
}

func newDraft(s *site, guide *guide, attempt int) *draft {
	return &draft{
		site: s, net: s.net, guide: guide, attempt: attempt, routes: s.net.BlankRoutes(), levels: s.levels.clone(),
		lanes: laneStack{net: s.net}, unbound: map[Pair]bool{}, missing: make([]int, len(s.net.Homes)),
		familiar: slices.Clone(s.familiar),
	}
}

func (d *draft) column(lid events.LID) column { return column{d.net, d.routes, lid} }

func (d *draft) bound(p Pair) bool {
	return d.site.inForce(p) && int(d.levels.of(p)) < d.site.budget && !d.unbound[p]
}

// keep takes over the held entries that arrive and are safe, except those that are released.
func (d *draft) keep(released map[events.LID][]bool) {
	for home, lids := range d.site.lids {
		for _, lid := range lids {
			held := column{d.net, d.site.held, lid}
			d.routes[home][lid], d.missing[lid] = held.home().Port, len(d.site.parts[d.site.partOf[home]])-1
			order, _ := held.trace()
			release := released[lid]
			for _, s := range order[1:] {
				if !d.site.stranger[s] && (release == nil || !release[s]) && d.settled(d.net.Head[held.channel(s)], lid) {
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

// settle writes an entry that leads to a settled switch, unless the path is unsafe on the lane it is bound to.
func (d *draft) settle(s fabric.Switch, lid events.LID, port events.Port) bool {
	d.routes[s][lid] = port
	home := d.net.Homes[lid]
	if pair := pairOf(s, home.Switch); home.IsHost() && d.bound(pair) {
		d.scratch = d.column(lid).path(d.scratch[:0], s)
		if !d.admit(d.levels.of(pair), d.scratch) {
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
	if pair := pairOf(s, home.Switch); home.IsHost() && d.bound(pair) {
		d.withdraw(d.levels.of(pair), d.column(lid).path(d.scratch[:0], s))
	}
	d.routes[s][lid] = events.NoRoute
	d.missing[lid]++
}

// admit puts a path on its lane, unless it could deadlock there now or later.
func (d *draft) admit(level events.SL, p path) bool {
	if !d.lanes.on(level).add(p) {
		return false
	}
	if d.later != nil && !d.later.on(level).add(p) {
		d.lanes.on(level).remove(p)
		return false
	}
	return true
}

func (d *draft) withdraw(level events.SL, p path) {
	d.lanes.on(level).remove(p)
	if d.later != nil {
		d.later.on(level).remove(p)
	}
}

// unbind frees a pair from its lane.
func (d *draft) unbind(p Pair) {
	if d.bound(p) {
		d.lanes.on(d.levels.of(p)).remove(d.paths(p)...)
		d.unbound[p] = true
	}
}

// paths returns the settled paths between the hosts of two switches.
func (d *draft) paths(p Pair) (paths []path) {
	for _, ends := range []Pair{p, {p.B, p.A}} {
		for _, lid := range d.site.lids[ends.B] {
			if d.net.Homes[lid].IsHost() {
				paths = append(paths, d.column(lid).path(nil, ends.A))
			}
		}
	}
	return paths
}

// complete finds the missing entries, the urgent LIDs' first, and says whether every pair then has a lane.
func (d *draft) complete(urgent []events.LID) bool {
	for _, lid := range urgent {
		d.regrow(lid)
	}
	for _, lids := range d.site.lids {
		// The least damaged go first, so that a new host's LID can follow its neighbours'.
		lids = slices.Clone(lids)
		slices.SortStableFunc(lids, func(a, b events.LID) int { return cmp.Compare(d.effort(a), d.effort(b)) })
		for _, lid := range lids {
			d.regrow(lid)
		}
	}
	return d.seatUnbound()
}

// effort puts a switch's own LID last: no lane limits it, so it would be a bad example.
func (d *draft) effort(lid events.LID) int {
	if !d.net.Homes[lid].IsHost() {
		return len(d.routes)
	}
	return d.missing[lid]
}

// seatUnbound gives the free pairs the level they had, or would have on a whole grid, wherever that is safe.
// The rest go on the first lane that takes them.
func (d *draft) seatUnbound() bool {
	var rest []trip
	for pair := range d.site.hostPairs() {
		if d.bound(pair) {
			continue
		}
		t := trip{pair, d.paths(pair), d.levels.of(pair)}
		if t.level == unassigned && d.guide != nil {
			t.level = d.guide.level(pair)
		}
		if int(t.level) < d.site.budget && d.lanes.on(t.level).add(t.paths...) {
			d.levels.set(pair, t.level)
		} else {
			rest = append(rest, t)
		}
	}
	for _, t := range rest {
		t.level = d.lanes.seat(d.site.budget, t.paths...)
		if t.level == unassigned {
			return false
		}
		d.levels.set(t.Pair, t.level)
		if d.site.inForce(t.Pair) {
			d.relevelled++
		}
	}
	return true
}

// hops sums the lengths of the paths to all LIDs.
func (d *draft) hops() (sum int) {
	for _, lid := range slices.Concat(d.site.lids...) {
		order, hops := d.column(lid).trace()
		for _, s := range order {
			sum += int(hops[s])
		}
	}
	return sum
}
