package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A path is the channels that a packet takes, in order.
type path []channels.Channel

// A vl holds paths whose turns form no cycle.
//
// The proof is a ranking of the channels in which every turn goes to a higher rank. A new turn that goes down
// is settled by searching only the ranks between its ends, and reordering what the search finds (the method of
// Pearce and Kelly).
type vl struct {
	net        *channels.Net
	uses       []int32 // by turn: how many paths make it, or -generation if it was found to close a cycle
	generation int32   // ends when a turn goes out of use, which may let a refused one in

	rank   []int32            // by channel
	ranked []channels.Channel // by rank

	visited       []int32 // by channel: the last search that came to it
	search        int32
	ahead, behind []channels.Channel
	ranks         []int32
}

func newVL(net *channels.Net) *vl {
	l := &vl{net: net, uses: make([]int32, net.Turns()), generation: 1, visited: make([]int32, len(net.Head))}
	for c := range net.Head {
		l.rank, l.ranked = append(l.rank, int32(c)), append(l.ranked, channels.Channel(c))
	}
	return l
}

// add takes all of the paths, or none if they would close a cycle.
func (l *vl) add(paths ...path) bool {
	if l.newTurns(paths) == refused {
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
					l.uses[turn] = -l.generation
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

// refused is the newTurns of paths that are known to close a cycle.
const refused = 1 << 30

// newTurns counts the turns of the paths that the VL does not have yet.
func (l *vl) newTurns(paths []path) (turns int) {
	for _, p := range paths {
		for j := 1; j < len(p); j++ {
			uses := l.uses[l.net.Turn(p[j-1], p[j])]
			if uses == -l.generation {
				return refused
			} else if uses <= 0 {
				turns++
			}
		}
	}
	return turns
}

// remove takes out paths that were added.
func (l *vl) remove(paths ...path) {
	l.release(paths...)
	l.generation++
}

func (l *vl) release(paths ...path) {
	for _, p := range paths {
		for j := 1; j < len(p); j++ {
			l.uses[l.net.Turn(p[j-1], p[j])]--
		}
	}
}

// admit ranks in below out, unless turns already lead from out to in.
func (l *vl) admit(in, out channels.Channel) bool {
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
func (l *vl) rerank() {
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
func (l *vl) leadsTo(start, goal channels.Channel) bool {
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
func (l *vl) gatherBehind(start channels.Channel, floor int32) {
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

// vlStack is the VLs by SL, each made when it is first wanted.
type vlStack struct {
	net *channels.Net
	vls []*vl
}

func (s *vlStack) on(sl events.SL) *vl {
	for len(s.vls) <= int(sl) {
		s.vls = append(s.vls, newVL(s.net))
	}
	return s.vls[sl]
}

// place adds paths to a VL under the limit and returns its SL, or unassigned. It first tries the VL on
// which they make the fewest new turns, since each new turn shuts others out.
func (s *vlStack) place(limit int, paths ...path) events.SL {
	best, fewest := 0, refused
	for sl := 0; sl < min(limit, len(s.vls)) && fewest > 0; sl++ {
		turns := s.vls[sl].newTurns(paths)
		if turns < fewest {
			best, fewest = sl, turns
		}
	}
	if fewest != refused && s.vls[best].add(paths...) {
		return events.SL(best)
	}
	for sl := range limit {
		if (fewest == refused || sl != best) && s.on(events.SL(sl)).add(paths...) {
			return events.SL(sl)
		}
	}
	return unassigned
}
