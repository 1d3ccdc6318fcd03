package roce

import (
	"net/netip"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/balance"
)

// A layout numbers the leaves that have flows, and the planes between them, as it meets them.
type layout struct {
	state  *ethernet.State
	wiring *ethernet.Wiring
	leaves map[*ethernet.Switch]*leaf
	planes map[plane]balance.Plane
}

// A plane is a spine, or where leaves have several cables to it, each leaf's n-th.
type plane struct {
	spine events.Name
	n     int
}

type leaf struct {
	*ethernet.Switch
	up, down balance.Side
	uplinks  []uplink // that carry traffic, by name
	onPlane  []bool   // as far as it is on any
}

type uplink struct {
	name  events.Name
	plane balance.Plane
}

func newLayout(state *ethernet.State) *layout {
	return &layout{state, state.Wiring(), map[*ethernet.Switch]*leaf{}, map[plane]balance.Plane{}}
}

func (s *layout) sideCount() balance.Side   { return balance.Side(2 * len(s.leaves)) }
func (s *layout) planeCount() balance.Plane { return balance.Plane(len(s.planes)) }

func (s *layout) candidates() []candidate {
	candidates := make([]candidate, 0, len(s.state.Wanted))
	for flow := range s.state.Registered() {
		c := candidate{Flow: flow, from: s.leafOf(flow.From), to: s.leafOf(flow.To)}
		if c.from == nil || c.to == nil {
			c.unplanned = events.NoLeaf
		} else if c.from != c.to {
			c.exits, c.unplanned = s.wiring.Exits(c.from.Switch, flow.Pair)
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func (s *layout) leafOf(address netip.Addr) *leaf {
	sw := s.wiring.Leaf(address)
	l := s.leaves[sw]
	if l == nil && sw != nil {
		l = s.newLeaf(sw)
		s.leaves[sw] = l
	}
	return l
}

func (s *layout) newLeaf(sw *ethernet.Switch) *leaf {
	l := &leaf{Switch: sw, up: s.sideCount(), down: s.sideCount() + 1}
	l.uplinks = make([]uplink, 0, len(sw.Links))
	cables := make(map[events.Name]int, len(sw.Links))
	for near, far := range s.wiring.Live(sw.Name) {
		number := s.number(plane{far.Switch, cables[far.Switch]})
		cables[far.Switch]++
		l.uplinks = append(l.uplinks, uplink{near.Link, number})
		l.onPlane = append(l.onPlane, make([]bool, len(s.planes)-len(l.onPlane))...)
		l.onPlane[number] = true
	}
	return l
}

func (s *layout) number(p plane) balance.Plane {
	if _, known := s.planes[p]; !known {
		s.planes[p] = s.planeCount()
	}
	return s.planes[p]
}

func (l *leaf) reaches(p balance.Plane) bool { return int(p) < len(l.onPlane) && l.onPlane[p] }
