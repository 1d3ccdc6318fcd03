package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A Span is all the shortest paths from a switch to a leaf. New wiring gets new spans.
type Span struct {
	ways  []cable // that lead nearer; none at the leaf, or if it cannot be reached
	to    *destination
	sw    Switch
	paths int32 // how many there are, up to mostPaths

	seenOnly bool // it has one way, and the switch was seen to route by it
}

const mostPaths = 1 << 20

// A destination has the spans to one leaf, as far as they have been needed.
type destination struct {
	leaf      Switch
	spans     []Span  // by switch
	distances []uint8 // by switch: one more than its hops, or 0 if it has no path
}

func newDestination(g *graph, leaf Switch) *destination {
	d := &destination{leaf, make([]Span, len(g.switches)), make([]uint8, len(g.switches))}
	d.distances[leaf] = 1
	for queue := []Switch{leaf}; len(queue) > 0; queue = queue[1:] {
		near := queue[0]
		if !d.leadsOn(g, near) || d.distances[near] >= ethernet.MostHops {
			continue
		}
		for _, out := range g.switches[near].live {
			if d.distances[out.to] == 0 {
				d.distances[out.to], queue = d.distances[near]+1, append(queue, out.to)
			}
		}
	}
	return d
}

func (d *destination) leadsOn(g *graph, sw Switch) bool {
	return sw == d.leaf || g.switches[sw].transit
}

// from returns a switch's span, and makes those of the switches on it.
func (d *destination) from(g *graph, sw Switch) *Span {
	s := &d.spans[sw]
	if s.to != nil {
		return s
	}
	*s = Span{to: d, sw: sw}
	if sw == d.leaf {
		s.paths = 1
	}
	ways := make([]cable, 0, 64)
	for _, out := range g.switches[sw].live {
		if d.distances[sw] > 1 && d.distances[out.to] == d.distances[sw]-1 && d.leadsOn(g, out.to) {
			ways, s.paths = append(ways, out), min(mostPaths, s.paths+d.from(g, out.to).paths)
		}
	}
	// A switch has the same ways to most leaves.
	if !slices.Equal(ways, g.switches[sw].lastWays) {
		g.switches[sw].lastWays = append([]cable(nil), ways...)
	}
	s.ways = g.switches[sw].lastWays
	return s
}

func (s *Span) after(way cable) *Span { return &s.to.spans[way.to] }
func (s *Span) arrived() bool         { return s.sw == s.to.leaf }

// find returns a link's place among the ways, or -1. It first tries whether their numbers are consecutive.
func (s *Span) find(link Link) int {
	if len(s.ways) == 0 {
		return -1
	}
	if guess := int(link - s.ways[0].link); guess >= 0 && guess < len(s.ways) && s.ways[guess].link == link {
		return guess
	}
	return slices.IndexFunc(s.ways, func(way cable) bool { return way.link == link })
}

// allowed returns the ways, or just that of one link.
func (s *Span) allowed(only Link) []cable {
	if only == NoLink {
		return s.ways
	}
	if i := s.find(only); i >= 0 {
		return s.ways[i : i+1]
	}
	return nil
}

// An Uplink is a first link of a span.
type Uplink struct {
	Link  Link
	Spine Switch // to which it leads
	Down  Switch // from which all its paths come down to the last leaf; negative if that is not just one
}

// Uplinks returns the span's first links.
func (s *Span) Uplinks() []Uplink {
	uplinks := make([]Uplink, len(s.ways))
	for i, way := range s.ways {
		uplinks[i] = Uplink{way.link, way.to, s.after(way).down()}
	}
	return uplinks
}

func (s *Span) down() Switch {
	if s.arrived() {
		return noSwitch
	}
	if s.ways[0].to == s.to.leaf {
		return s.sw
	}
	down := s.after(s.ways[0]).down()
	for i := 1; i < len(s.ways) && down != noSwitch; i++ {
		if s.after(s.ways[i]).down() != down {
			return noSwitch
		}
	}
	return down
}
