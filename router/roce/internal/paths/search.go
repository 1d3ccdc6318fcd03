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

	// A search makes do with the ports that it has once it is this long, this old, or one of so many.
	mostForks   = 96
	hurryTicks  = 5
	hurryUrgent = 2000
)

// Wish is what a search is to heed.
type Wish struct {
	Uplink Link           // the only first link to take, or NoLink
	From   events.UDPPort // the first port to try
	Urgent bool           // a program waits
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

	round   int
	forks   []fork
	hope    []int32 // edges
	found   events.UDPPort
	unknown events.Unplanned // why it may have failed
}

type fork struct {
	parent  int   // -1 at the first leaf
	via     int32 // the edge from there
	node    int32
	depth   int
	ports   []events.UDPPort
	exits   []int32 // by port: an edge, or -1 if that leads nowhere or has been followed
	bundled bool    // the exit stands for any of its parallel cables
	cost    float64 // of the way here, when the prices were last weighed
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

func (s *search) next(q *probe.Question) Switch {
	if s.span == nil || !s.choose() {
		return noSwitch
	}
	f := &s.forks[len(s.forks)-1]
	*q = probe.Question{Pair: s.flow.Pair, In: s.flow.from.link, Ports: f.ports}
	if f.parent >= 0 {
		q.In = s.n.graph.links[s.span.edges[f.via].link].in
	}
	return s.span.nodes[f.node].sw
}

// choose adds the fork that is to be asked next, and says whether there is one.
func (s *search) choose() bool {
	last := len(s.forks) - 1
	switch {
	case last < 0:
		return s.begin()
	case s.hope != nil && slices.Contains(s.forks[last].exits, s.hope[s.forks[last].depth]):
		return s.follow(last, s.hope[s.forks[last].depth])
	}
	prices := s.weigh()
	from, via, cost := s.cheapest(prices)
	switch {
	case s.round < rounds && (from < 0 || prices.rest[0] < cost && !s.hurried()):
		s.hopeFor(-1, prices.best[0])
		return s.freshPorts()
	case from < 0 || len(s.forks) > 2*mostForks:
		return false
	}
	s.hopeFor(from, via)
	return s.follow(from, via)
}

func (s *search) begin() bool {
	allowed := func(way edge) bool { return s.Uplink == NoLink || s.Uplink == way.link }
	if !slices.ContainsFunc(s.span.ways(0), allowed) {
		if !s.n.Asks(s.flow) {
			_, s.unknown = s.n.graph.table(s.flow.from.leaf, s.flow.Pair)
		}
		return false
	}
	s.forks = make([]fork, 0, 4)
	if !s.Urgent { // an urgent one saves this work, since its first answer comes soon
		s.hopeFor(-1, s.weigh().best[0])
	}
	return s.freshPorts()
}

func (s *search) hurried() bool {
	late := s.n.ticks-s.began >= hurryTicks || s.n.urgent > hurryUrgent
	return len(s.forks) > mostForks || s.Urgent && late
}

func (s *search) weigh() *prices {
	s.n.loads.put(s.flow, nil)
	s.n.prices.weigh(&s.n.loads, &s.n.graph, s.flow, s.span, s.Uplink)
	return &s.n.prices
}

// cheapest returns the measured exit that promises most. Of equals, and in a hurry, it takes the furthest.
func (s *search) cheapest(p *prices) (from int, via int32, least float64) {
	from, least = -1, math.Inf(1)
	depth, hurried := 0, s.hurried()
	for i := range s.forks {
		f := &s.forks[i]
		if f.parent >= 0 {
			f.cost = s.forks[f.parent].cost + p.cost[f.via]
		}
		for _, exit := range f.exits {
			if exit < 0 || hurried && f.depth < depth {
				continue
			}
			cost := f.cost + p.cost[exit] + p.rest[s.span.edges[exit].to]
			if cost < least || f.depth > depth && (cost == least || hurried) {
				from, via, least, depth = i, exit, cost, f.depth
			}
		}
	}
	return from, via, least
}

// hopeFor counts the flow on the way to a fork, one of its edges, and the cheapest way on.
func (s *search) hopeFor(from int, via int32) {
	s.hope = append(slices.Grow(s.hope[:0], 4), via)
	for ; from >= 0 && s.forks[from].parent >= 0; from = s.forks[from].parent {
		s.hope = append(s.hope, s.forks[from].via)
	}
	slices.Reverse(s.hope)
	for at := s.span.edges[via].to; at != s.span.last(); at = s.span.edges[s.n.prices.best[at]].to {
		s.hope = append(s.hope, s.n.prices.best[at])
	}
	links := make([]Link, 0, 8)
	for _, way := range s.hope {
		links = append(links, s.span.edges[way].link)
	}
	s.n.loads.put(s.flow, links)
}

func (s *search) freshPorts() bool {
	f := fork{parent: -1}
	if s.n.graph.takesQuestions(s.flow.from.leaf) {
		f.ports = portsFrom(s.From, min(max(2*s.span.paths, fewestPorts), mostFirstPorts)<<(2*s.round))
		s.From += events.UDPPort(len(f.ports))
	}
	s.round, s.forks = s.round+1, append(s.forks, f)
	return true
}

func portsFrom(first events.UDPPort, count int) []events.UDPPort {
	ports := make([]events.UDPPort, count)
	for i := range ports {
		ports[i] = events.FirstUDPPort | (first + events.UDPPort(i))
	}
	return ports
}

// follow takes the ports that leave a fork by an edge, and says whether they have yet to reach the last leaf.
func (s *search) follow(from int, via int32) bool {
	f := &s.forks[from]
	next := fork{parent: from, via: via, node: s.span.edges[via].to, depth: f.depth + 1}
	next.ports = make([]events.UDPPort, 0, min(len(f.ports), 16))
	for i, exit := range f.exits {
		if exit == via {
			next.ports, f.exits[i] = append(next.ports, f.ports[i]), -1
		}
	}
	// Where the wiring leaves no choice, the rest of the way only confirms a port.
	if s.span.unbranched(next.node) && s.n.graph.takesQuestions(s.span.nodes[next.node].sw) {
		next.ports = next.ports[:1]
	}
	next.ports = next.ports[:min(len(next.ports), probe.MostPorts)]
	s.forks = append(s.forks, next)
	if next.node == s.span.last() {
		s.found = next.ports[0]
	}
	return s.found == 0
}

func (s *search) hear(exits []Link) {
	f := &s.forks[len(s.forks)-1]
	first, ways := s.span.nodes[f.node].first, s.span.ways(f.node)
	f.exits = make([]int32, len(exits))
	for i, link := range exits {
		f.exits[i] = -1
		if link == unmeasured {
			s.unknown = events.NoSample
		} else if f.node > 0 || s.Uplink == NoLink || s.Uplink == link {
			if way := wayOf(ways, link); way >= 0 {
				f.exits[i] = first + int32(way)
			}
		}
	}
}

// wayOf first tries where a link would be if the ways' links had consecutive numbers, as they mostly do.
func wayOf(ways []edge, link Link) int {
	if guess := int(link - ways[0].link); guess >= 0 && guess < len(ways) && ways[guess].link == link {
		return guess
	}
	return slices.IndexFunc(ways, func(way edge) bool { return way.link == link })
}

func (s *search) unanswered(why events.Unplanned) {
	g, f := &s.n.graph, &s.forks[len(s.forks)-1]
	sw, ways := s.span.nodes[f.node].sw, s.span.ways(f.node)
	table, lacking := g.table(sw, s.flow.Pair)
	if lacking == events.StaleSample {
		why = lacking
	}
	if f.parent < 0 && lacking == "" {
		s.listedPorts(table)
		return
	}
	exits := make([]Link, len(f.ports))
	switch {
	case len(ways) > 1 && g.lookUp(sw, table, ways, f.ports, exits):
		s.hear(exits)
	case g.forced(s.span, f.node):
		f.exits, f.bundled = slices.Repeat(s.hope[f.depth:f.depth+1], len(f.ports)), len(ways) > 1
	case f.parent < 0:
		s.unknown, s.round = why, rounds
	default:
		s.unknown = why
	}
}

// listedPorts takes a round's ports from the first leaf's table: one for each link at first, and at last all.
func (s *search) listedPorts(table []events.Exit) {
	bounds := [rounds + 1]int{0, 1, 64, math.MaxInt}
	f := &s.forks[len(s.forks)-1]
	f.ports = nil
	var exits []Link
	for _, exit := range table {
		if s.Uplink != NoLink && s.n.graph.links[s.Uplink].Link != exit.Link {
			continue
		}
		link := s.n.graph.link(s.flow.from.leaf, exit.Link)
		for _, port := range exit.Ports[min(bounds[s.round-1], len(exit.Ports)):min(bounds[s.round], len(exit.Ports))] {
			f.ports, exits = append(f.ports, port), append(exits, link)
		}
	}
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
	for f := s.forks[len(s.forks)-1]; f.parent >= 0; f = s.forks[f.parent] {
		end := s.n.End(s.span.edges[f.via].link)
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
