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

	visited       []int32            // by channel: the last search that came to it
	via           []channels.Channel // by channel: from where
	search        int32
	ahead, behind []channels.Channel
	ranks         []int32
}

func newVL(net *channels.Net) *vl {
	l := &vl{net: net, uses: make([]int32, net.Turns()), generation: 1, visited: make([]int32, len(net.Head))}
	l.rank, l.ranked = make([]int32, len(net.Head)), make([]channels.Channel, len(net.Head))
	l.via = make([]channels.Channel, len(net.Head))
	for c := range net.Head {
		l.rank[c], l.ranked[c] = int32(c), channels.Channel(c)
	}
	return l
}

// onto returns a copy for another net of the same switches. renumbered gives each channel's number there.
func (l *vl) onto(net *channels.Net, renumbered []channels.Channel) *vl {
	next := newVL(net)
	next.generation = l.generation + 1
	if net == l.net {
		copy(next.uses, l.uses)
		copy(next.rank, l.rank)
		copy(next.ranked, l.ranked)
		return next
	}
	// New channels make no turn yet, so they may as well come first.
	for c := range next.rank {
		next.rank[c] = -1
	}
	free := len(next.ranked)
	for _, c := range slices.Backward(l.ranked) {
		in := renumbered[c]
		if in == channels.None {
			continue
		}
		free--
		next.rank[in], next.ranked[free] = int32(free), in
		first, end := l.net.Span(l.net.Head[c])
		for j, uses := range l.uses[l.net.Turn(c, first):][:end-first] {
			if uses > 0 {
				next.uses[net.Turn(in, renumbered[int(first)+j])] = uses
			}
		}
	}
	for c, rank := range next.rank {
		if rank < 0 {
			free--
			next.rank[c], next.ranked[free] = int32(free), channels.Channel(c)
		}
	}
	return next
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

// obstacle returns channels whose turns would close a cycle with those of a path, or nil if the path fits.
func (l *vl) obstacle(p path) (chain path) {
	for j := 1; j < len(p); j++ {
		if l.add(p[j-1 : j+1]) {
			continue
		}
		l.search++
		l.leadsTo(p[j], p[j-1])
		for c := p[j-1]; c != p[j]; c = l.via[c] {
			chain = append(chain, c)
		}
		chain = append(chain, p[j])
		slices.Reverse(chain)
		p = p[:j]
	}
	l.remove(p)
	return chain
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
			l.via[next] = l.ahead[i]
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

// onto returns a copy for a net of the same switches, which has all the channels that are in use.
func (s *vlStack) onto(net *channels.Net) vlStack {
	var renumbered []channels.Channel
	for c := 0; net != s.net && c < len(s.net.Head); c++ {
		renumbered = append(renumbered, net.Between(s.net.Tail[c], s.net.Head[c]))
	}
	next := vlStack{net: net}
	for _, l := range s.vls {
		next.vls = append(next.vls, l.onto(net, renumbered))
	}
	return next
}

// makes says whether a path on any VL makes a turn.
func (s *vlStack) makes(turn channels.Turn) bool {
	return slices.ContainsFunc(s.vls, func(l *vl) bool { return l.uses[turn] > 0 })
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

// A flow is a path on its SL.
type flow struct {
	sl   events.SL
	path path
}

// add adds all the flows, or none.
func (s *vlStack) add(flows []flow) bool {
	for i, f := range flows {
		if !s.on(f.sl).add(f.path) {
			s.remove(flows[:i])
			return false
		}
	}
	return true
}

func (s *vlStack) remove(flows []flow) {
	for _, f := range flows {
		s.on(f.sl).remove(f.path)
	}
}
