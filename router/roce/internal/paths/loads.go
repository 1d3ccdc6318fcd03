package paths

import (
	"hash/maphash"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// loads counts the flows on each link: all of them, and those that are akin to each other.
type loads struct {
	all       []int32 // by link
	histogram histogram
	jobs      map[events.Name]*jobLoads
}

// A histogram follows the load of the busiest link.
type histogram struct {
	atLeast []int32 // how many links have 1, 2… flows or more; its length is that load
}

// step notes that a link with some load gains or loses one flow.
func (h *histogram) step(load, by int32) {
	at := int(min(load, load+by))
	if at == len(h.atLeast) {
		h.atLeast = append(h.atLeast, 0)
	}
	h.atLeast[at] += by
	if h.atLeast[at] == 0 {
		h.atLeast = h.atLeast[:at]
	}
}

func (h *histogram) busiest() int32 { return int32(len(h.atLeast)) }

// A leafPair is a first leaf and a last.
type leafPair struct{ from, to Switch }

type jobLoads struct {
	name     events.Name
	all      counts
	bySource map[netip.Addr]*tally // on first links only
	byLeaves map[leafPair]*tally
	byPair   map[uint64]*tally
}

// counts has a number for every link. It is in pages, since most jobs touch few switches.
type counts []*[pageSize]int32

const pageSize = 256

func (c counts) of(link Link) int32 {
	if page := uint(link) / pageSize; page < uint(len(c)) && c[page] != nil {
		return c[page][uint(link)%pageSize]
	}
	return 0
}

func (c *counts) add(link Link, by int32) {
	page := int(link / pageSize)
	if page >= len(*c) {
		*c = append(*c, make(counts, page+1-len(*c))...)
	}
	if (*c)[page] == nil {
		(*c)[page] = new([pageSize]int32)
	}
	(*c)[page][link%pageSize] += by
}

// A tally counts a few flows on the few links that they use.
type tally struct {
	members int
	links   []linkCount
	room    [4]linkCount
}

type linkCount struct {
	link  Link
	flows int32
}

func (t *tally) add(link Link, by int32) {
	at := slices.IndexFunc(t.links, func(count linkCount) bool { return count.link == link })
	if at < 0 {
		at, t.links = len(t.links), append(t.links, linkCount{link: link})
	}
	t.links[at].flows += by
	if t.links[at].flows == 0 {
		t.links = slices.Delete(t.links, at, at+1)
	}
}

func joinTally[Key comparable](tallies map[Key]*tally, key Key) *tally {
	t := tallies[key]
	if t == nil {
		t = new(tally)
		t.links, tallies[key] = t.room[:0], t
	}
	t.members++
	return t
}

func leaveTally[Key comparable](tallies map[Key]*tally, key Key, t *tally) {
	t.members--
	if t.members == 0 {
		delete(tallies, key)
	}
}

// kin is where one flow is counted. The zero value counts nothing.
type kin struct {
	job          *jobLoads
	leaves, pair *tally
	source       *tally // may be nil
}

var pairSeed = maphash.MakeSeed()

// hashOf is enough for telling kin, and quicker to look up than a pair.
func hashOf(pair events.Pair) uint64 {
	return maphash.Comparable(pairSeed, [2][16]byte{pair.From.As16(), pair.To.As16()})
}

// cover makes room for the links up to a number.
func (l *loads) cover(links int) { l.all = append(l.all, make([]int32, max(0, links-len(l.all)))...) }

func (l *loads) join(name events.Name, f *Flow) {
	job := l.jobs[name]
	if job == nil {
		job = &jobLoads{name: name, byLeaves: map[leafPair]*tally{}, byPair: map[uint64]*tally{}}
		job.bySource, l.jobs[name] = map[netip.Addr]*tally{}, job
	}
	f.kin = kin{job: job, leaves: joinTally(job.byLeaves, f.ends()), pair: joinTally(job.byPair, hashOf(f.Pair))}
}

// joinSource is for a flow that is on no link. It is apart from join, so that a burst can save the work.
func (l *loads) joinSource(f *Flow) {
	if f.source == nil {
		f.source = joinTally(f.job.bySource, f.From)
	}
}

func (l *loads) leave(f *Flow) {
	l.put(f, nil)
	if f.source != nil {
		leaveTally(f.job.bySource, f.From, f.source)
	}
	leaveTally(f.job.byLeaves, f.ends(), f.leaves)
	leaveTally(f.job.byPair, hashOf(f.Pair), f.pair)
	if len(f.job.byPair) == 0 {
		delete(l.jobs, f.job.name)
	}
	f.kin = kin{}
}

// put counts a flow on some links, in place of those that it had.
func (l *loads) put(f *Flow, links []Link) {
	l.count(f, -1)
	f.links = append(f.links[:0], links...)
	for _, link := range links {
		l.cover(int(link) + 1)
	}
	l.count(f, +1)
}

func (l *loads) count(f *Flow, by int32) {
	if f.job == nil || len(f.links) == 0 {
		return
	}
	if f.source != nil {
		f.source.add(f.links[0], by)
	}
	for _, link := range f.links {
		l.histogram.step(l.all[link], by)
		l.all[link] += by
		f.job.all.add(link, by)
		f.leaves.add(link, by)
		f.pair.add(link, by)
	}
}

func (l *loads) peak(links []Link) (most int32) {
	for _, link := range links {
		most = max(most, l.all[link])
	}
	return most
}

// lightest returns the link with the fewest flows.
func (l *loads) lightest(ways []cable) Link {
	return slices.MinFunc(ways, func(a, b cable) int { return int(l.all[a.link] - l.all[b.link]) }).link
}
