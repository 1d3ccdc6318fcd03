package paths

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// loads counts the flows on each link: all of them, and those that are akin to each other.
type loads struct {
	all  counts
	jobs map[events.Name]*jobLoads
}

type jobLoads struct {
	name     events.Name
	all      counts
	byLeaves map[[2]Switch]*tally
	byPair   map[events.Pair]*tally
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
}

type linkCount struct {
	link  Link
	flows int32
}

func (t *tally) add(link Link, by int32) {
	at := slices.IndexFunc(t.links, func(count linkCount) bool { return count.link == link })
	if at < 0 {
		at, t.links = len(t.links), append(slices.Grow(t.links, 4), linkCount{link: link})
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
		tallies[key] = t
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
}

func (l *loads) join(name events.Name, f *Flow) {
	job := l.jobs[name]
	if job == nil {
		job = &jobLoads{name: name, byLeaves: map[[2]Switch]*tally{}, byPair: map[events.Pair]*tally{}}
		l.jobs[name] = job
	}
	f.kin = kin{job, joinTally(job.byLeaves, f.ends()), joinTally(job.byPair, f.Pair)}
}

func (l *loads) leave(f *Flow) {
	l.put(f, nil)
	leaveTally(f.job.byLeaves, f.ends(), f.leaves)
	leaveTally(f.job.byPair, f.Pair, f.pair)
	if len(f.job.byPair) == 0 {
		delete(l.jobs, f.job.name)
	}
	f.kin = kin{}
}

// put counts a flow on some links, in place of those that it had.
func (l *loads) put(f *Flow, links []Link) {
	l.count(f, -1)
	f.links = append(f.links[:0], links...)
	l.count(f, +1)
}

func (l *loads) count(f *Flow, by int32) {
	if f.job == nil {
		return
	}
	for _, link := range f.links {
		l.all.add(link, by)
		f.job.all.add(link, by)
		f.leaves.add(link, by)
		f.pair.add(link, by)
	}
}

func (l *loads) peak(links []Link) (most int32) {
	for _, link := range links {
		most = max(most, l.all.of(link))
	}
	return most
}

// lightest returns the link with the fewest flows.
func (l *loads) lightest(ways []edge) Link {
	return slices.MinFunc(ways, func(a, b edge) int { return int(l.all.of(a.link) - l.all.of(b.link)) }).link
}

// A link's cost rises eightfold with each flow on it, so that a path's busiest link counts most. It is 1 at the load
// that the best path cannot avoid. Ties go to the link with fewer flows of the same job, of that job between the same
// leaves, and of the same pair: the rest may carry only acknowledgements, and may leave first.
var (
	costPerJob    = 1.0 / 256
	costPerLeaves = 1.0 / 64
	costPerPair   = 1.0 / 32
)

const mostExcess = 64

var costOfExcess = func() (costs [2*mostExcess + 1]float64) {
	for i := range costs {
		costs[i] = math.Ldexp(1, 3*(i-mostExcess))
	}
	return costs
}()

// prices are what the links of a span would cost one flow now.
type prices struct {
	cost []float64 // by edge
	rest []float64 // by node: of the cheapest way on
	best []int32   // by node: the edge that begins it

	load  []int32   // by edge
	peak  []int32   // by node: the least load that the busiest link of a way on can have
	extra []float64 // by link; zero between calls
}

func resize[Item any](items []Item, length int) []Item {
	return slices.Grow(items[:0], length)[:length]
}

// bottleneck returns the least load that the busiest link of a path can have. Only one first link may be allowed.
func (p *prices) bottleneck(l *loads, span *Span, only Link) int32 {
	p.load, p.peak = resize(p.load, len(span.edges)), resize(p.peak, len(span.nodes))
	p.peak[span.last()] = 0
	for at := span.last() - 1; at >= 0; at-- {
		least := int32(math.MaxInt32)
		for i := span.nodes[at].first; i < span.nodes[at].end; i++ {
			way := span.edges[i]
			p.load[i] = l.all.of(way.link)
			if at > 0 || only == NoLink || only == way.link {
				least = min(least, max(p.load[i], p.peak[way.to]))
			}
		}
		p.peak[at] = least
	}
	return p.peak[0]
}

func (p *prices) weigh(l *loads, g *graph, f *Flow, span *Span, only Link) {
	unavoidable := p.bottleneck(l, span, only)
	p.cost, p.rest = resize(p.cost, len(span.edges)), resize(p.rest, len(span.nodes))
	p.best, p.extra = resize(p.best, len(span.nodes)), resize(p.extra, len(g.links))
	p.addExtra(f, +1)
	p.rest[span.last()] = 0
	for at := span.last() - 1; at >= 0; at-- {
		least := math.Inf(1)
		for i := span.nodes[at].first; i < span.nodes[at].end; i++ {
			way, excess := span.edges[i], min(max(p.load[i]-unavoidable, -mostExcess), mostExcess)
			p.cost[i] = costOfExcess[excess+mostExcess] + costPerJob*float64(f.job.all.of(way.link)) + p.extra[way.link]
			allowed := at > 0 || only == NoLink || only == way.link
			if through := p.cost[i] + p.rest[way.to]; through < least && allowed {
				least, p.best[at] = through, i
			}
		}
		p.rest[at] = least
	}
	p.addExtra(f, -1)
}

// addExtra is undone exactly, since the costs are powers of two.
func (p *prices) addExtra(f *Flow, sign float64) {
	for _, count := range f.leaves.links {
		p.extra[count.link] += sign * costPerLeaves * float64(count.flows)
	}
	for _, count := range f.pair.links {
		p.extra[count.link] += sign * costPerPair * float64(count.flows)
	}
}
