package rocetest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Load counts flows on the links that they really take, beside a lower bound for any choice of ports. It holds until
// a cable is cut.
type Load struct {
	fabric *Fabric
	flows  map[*Port]int
	stages map[[2]int][]*stage // by first and last leaf
	known  map[string]*stage
}

// A stage is all the links that some flows could take as their n-th. Each takes one, so one has at least its share.
type stage struct {
	links  map[*Port]bool
	within []*stage // that have all its links; itself too
	flows  int      // of the stages within it
	own    int
}

// NewLoad begins with no flows.
func NewLoad(f *Fabric) *Load {
	return &Load{f, map[*Port]int{nil: 0}, map[[2]int][]*stage{}, map[string]*stage{}}
}

// Add counts a flow on its path, or with -1 takes it away.
func (l *Load) Add(pair events.Pair, path []*Port, by int) {
	for _, out := range path {
		l.flows[out] += by
	}
	for _, s := range l.stagesOf(leafOf(pair.From), leafOf(pair.To)) {
		s.own += by
		for _, outer := range s.within {
			outer.flows += by
		}
	}
}

func (l *Load) stagesOf(from, to int) []*stage {
	stages, known := l.stages[[2]int{from, to}]
	for at := []*Switch{l.fabric.Switches[from]}; !known && len(at[0].NextHops(to)) > 0; {
		var links []*Port
		for _, sw := range at {
			links = append(links, sw.NextHops(to)...)
		}
		at = nil
		for _, link := range links {
			if !slices.Contains(at, link.Peer.Of) {
				at = append(at, link.Peer.Of)
			}
		}
		stages = append(stages, l.stage(links))
	}
	l.stages[[2]int{from, to}] = stages
	return stages
}

func (l *Load) stage(links []*Port) *stage {
	slices.SortFunc(links, func(a, b *Port) int { return a.Compare(b.LinkEnd) })
	key := fmt.Sprint(links)
	if l.known[key] != nil {
		return l.known[key]
	}
	added := &stage{links: map[*Port]bool{}}
	for _, link := range links {
		added.links[link] = true
	}
	added.within = []*stage{added}
	for _, other := range l.known {
		if other.has(added) {
			added.within = append(added.within, other)
		} else if added.has(other) {
			other.within, added.flows = append(other.within, added), added.flows+other.own
		}
	}
	l.known[key] = added
	return added
}

func (s *stage) has(other *stage) bool {
	for link := range other.links {
		if !s.links[link] {
			return false
		}
	}
	return true
}

// Busiest returns the most flows on one link.
func (l *Load) Busiest() int { return slices.Max(slices.Collect(maps.Values(l.flows))) }

// Least returns a number of flows that some link must have, whatever their ports.
func (l *Load) Least() (least int) {
	for _, s := range l.known {
		least = max(least, (s.flows+len(s.links)-1)/len(s.links))
	}
	return least
}

// Excess returns by how much the busiest link is above that.
func (l *Load) Excess() int { return l.Busiest() - l.Least() }
