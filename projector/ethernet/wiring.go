package ethernet

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Cable joins two switches. Its lesser end comes first.
type Cable [2]events.LinkEnd

func (c Cable) String() string { return c[0].String() + " - " + c[1].String() }

// Wiring is what follows from the switches' separate reports: the cables between them, and where hosts are.
// It holds until the State takes another event.
type Wiring struct {
	state    *State
	links    map[events.LinkEnd]*events.Link
	peers    map[events.LinkEnd]events.LinkEnd
	attached map[netip.Prefix][]events.LinkEnd
	lengths  []int // of those prefixes, falling
	lost     map[events.Name][]events.Name
}

// Wiring matches the reports with each other.
func (s *State) Wiring() *Wiring {
	w := &Wiring{
		state: s, links: map[events.LinkEnd]*events.Link{}, peers: map[events.LinkEnd]events.LinkEnd{},
		attached: map[netip.Prefix][]events.LinkEnd{}, lost: map[events.Name][]events.Name{},
	}
	var ends []events.LinkEnd
	owners := map[netip.Addr][]events.LinkEnd{}
	for _, name := range slices.Sorted(maps.Keys(s.Switches)) {
		for i, link := range s.Switches[name].Links {
			end := events.LinkEnd{Switch: name, Link: link.Name}
			ends, w.links[end] = append(ends, end), &s.Switches[name].Links[i]
			for _, network := range link.Networks {
				owners[network.Addr()] = append(owners[network.Addr()], end)
				w.attach(network.Masked(), end)
			}
		}
	}
	for _, end := range ends {
		w.join(end, w.farEnd(end, owners[w.links[end].Gateway]))
	}
	for _, end := range ends {
		w.noteLoss(end)
	}
	return w
}

func (w *Wiring) attach(network netip.Prefix, end events.LinkEnd) {
	if !slices.Contains(w.attached[network], end) {
		w.attached[network] = append(w.attached[network], end)
	}
	if at, known := slices.BinarySearchFunc(w.lengths, network.Bits(), func(a, b int) int { return b - a }); !known {
		w.lengths = slices.Insert(w.lengths, at, network.Bits())
	}
}

// farEnd picks among the links that own a gateway's address. A switch may give all its links the same one.
func (w *Wiring) farEnd(end events.LinkEnd, owners []events.LinkEnd) events.LinkEnd {
	link := w.links[end]
	for _, owner := range owners {
		_, taken := w.peers[owner]
		pointsBack := slices.ContainsFunc(link.Networks, func(own netip.Prefix) bool { return own.Addr() == w.links[owner].Gateway })
		if !taken && (pointsBack || len(owners) == 1) {
			return owner
		}
	}
	return link.Peer
}

func (w *Wiring) join(near, far events.LinkEnd) {
	_, nearTaken := w.peers[near]
	_, farTaken := w.peers[far]
	if w.links[far] != nil && near.Switch != far.Switch && !nearTaken && !farTaken {
		w.peers[near], w.peers[far] = far, near
	}
}

// noteLoss finds a link that has gone down since its own switch last reported.
func (w *Wiring) noteLoss(end events.LinkEnd) {
	far, cabled := w.peers[end]
	if cabled && w.links[end].Up && !w.links[far].Up && w.state.Switches[far.Switch].Reported > w.state.Switches[end.Switch].Reported {
		w.lost[end.Switch] = append(w.lost[end.Switch], end.Link)
	}
}

// Peer returns the far end of a link, and whether the cable carries traffic.
func (w *Wiring) Peer(end events.LinkEnd) (far events.LinkEnd, up bool) {
	far, cabled := w.peers[end]
	return far, cabled && w.links[end].Up && w.links[far].Up
}

// Cables returns every cable, in order, and those among them that are down.
func (w *Wiring) Cables() (all, down []Cable) {
	for _, end := range slices.SortedFunc(maps.Keys(w.peers), events.LinkEnd.Compare) {
		if far, up := w.Peer(end); end.Compare(far) < 0 {
			if all = append(all, Cable{end, far}); !up {
				down = append(down, Cable{end, far})
			}
		}
	}
	return all, down
}

// Attachment returns the one link behind which an address lies.
func (w *Wiring) Attachment(address netip.Addr) (end events.LinkEnd, known bool) {
	for _, length := range w.lengths {
		network, _ := address.Prefix(length)
		if ends := w.attached[network]; len(ends) > 0 {
			return ends[0], len(ends) == 1
		}
	}
	return end, false
}

// Exits returns what is known of a leaf's hash for a pair, or why nothing is.
func (w *Wiring) Exits(leaf events.Name, pair events.Pair) ([]events.Exit, events.Unplanned) {
	samples := w.state.Switches[leaf].Samples
	exits, measured := samples[pair]
	if !measured {
		exits, measured = samples[events.Pair{}]
	}
	if !measured {
		return nil, events.NoSample
	}
	// With one uplink fewer, a switch may send any port another way.
	if lost := w.lost[leaf]; slices.ContainsFunc(exits, func(exit events.Exit) bool { return slices.Contains(lost, exit.Link) }) {
		return nil, events.StaleSample
	}
	return exits, ""
}
