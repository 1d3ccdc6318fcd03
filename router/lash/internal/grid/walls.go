package grid

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// A wall is channels that point the same way because they are opposite sides of squares. In a whole grid it
// is all the channels from one layer to the next; damage breaks it into pieces.
type wall []channels.Channel

// findWalls returns one of each wall and its reverse, largest first, or nil if the part cannot be a grid.
func findWalls(net *channels.Net, part []fabric.Switch) []wall {
	parallel := newSets(len(net.Head))
	for _, s := range part {
		if !joinSquares(net, s, parallel) {
			return nil
		}
	}
	var walls []wall
	index := map[channels.Channel]int{}
	for _, s := range part {
		for c := range net.Out(s) {
			root := parallel.find(c)
			if root > parallel.find(net.Back[c]) {
				continue
			}
			if _, known := index[root]; !known {
				index[root], walls = len(walls), append(walls, nil)
			}
			walls[index[root]] = append(walls[index[root]], c)
		}
	}
	slices.SortStableFunc(walls, func(a, b wall) int { return cmp.Compare(len(b), len(a)) })
	if branches(net, part) && mostlyLone(walls) {
		return nil
	}
	return walls
}

// joinSquares joins the opposite sides of the squares at a corner. It fails if there are three two-hop paths
// to one switch, which no grid has and nearly every fat tree does.
func joinSquares(net *channels.Net, corner fabric.Switch, parallel sets) bool {
	type twoHops struct{ first, second channels.Channel }
	var paths []twoHops
	for first := range net.Out(corner) {
		for second := range net.Out(net.Head[first]) {
			if net.Head[second] != corner {
				paths = append(paths, twoHops{first, second})
			}
		}
	}
	end := func(p twoHops) fabric.Switch { return net.Head[p.second] }
	slices.SortFunc(paths, func(a, b twoHops) int { return cmp.Compare(end(a), end(b)) })
	for i := 1; i < len(paths); i++ {
		if a, b := paths[i-1], paths[i]; end(a) == end(b) {
			if i > 1 && end(paths[i-2]) == end(b) {
				return false
			}
			parallel.join(a.first, b.second)
			parallel.join(b.first, a.second)
		}
	}
	return true
}

// branches says whether the part is more than a line or a ring.
func branches(net *channels.Net, part []fabric.Switch) bool {
	return slices.ContainsFunc(part, func(s fabric.Switch) bool { return net.Degree(s) > 2 })
}

// mostlyLone says whether most channels are in no square, as in a random graph.
func mostlyLone(walls []wall) bool {
	lone, all := 0, 0
	for _, w := range walls {
		all += len(w)
		if len(w) == 1 {
			lone++
		}
	}
	return 2*lone > all
}

// sets is a union-find over channels, in which the lowest of a set stands for it.
type sets []channels.Channel

func newSets(size int) sets {
	s := make(sets, size)
	for c := range s {
		s[c] = channels.Channel(c)
	}
	return s
}

func (s sets) find(c channels.Channel) channels.Channel {
	for s[c] != c {
		s[c] = s[s[c]]
		c = s[c]
	}
	return c
}

func (s sets) join(a, b channels.Channel) {
	a, b = s.find(a), s.find(b)
	s[max(a, b)] = min(a, b)
}
