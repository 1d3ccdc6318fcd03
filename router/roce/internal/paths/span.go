package paths

import "slices"

// A Span is all the shortest paths from one leaf to another.
type Span struct {
	nodes   []node // by their distance from the first leaf
	edges   []edge // by node
	paths   int    // how many there are, up to mostPaths
	uplinks []Link // by which the first leaf's bridge was seen to send ports; nil until it has been asked
}

type node struct {
	sw         Switch
	first, end int32 // its edges
}

type edge struct {
	link Link
	to   int32 // a node
}

const mostPaths = 1 << 20

func newSpan(g *graph, from, to Switch) *Span {
	s, distances := &Span{nodes: []node{{sw: from}}}, g.distancesTo(to)
	numbers, paths := make([]int32, len(g.switches)), []int{1}
	for at := 0; at < len(s.nodes); at++ {
		near := s.nodes[at].sw
		s.nodes[at].first = int32(len(s.edges))
		for _, link := range g.switches[near].live {
			far := g.links[link].to
			if distances[far] == 0 || distances[far] != distances[near]-1 || far != to && !g.switches[far].transit {
				continue
			}
			if numbers[far] == 0 {
				numbers[far], s.nodes, paths = int32(len(s.nodes)), append(s.nodes, node{sw: far}), append(paths, 0)
			}
			s.edges = append(s.edges, edge{link, numbers[far]})
			paths[numbers[far]] = min(mostPaths, paths[numbers[far]]+paths[at])
		}
		s.nodes[at].end = int32(len(s.edges))
	}
	s.paths = paths[s.last()]
	return s
}

func (s *Span) last() int32          { return int32(len(s.nodes) - 1) }
func (s *Span) ways(at int32) []edge { return s.edges[s.nodes[at].first:s.nodes[at].end] }

// find returns a switch's node, or -1.
func (s *Span) find(sw Switch) int32 {
	return int32(slices.IndexFunc(s.nodes, func(n node) bool { return n.sw == sw }))
}

// An Uplink is a first link of a span.
type Uplink struct {
	Link  Link
	Spine Switch // to which it leads
	Down  Switch // from which all its paths come down to the last leaf; negative if that is not just one
}

// Uplinks returns the span's first links.
func (s *Span) Uplinks() (uplinks []Uplink) {
	down := make([]Switch, len(s.nodes))
	down[s.last()] = noSwitch
	for at := s.last() - 1; at > 0; at-- {
		ways := s.ways(at)
		down[at] = down[ways[0].to]
		if ways[0].to == s.last() {
			down[at] = s.nodes[at].sw
		} else if slices.ContainsFunc(ways, func(way edge) bool { return down[way.to] != down[at] }) {
			down[at] = noSwitch
		}
	}
	for _, way := range s.ways(0) {
		uplinks = append(uplinks, Uplink{way.link, s.nodes[way.to].sw, down[way.to]})
	}
	return uplinks
}

// unbranched says whether one path alone leads on from a node.
func (s *Span) unbranched(at int32) bool {
	for ; at != s.last(); at = s.ways(at)[0].to {
		if len(s.ways(at)) > 1 {
			return false
		}
	}
	return true
}
