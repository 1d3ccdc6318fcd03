package paths

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

// The first leaf is asked about twice as many ports as there are paths, and then about four times as many each round.
const (
	rounds         = 3
	fewestPorts    = 8
	mostFirstPorts = 64
	usualPorts     = mostFirstPorts / 2

	// A search makes do with the ports that it has once it is this long, this old, or one of so many.
	mostForks   = 96
	hurryTicks  = 5
	hurryUrgent = 2000
)

// Wish is what a search is to heed.
type Wish struct {
	Uplink Link           // the only first link to take, or NoLink
	From   events.UDPPort // the first port to try
	Urgent bool           // a program waits, and will keep the port
}

// A search is best-first. Each fork is a switch that was asked about some ports, which all came the same way. It goes
// on with the ports whose way so far, and the cheapest that the wiring offers from there, cost least, and takes fresh
// ports if those could do better. So the first port to reach the last leaf is as good as any could be, and nothing
// is assumed of how the hashes of two stages are related. Meanwhile the flow counts as load on the path that it hopes
// for, so that other searches avoid that.
type search struct {
	task
	Wish
	n          *Network
	span       *Span
	generation int
	began      int // tick
	done       func(events.Course)

	round int
	forks []fork
	ports []events.UDPPort // of all forks, one after another
	ways  []int16          // for each, its way on from the fork, or -1 if that leads nowhere or has been followed

	found   events.UDPPort
	unknown events.Unplanned // why it may have failed

	// Enough for a first attempt on three tiers.
	room struct {
		forks [5]fork
		ports [usualPorts * 3 / 2]events.UDPPort
		ways  [usualPorts * 3 / 2]int16
	}
}

type fork struct {
	*Span
	first, end int32 // its ports
	via        Link  // from its parent
	parent     int16 // -1 at the first leaf
	depth      int8
	bundled    bool // the way on stands for any of its parallel cables
}

// Search finds the best port for a flow, and makes that its Course. Inside one leaf, and if it fails, done gets no
// port, and the flow is no load.
func (n *Network) Search(f *Flow, wish Wish, done func(events.Course)) {
	s := &search{Wish: wish, n: n, generation: n.graph.generation, began: n.ticks, done: done}
	s.span, s.unknown = n.prepare(f)
	s.task = task{walk: s, flow: f, urgent: wish.Urgent}
	n.loads.put(f, nil)
	n.start(&s.task)
}

func (s *search) lastFork() *fork { return &s.forks[len(s.forks)-1] }

func (s *search) next(q *probe.Question) Switch {
	if s.span == nil || !s.choose() {
		return noSwitch
	}
	f := s.lastFork()
	if f.seenOnly && f.parent >= 0 && s.hurried() {
		s.ways = append(s.ways, make([]int16, f.end-f.first)...)
		return s.next(q)
	}
	*q = probe.Question{Pair: s.flow.Pair, In: s.flow.from.link, Ports: s.ports[f.first:f.end]}
	if f.parent >= 0 {
		q.In = s.n.graph.links[f.via].in
	}
	return f.sw
}

// choose adds the fork that is to be asked next, and says whether there is one.
func (s *search) choose() bool {
	if s.forks == nil {
		return s.begin()
	}
	if f := s.lastFork(); len(s.flow.links) > 0 {
		hoped := int16(f.find(s.flow.links[f.depth]))
		if slices.Contains(s.ways[f.first:f.end], hoped) {
			return s.follow(len(s.forks)-1, hoped)
		}
	}
	prices := s.weigh()
	from, way, cost := s.cheapest(prices)
	if s.round < rounds && (from < 0 || !prices.hurried) {
		uplinks := s.span.allowed(s.Uplink)
		best, ideal := prices.cheapest(s.span, uplinks)
		if ideal < cost {
			s.hopeFor(0, uplinks[best])
			return s.freshPorts()
		}
	}
	if from < 0 || len(s.forks) > 2*mostForks {
		return false
	}
	s.hopeFor(from, s.forks[from].ways[way])
	return s.follow(from, way)
}

func (s *search) begin() bool {
	uplinks := s.span.allowed(s.Uplink)
	if len(uplinks) == 0 {
		if !s.n.Asks(s.flow) {
			_, s.unknown = s.n.graph.table(s.flow.from.leaf, s.flow.Pair)
		}
		return false
	}
	s.forks, s.ports, s.ways = s.room.forks[:0], s.room.ports[:0], s.room.ways[:0]
	s.freshPorts()
	if !s.Urgent { // an urgent one saves this work, since its first answer comes soon
		best, _ := s.weigh().cheapest(s.span, uplinks)
		s.hopeFor(0, uplinks[best])
	}
	return true
}

func (s *search) hurried() bool {
	late := s.n.ticks-s.began >= hurryTicks || s.n.urgent > hurryUrgent
	return len(s.forks) > mostForks || s.Urgent && late
}

func (s *search) weigh() *prices {
	s.n.loads.put(s.flow, nil)
	s.n.prices.weigh(s.flow, s.span, s.span.allowed(s.Uplink), !s.Urgent, s.hurried())
	return &s.n.prices
}

// cheapest returns the measured way that promises most. Of equals, and in a hurry, it takes one of the latest fork.
func (s *search) cheapest(p *prices) (from int, best int16, least float64) {
	from, least = -1, math.Inf(1)
	for i := len(s.forks) - 1; i >= 0 && (from < 0 || !p.hurried); i-- {
		f, before := &s.forks[i], 0.0
		for at := f; at.parent >= 0; at = &s.forks[at.parent] {
			before += p.cost(at.via)
		}
		var seen uint64 // saves work on the first 64 ways
		for _, way := range s.ways[f.first:f.end] {
			if way < 0 || seen>>way&1 == 1 {
				continue
			}
			seen |= 1 << way
			cost := before + p.through(f.Span, f.ways[way])
			if cost < least || cost == least && from == i && way < best {
				from, best, least = i, way, cost
			}
		}
	}
	return from, best, least
}

// hopeFor counts the flow on the links to a fork, and on the cheapest path by one of its ways.
func (s *search) hopeFor(from int, way cable) {
	links := make([]Link, 0, 8)
	for at := &s.forks[from]; at.parent >= 0; at = &s.forks[at.parent] {
		links = append(links, at.via)
	}
	slices.Reverse(links)
	s.n.loads.put(s.flow, s.n.prices.appendPath(links, s.span, way))
}

func (s *search) freshPorts() bool {
	count := min(max(2*int(s.span.paths), fewestPorts), mostFirstPorts)
	if s.hurried() {
		count = min(count, max(usualPorts, int(s.span.paths)/8))
	} else if s.Urgent {
		count = max(count, usualPorts) // ties then go the same way whatever the hash, which leaves fewer gaps
	}
	count <<= 2 * s.round
	if !s.n.Asks(s.flow) {
		count = 0
	}
	first := len(s.ports)
	s.ports = appendPorts(slices.Grow(s.ports, count+count/2), s.From, count)
	s.From += events.UDPPort(count)
	s.round++
	s.forks = append(s.forks, fork{Span: s.span, parent: -1, first: int32(first), end: int32(len(s.ports))})
	return true
}

func appendPorts(ports []events.UDPPort, first events.UDPPort, count int) []events.UDPPort {
	for i := range events.UDPPort(count) {
		ports = append(ports, events.FirstUDPPort|(first+i))
	}
	return ports
}

// follow takes the ports that leave a fork by one of its ways, and says whether they have yet to reach the last leaf.
func (s *search) follow(from int, way int16) bool {
	f := s.forks[from]
	next := fork{Span: f.after(f.ways[way]), via: f.ways[way].link, parent: int16(from), depth: f.depth + 1}
	next.first = int32(len(s.ports))
	most := int32(probe.MostPorts)
	if next.paths == 1 {
		most = 1 // the rest of the way only confirms it
	}
	for i := f.first; i < f.end; i++ {
		if s.ways[i] == way && int32(len(s.ports))-next.first < most {
			s.ports = append(s.ports, s.ports[i])
		}
		if s.ways[i] == way {
			s.ways[i] = -1
		}
	}
	next.end = int32(len(s.ports))
	s.forks = append(s.forks, next)
	if next.arrived() {
		s.found = s.ports[next.first]
	}
	return s.found == 0
}

func (s *search) hear(exits []Link) {
	f := s.lastFork()
	s.ways = slices.Grow(s.ways, cap(s.ports)-len(s.ways))
	for _, link := range exits {
		way := -1
		if link == unmeasured {
			s.unknown = events.NoSample
		} else if f.parent >= 0 || s.Uplink == NoLink || s.Uplink == link {
			way = f.find(link)
		}
		if len(f.ways) == 1 {
			f.seenOnly = way == 0
		}
		s.ways = append(s.ways, int16(way))
	}
}

func (s *search) unanswered(why events.Unplanned) {
	g, f := &s.n.graph, s.lastFork()
	sw, ways := f.sw, f.ways
	table, lacking := g.table(sw, s.flow.Pair)
	if f.parent < 0 && lacking == "" {
		s.listedPorts(table)
		return
	}
	exits := slices.Repeat([]Link{NoLink}, int(f.end-f.first))
	switch {
	case len(ways) > 1 && g.lookUp(sw, table, ways, s.ports[f.first:f.end], exits):
	case f.parent >= 0 && g.forced(f.Span):
		exits, f.bundled = slices.Repeat(s.flow.links[f.depth:][:1], len(exits)), len(ways) > 1
	default:
		s.hear(exits)
		s.unknown = whyUnmeasured(why, lacking)
		if f.parent < 0 {
			s.round = rounds
		}
		return
	}
	s.hear(exits)
}

// listedPorts takes a round's ports from the first leaf's table: one for each link at first, and at last all.
func (s *search) listedPorts(table []events.Exit) {
	bounds := [rounds + 1]int{0, 1, 64, math.MaxInt}
	f := s.lastFork()
	s.ports = s.ports[:f.first]
	var exits []Link
	for _, exit := range table {
		if s.Uplink != NoLink && s.n.graph.links[s.Uplink].Link != exit.Link {
			continue
		}
		link := s.n.graph.link(s.flow.from.leaf, exit.Link)
		for _, port := range exit.Ports[min(bounds[s.round-1], len(exit.Ports)):min(bounds[s.round], len(exit.Ports))] {
			s.ports, exits = append(s.ports, port), append(exits, link)
		}
	}
	f.end = int32(len(s.ports))
	s.hear(exits)
}

func (s *search) finish() {
	if s.found == 0 {
		s.n.loads.put(s.flow, nil)
		if s.span != nil {
			s.unknown = cmp.Or(s.unknown, events.NoPath)
		}
		s.done(events.Course{Unknown: s.unknown})
		return
	}
	ends := make([]events.LinkEnd, 0, 8)
	for f := s.lastFork(); f.parent >= 0; f = &s.forks[f.parent] {
		end := s.n.End(f.via)
		if s.forks[f.parent].bundled {
			end.Link = events.AnyLink
		}
		ends = append(ends, end)
	}
	slices.Reverse(ends)
	f := s.flow
	f.Course, f.generation, f.doubted = events.Course{Port: s.found, Path: events.PathOf(ends...)}, s.generation, false
	s.done(f.Course)
}
