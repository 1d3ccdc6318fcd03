package roce

import (
	"slices"

	"github.com/fabricctl/fabricctl/router/roce/internal/balance"
	"github.com/fabricctl/fabricctl/router/roce/internal/paths"
)

// A move is a flow, and the uplink that it is to take.
type move struct {
	*registered
	span   *paths.Span
	uplink paths.Link
}

// planUplinks balances the links between leaves and spines, up and down at once, and returns the flows that must move.
func planUplinks(s *steering) (moves []move) {
	if len(s.flows) == 0 {
		return nil
	}
	var movable []crossing
	l := newLayout(s.network)
	for r := range s.free {
		if c := l.crossing(&r.Flow); c.fan != nil {
			c.registered = r
			movable = append(movable, c)
		}
	}
	var fixed []crossing
	for _, connection := range s.connections.all() {
		if c := l.crossing(&connection.Flow); c.fan != nil && c.flow.Uplink() != paths.NoLink && !c.flow.Busy() {
			fixed = append(fixed, c)
		}
	}
	l.number()
	graph := make([]balance.Flow, 0, len(movable)+len(fixed))
	movable = slices.DeleteFunc(movable, func(c crossing) bool {
		edge := l.movable(c, s)
		if !slices.Contains(edge.Allowed, true) {
			return true
		}
		graph = append(graph, edge)
		return false
	})
	for _, c := range fixed {
		if edge := l.fixed(c); edge.Home != balance.Nowhere {
			graph = append(graph, edge)
		}
	}
	planes := balance.Solve(graph, l.sides, balance.Plane(len(l.planes)))
	for i, c := range movable {
		if planes[i] != graph[i].Home {
			moves = append(moves, move{c.registered, c.span, c.from.links[planes[i]]})
		}
	}
	return moves
}

// A layout numbers the leaves that have flows, and the planes between them, as it meets them.
type layout struct {
	network *paths.Network
	leaves  map[paths.Switch]*leaf
	met     []*leaf
	fans    map[*paths.Span]*fan
	joined  map[paths.Switch]paths.Switch // spines of one plane lead to one of them
	planes  map[plane]balance.Plane
	sides   balance.Side

	only   [][]bool // by plane: a set of it alone
	offers []paths.Link
}

// A plane is a spine, with those in other pods that its flows must come down by. Where a leaf has several cables to
// these, it is each leaf's n-th.
type plane struct {
	spine paths.Switch
	n     int
}

type leaf struct {
	sw       paths.Switch
	up, down balance.Side
	free     balance.Side // stands for the far end of its flows whose uplink does not decide their downlink
	planes   map[paths.Link]balance.Plane
	links    []paths.Link // by plane
}

// A fan is the uplinks of a span.
type fan struct {
	span     *paths.Span
	from, to *leaf
	uplinks  []paths.Uplink
	coupled  bool   // each decides the spine by which the flow comes down
	usable   []bool // by plane
}

type crossing struct {
	*fan
	flow       *paths.Flow
	registered *registered
}

func newLayout(network *paths.Network) *layout {
	return &layout{
		network: network, leaves: map[paths.Switch]*leaf{}, fans: map[*paths.Span]*fan{},
		joined: map[paths.Switch]paths.Switch{}, planes: map[plane]balance.Plane{},
	}
}

func (l *layout) crossing(flow *paths.Flow) crossing {
	span, leaves := l.network.Span(flow)
	if span == nil {
		return crossing{}
	}
	f := l.fans[span]
	if f == nil {
		f = &fan{span: span, from: l.leaf(leaves[0]), to: l.leaf(leaves[1]), uplinks: span.Uplinks()}
		f.coupled = !slices.ContainsFunc(f.uplinks, func(up paths.Uplink) bool { return up.Down < 0 })
		for _, up := range f.uplinks {
			if f.coupled && l.root(up.Spine) != l.root(up.Down) {
				l.joined[l.root(up.Down)] = l.root(up.Spine)
			}
		}
		l.fans[span] = f
	}
	return crossing{fan: f, flow: flow}
}

func (l *layout) root(spine paths.Switch) paths.Switch {
	for next, joined := l.joined[spine]; joined; next, joined = l.joined[spine] {
		spine = next
	}
	return spine
}

func (l *layout) leaf(sw paths.Switch) *leaf {
	if l.leaves[sw] == nil {
		l.leaves[sw] = &leaf{sw: sw, up: l.sides, down: l.sides + 1, free: l.sides + 2}
		l.met, l.sides = append(l.met, l.leaves[sw]), l.sides+3
	}
	return l.leaves[sw]
}

// number finds the planes, once all flows are known.
func (l *layout) number() {
	for _, leaf := range l.met {
		leaf.planes = map[paths.Link]balance.Plane{}
		cables := map[paths.Switch]int{}
		for link, far := range l.network.Live(leaf.sw) {
			p := plane{l.root(far), cables[l.root(far)]}
			cables[p.spine]++
			if _, known := l.planes[p]; !known {
				l.planes[p] = balance.Plane(len(l.planes))
			}
			leaf.planes[link] = l.planes[p]
		}
	}
	for _, leaf := range l.met {
		leaf.links = slices.Repeat([]paths.Link{paths.NoLink}, len(l.planes))
		for link, plane := range leaf.planes {
			leaf.links[plane] = link
		}
	}
	for _, f := range l.fans {
		f.usable = make([]bool, len(l.planes))
		for _, up := range f.uplinks {
			plane := f.from.planes[up.Link]
			f.usable[plane] = !f.coupled || f.to.links[plane] != paths.NoLink
		}
	}
	for plane := range len(l.planes) {
		l.only = append(l.only, make([]bool, len(l.planes)))
		l.only[plane][plane] = true
	}
}

// edge puts a flow's home where its port leads now, which after a failure need not be where it led before.
func (c crossing) edge() balance.Flow {
	edge := balance.Flow{Sides: [2]balance.Side{c.from.up, c.to.down}, Home: balance.Nowhere}
	if !c.coupled {
		edge.Sides[1] = c.from.free
	}
	if plane, live := c.from.planes[c.flow.Uplink()]; live {
		edge.Home = plane
	}
	return edge
}

func (l *layout) fixed(c crossing) balance.Flow {
	edge := c.edge()
	if edge.Home != balance.Nowhere {
		edge.Allowed = l.only[edge.Home]
		if !c.usable[edge.Home] {
			edge.Sides[1] = c.from.free
		}
	}
	return edge
}

func (l *layout) movable(c crossing, s *steering) balance.Flow {
	edge := c.edge()
	if edge.Home != balance.Nowhere && c.flow.ViaCore() {
		return l.fixed(c) // the balance of uplinks knows nothing of cores, and could make its path worse
	}
	edge.Allowed = make([]bool, len(l.planes))
	l.offers = l.network.Offers(l.offers[:0], c.flow, c.span)
	for _, link := range l.offers {
		plane, live := c.from.planes[link]
		if live && c.usable[plane] {
			edge.Allowed[plane] = len(s.barred) == 0 || !s.barred[s.barring(c.registered, c.span, link)]
		}
	}
	if edge.Home != balance.Nowhere && c.usable[edge.Home] {
		edge.Allowed[edge.Home] = true
	} else {
		edge.Home = balance.Nowhere
	}
	return edge
}
