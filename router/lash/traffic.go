package lash

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

type entry struct {
	at  fabric.Switch
	lid events.LID
}

func (a entry) compare(b entry) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.lid, b.lid))
}

func distinct(entries []entry) []entry {
	slices.SortFunc(entries, entry.compare)
	return slices.Compact(entries)
}

// traffic is LFTs that cannot deadlock, with the paths of the pairs on their VLs. Each entry either is blank or leads
// all the way to its LID. Changing one costs only as much as the paths through it.
type traffic struct {
	*cabling
	routes fabric.Routes
	use    portUse
	sls    pairSLs // of the bound pairs, whose paths the VLs hold
	vls    vlStack
	later  *vlStack // or nil: paths yet to come, beside which new ones must fit as well

	written []entry // since the fork
	blanks  []entry // has all the blank entries that could lead somewhere
	strayed []bool  // by switch: some entry may differ from the whole grid's

	ownRow  []bool // by switch: its LFT and port use are not shared with a fork
	ownsSLs bool
}

func newTraffic(c *cabling) *traffic {
	switches := len(c.net.Switches)
	t := &traffic{
		cabling: c, routes: c.net.BlankRoutes(), sls: newPairSLs(switches), vls: vlStack{net: c.net}, ownsSLs: true,
		strayed: slices.Repeat([]bool{true}, switches), ownRow: slices.Repeat([]bool{true}, switches),
	}
	t.use = newPortUse(c.net, t.routes)
	return t
}

// fork returns a copy. The two share each LFT until one of them writes it.
func (t *traffic) fork() *traffic { return t.forkOnto(t.cabling) }

// forkOnto returns a copy for other cables between the same switches. They must include all that carry a path.
func (t *traffic) forkOnto(c *cabling) *traffic {
	t.ownsSLs = false
	return &traffic{
		cabling: c, routes: t.lend(), use: slices.Clone(t.use), sls: t.sls, vls: t.vls.onto(c.net),
		blanks: t.stillBlank(), strayed: slices.Clone(t.strayed), ownRow: make([]bool, len(t.ownRow)),
	}
}

// lend returns the LFTs as they are now, whatever is written later.
func (t *traffic) lend() fabric.Routes {
	clear(t.ownRow)
	return slices.Clone(t.routes)
}

func (t *traffic) stillBlank() []entry {
	needsNothing := func(e entry) bool { return t.settled(e) || !t.reaches(e) }
	return distinct(slices.DeleteFunc(slices.Clone(t.blanks), needsNothing))
}

func (t *traffic) port(e entry) events.Port { return t.routes[e.at][e.lid] }

func (t *traffic) channel(e entry) channels.Channel { return t.net.At(e.at, t.port(e)) }

func (t *traffic) settled(e entry) bool { return t.port(e) != events.NoRoute }

func (t *traffic) path(p path, e entry) path { return column{t.net, t.routes, e.lid}.path(p, e.at) }

// set writes an entry, and leaves the VLs to the caller.
func (t *traffic) set(e entry, port events.Port) {
	if !t.ownRow[e.at] {
		t.routes[e.at], t.use[e.at], t.ownRow[e.at] = slices.Clone(t.routes[e.at]), slices.Clone(t.use[e.at]), true
	}
	t.use.count(e.at, t.port(e), -1)
	t.use.count(e.at, port, 1)
	t.routes[e.at][e.lid], t.written = port, append(t.written, e)
	t.strayed[e.at] = t.strayed[e.at] || t.strays(e)
}

// slOf returns the SL of the packets that start at an entry, or unassigned if they take no room on a VL.
func (t *traffic) slOf(e entry) events.SL {
	if !t.counts(e.lid) {
		return unassigned
	}
	return t.sls[e.at][t.net.Homes[e.lid].Switch]
}

// settle writes a blank entry so that it leads to a settled one, unless its path could deadlock.
func (t *traffic) settle(e entry, port events.Port) bool {
	if sl := t.slOf(e); sl != unassigned {
		var room [usualHops]channels.Channel
		first := t.net.At(e.at, port)
		p := t.path(append(room[:0], first), entry{t.net.Head[first], e.lid})
		if !t.vls.on(sl).add(p) {
			return false
		}
		if t.later != nil && !t.later.on(sl).add(p) {
			t.vls.on(sl).remove(p)
			return false
		}
	}
	t.set(e, port)
	return true
}

// usualHops is the length of a path that needs no allocation.
const usualHops = 32

// unsettle blanks an entry to which no other leads.
func (t *traffic) unsettle(e entry) {
	if sl := t.slOf(e); sl != unassigned {
		var room [usualHops]channels.Channel
		p := t.path(room[:0], e)
		t.vls.on(sl).remove(p)
		if t.later != nil {
			t.later.on(sl).remove(p)
		}
	}
	t.set(e, events.NoRoute)
}

// feeders appends the entries that lead straight to this one.
func (t *traffic) feeders(entries []entry, e entry) []entry {
	first, end := t.net.Span(e.at)
	for _, in := range t.net.Back[first:end] {
		if before := (entry{t.net.Tail[in], e.lid}); t.channel(before) == in {
			entries = append(entries, before)
		}
	}
	return entries
}

// upstream returns an entry and all that lead to it, each after its next hop. It is empty for a blank entry.
func (t *traffic) upstream(e entry) (entries []entry) {
	if t.settled(e) {
		entries = append(entries, e)
	}
	for i := 0; i < len(entries); i++ {
		entries = t.feeders(entries, entries[i])
	}
	return entries
}

// release blanks an entry and all that lead to it, and returns them.
func (t *traffic) release(e entry) []entry {
	released := t.upstream(e)
	for _, one := range slices.Backward(released) {
		t.unsettle(one)
	}
	t.blanks = append(t.blanks, released...)
	return released
}

// entriesOn returns the entries that name a port.
func (t *traffic) entriesOn(s fabric.Switch, port events.Port) (entries []entry) {
	if !t.use.names(s, port) {
		return nil
	}
	for lid, named := range t.routes[s] {
		if named == port {
			entries = append(entries, entry{s, events.LID(lid)})
		}
	}
	return entries
}

// sources returns the settled entries at which a pair's packets start, in both directions.
func (t *traffic) sources(p Pair) (entries []entry) {
	for _, ends := range []Pair{p, {p.B, p.A}} {
		for _, lid := range t.lids[ends.B] {
			if e := (entry{ends.A, lid}); t.counts(lid) && t.settled(e) {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func (t *traffic) paths(p Pair) (paths []path) {
	for _, e := range t.sources(p) {
		paths = append(paths, t.path(nil, e))
	}
	return paths
}

// bind puts the paths of a pair that is not bound on a VL, unless they could deadlock there.
func (t *traffic) bind(p Pair, sl events.SL) bool {
	if !t.vls.on(sl).add(t.paths(p)...) {
		return false
	}
	t.setSL(p, sl)
	return true
}

// unbind takes a pair's paths off their VL.
func (t *traffic) unbind(p Pair) {
	if sl := t.sls.of(p); sl != unassigned {
		t.vls.on(sl).remove(t.paths(p)...)
		t.setSL(p, unassigned)
	}
}

func (t *traffic) setSL(p Pair, sl events.SL) {
	if !t.ownsSLs {
		t.sls, t.ownsSLs = t.sls.clone(), true
	}
	t.sls.set(p, sl)
}

// strays says whether an entry leads to another switch than on the whole grid.
func (t *traffic) strays(e entry) bool {
	if t.grid == nil {
		return false
	}
	named := t.channel(e)
	return named != channels.None && named != t.grid.hop(e.at, t.net.Homes[e.lid].Switch)
}

// astray returns the entries that stray.
func (t *traffic) astray() (entries []entry) {
	for s, strayed := range t.strayed {
		before := len(entries)
		for lid := 0; strayed && lid < len(t.net.Homes); lid++ {
			if e := (entry{fabric.Switch(s), events.LID(lid)}); t.strays(e) {
				entries = append(entries, e)
			}
		}
		t.strayed[s] = len(entries) > before
	}
	return entries
}
