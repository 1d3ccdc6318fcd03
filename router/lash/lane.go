package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A path is the channels that a packet takes, in order.
type path []channels.Channel

// A lane holds paths whose turns form no cycle.
//
// The proof is a ranking of the channels in which every turn goes to a higher rank. A new turn that goes down
// is settled by searching only the ranks between its ends, and reordering what the search finds (the method of
// Pearce and Kelly).
type lane struct {
	net  *channels.Net
	uses []int32 // by turn: how many paths make it, or -era if it was found to close a cycle
	era  int32   // ends when a turn goes out of use, which may let a refused one in

	rank   []int32            // by channel
	ranked []channels.Channel // by rank

	visited       []int32 // by channel: the last search that came to it
	search        int32
	ahead, behind []channels.Channel
	ranks         []int32
}

func newLane(net *channels.Net) *lane {
	l := &lane{net: net, uses: make([]int32, net.Turns()), era: 1, visited: make([]int32, len(net.Head))}
	for c := range net.Head {
		l.rank, l.ranked = append(l.rank, int32(c)), append(l.ranked, channels.Channel(c))
	}
	return l
}

// add takes all of the paths, or none if they would close a cycle.
func (l *lane) add(paths ...path) bool {
	if l.novelty(paths) == refused {
		return false
	}
	alone := true // no other turn is on trial, so a cycle is this turn's fault
	for i, p := range paths {
		for j := 1; j < len(p); j++ {
			turn := l.net.Turn(p[j-1], p[j])
			if l.uses[turn] > 0 {
				l.uses[turn]++
				continue
			}
			if !l.admit(p[j-1], p[j]) {
				if alone {
					l.uses[turn] = -l.era
				}
				l.release(paths[:i]...)
				l.release(p[:j])
				return false
			}
			l.uses[turn], alone = 1, false
		}
	}
	return true
}

// refused is the novelty of paths that are known to close a cycle.
const refused = 1 << 30

// novelty counts the turns of the paths that the lane does not have yet.
func (l *lane) novelty(paths []path) (turns int) {
	for _, p := range paths {
		for j := 1; j < len(p); j++ {
			if uses := l.uses[l.net.Turn(p[j-1], p[j])]; uses == -l.era {
				return refused
			} else if uses <= 0 {
				turns++
			}
		}
	}
	return turns
}

// remove takes out paths that were added.
func (l *lane) remove(paths ...path) {
	l.release(paths...)
	l.era++
}

func (l *lane) release(paths ...path) {
	for _, p := range paths {
		for j := 1; j < len(p); j++ {
			l.uses[l.net.Turn(p[j-1], p[j])]--
		}
	}
}

// admit ranks in below out, unless turns already lead from out to in.
func (l *lane) admit(in, out channels.Channel) bool {
	if l.rank[in] < l.rank[out] {
		return true
	}
	l.search++
	if l.leadsTo(out, in) {
		return false
	}
	l.gatherBehind(in, l.rank[out])
	l.rerank()
	return true
}

// rerank deals the ranks of the gathered channels out again: first to those behind, then to those ahead, each
// in the order that they had.
func (l *lane) rerank() {
	l.ranks = l.ranks[:0]
	for _, group := range [][]channels.Channel{l.behind, l.ahead} {
		from := len(l.ranks)
		for _, c := range group {
			l.ranks = append(l.ranks, l.rank[c])
		}
		slices.Sort(l.ranks[from:])
		for i, rank := range l.ranks[from:] {
			group[i] = l.ranked[rank]
		}
	}
	slices.Sort(l.ranks)
	for i, c := range append(l.behind, l.ahead...) {
		l.rank[c], l.ranked[l.ranks[i]] = l.ranks[i], c
	}
}

// leadsTo gathers in ahead the channels that follow from start and rank below the goal, until it meets the goal.
func (l *lane) leadsTo(start, goal channels.Channel) bool {
	l.ahead = append(l.ahead[:0], start)
	for i := 0; i < len(l.ahead); i++ {
		first, end := l.net.Span(l.net.Head[l.ahead[i]])
		for j, uses := range l.uses[l.net.Turn(l.ahead[i], first):][:end-first] {
			next := first + channels.Channel(j)
			if uses <= 0 || l.rank[next] > l.rank[goal] || l.visited[next] == l.search {
				continue
			}
			if next == goal {
				return true
			}
			l.visited[next], l.ahead = l.search, append(l.ahead, next)
		}
	}
	return false
}

// gatherBehind gathers in behind the channels that lead to start and rank above the floor.
func (l *lane) gatherBehind(start channels.Channel, floor int32) {
	l.behind = append(l.behind[:0], start)
	for i := 0; i < len(l.behind); i++ {
		first, end := l.net.Span(l.net.Tail[l.behind[i]])
		for _, before := range l.net.Back[first:end] {
			if l.rank[before] > floor && l.visited[before] != l.search && l.uses[l.net.Turn(before, l.behind[i])] > 0 {
				l.visited[before], l.behind = l.search, append(l.behind, before)
			}
		}
	}
}

// laneStack is the lanes by level, each made when it is first wanted.
type laneStack struct {
	net   *channels.Net
	lanes []*lane
}

func (s *laneStack) on(level events.SL) *lane {
	for len(s.lanes) <= int(level) {
		s.lanes = append(s.lanes, newLane(s.net))
	}
	return s.lanes[level]
}

// seat adds paths to a lane under the limit and returns its level, or unassigned. It first tries the lane on
// which they make the fewest new turns, since each new turn shuts others out.
func (s *laneStack) seat(limit int, paths ...path) events.SL {
	best, fewest := 0, refused
	for level := 0; level < min(limit, len(s.lanes)) && fewest > 0; level++ {
		if turns := s.lanes[level].novelty(paths); turns < fewest {
			best, fewest = level, turns
		}
	}
	if fewest != refused && s.lanes[best].add(paths...) {
		return events.SL(best)
	}
	for level := range limit {
		if (fewest == refused || level != best) && s.on(events.SL(level)).add(paths...) {
			return events.SL(level)
		}
	}
	return unassigned
}
