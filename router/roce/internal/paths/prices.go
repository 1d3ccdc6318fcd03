package paths

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A link's cost rises fourfold with each flow on it, and is 1 at the load that the best path cannot avoid. Flows that
// are akin cost extra, since they may leave together, or be the only ones that carry data. So each job is nearly even
// by itself, and so are its flows from one address, of one pair, and between two leaves.
const (
	costPerJob    = 3
	costPerSource = 1 // on the first link
	costPerPair   = 0.5
	costPerLeaves = 0.25

	mostExcess = 64
)

var costOfExcess = func() (costs [2*mostExcess + 1]float64) {
	for i := range costs {
		costs[i] = math.Ldexp(1, 2*(i-mostExcess))
	}
	return costs
}()

// prices are what links would cost one flow now.
type prices struct {
	loads *loads
	round uint64 // for which the notes hold
	notes []note // by switch

	job         counts
	extra       []float64 // by link, for the flow's source, pair and leaves
	extras      []Link    // where that is not 0
	unavoidable int32
	tolerated   int32 // a link with more flows costs more than any kin
	hurried     bool
	turn        uint // picks the ways that are looked at in a hurry
}

// A note has the best way on from a switch: by the load of its busiest link, or by its cost.
type note struct {
	round uint64
	cost  float64
	peak  int32
	way   int32
}

// bottleneck returns the least load that the busiest link of a path can have, by some of a span's first links.
func (p *prices) bottleneck(span *Span, ways []cable) int32 {
	p.newRound(span)
	return p.leastPeak(span, ways)
}

func (p *prices) newRound(span *Span) {
	p.round++
	p.notes = append(p.notes, make([]note, max(0, len(span.to.spans)-len(p.notes)))...)
}

func (p *prices) leastPeak(span *Span, ways []cable) int32 {
	if span.arrived() {
		return 0
	}
	least := int32(math.MaxInt32)
	for _, way := range ways {
		n := &p.notes[way.to]
		if next := span.after(way); n.round != p.round {
			n.round, n.peak = p.round, p.leastPeak(next, next.ways)
		}
		least = min(least, max(p.loads.all[way.link], n.peak))
	}
	return least
}

// weigh sets the prices for a flow that is on no link. In a hurry, they come from a few of the paths.
func (p *prices) weigh(f *Flow, span *Span, ways []cable, movable, hurried bool) {
	p.job, p.hurried = f.job.all, hurried
	p.turn++
	if hurried {
		const margin = 2 // one path may be busier than the best, and kin must not outweigh loads
		p.unavoidable = p.somePeak(span, ways) - margin
	} else {
		p.unavoidable = p.bottleneck(span, ways)
	}
	// To avoid its kin, a flow that cannot move may take a link with one flow more, if the fabric has a busier one.
	p.tolerated = p.unavoidable
	if !movable && p.unavoidable+1 < p.loads.histogram.busiest() {
		p.tolerated++
	}
	p.newRound(span)
	for _, link := range p.extras {
		p.extra[link] = 0
	}
	p.extra, p.extras = resize(p.extra, len(p.loads.all)), p.extras[:0]
	if !hurried && !movable {
		p.loads.joinSource(f)
		p.addExtra(f.source, costPerSource)
	}
	p.addExtra(f.leaves, costPerLeaves)
	p.addExtra(f.pair, costPerPair)
}

func resize[Item any](items []Item, length int) []Item {
	return slices.Grow(items[:0], length)[:length]
}

func (p *prices) somePeak(span *Span, ways []cable) (peak int32) {
	for ; !span.arrived(); ways = span.ways {
		way := ways[p.turn%uint(len(ways))]
		peak, span = max(peak, p.loads.all[way.link]), span.after(way)
	}
	return peak
}

func (p *prices) addExtra(t *tally, cost float64) {
	for _, count := range t.links {
		p.extra[count.link] += cost * float64(count.flows)
		p.extras = append(p.extras, count.link)
	}
}

func (p *prices) cost(link Link) float64 {
	load := p.loads.all[link]
	cost := costOfExcess[min(max(load-p.unavoidable, -mostExcess), mostExcess)+mostExcess]
	if load > p.tolerated {
		cost *= cost * ethernet.MostConnections
	}
	return cost + costPerJob*float64(p.job.of(link)) + p.extra[link]
}

// through returns the cost of the cheapest path that begins with one of a span's ways.
func (p *prices) through(span *Span, way cable) float64 {
	if way.to == span.to.leaf {
		return p.cost(way.link)
	}
	n := &p.notes[way.to]
	if n.round != p.round {
		next := span.after(way)
		first, end := 0, len(next.ways)
		if p.hurried && end > 2 {
			first = int(p.turn % uint(end-1))
			end = first + 2
		}
		best, cost := p.cheapest(next, next.ways[first:end])
		n.round, n.cost, n.way = p.round, cost, int32(first+best)
	}
	return p.cost(way.link) + n.cost
}

// cheapest returns which of some ways of a span that is, and its cost.
func (p *prices) cheapest(span *Span, ways []cable) (best int, least float64) {
	least = math.Inf(1)
	for i, way := range ways {
		if cost := p.through(span, way); cost < least {
			best, least = i, cost
		}
	}
	return best, least
}

// appendPath appends the links of the path whose cost through has given.
func (p *prices) appendPath(links []Link, span *Span, way cable) []Link {
	for links = append(links, way.link); way.to != span.to.leaf; links = append(links, way.link) {
		way = span.after(way).ways[p.notes[way.to].way]
	}
	return links
}
