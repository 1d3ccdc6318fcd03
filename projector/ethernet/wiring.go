package ethernet

import (
	"cmp"
	"iter"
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
	all      []iface                 // in order
	ifaces   map[events.Name][]iface // the same, by switch
	attached map[netip.Prefix][]*iface
	lengths  []int                         // of those prefixes, falling
	lost     map[events.Name][]events.Name // by switch: links that have gone down since it reported
}

// An iface is a switch's network interface, and the one at the other end of its cable.
type iface struct {
	*events.Link
	of   *Switch
	peer *iface
}

func (link *iface) end() events.LinkEnd { return events.LinkEnd{Switch: link.of.Name, Link: link.Name} }
func (link *iface) live() bool          { return link.peer != nil && link.Up && link.peer.Up }

func newWiring(s *State) *Wiring {
	w := &Wiring{
		state:    s,
		ifaces:   map[events.Name][]iface{},
		attached: map[netip.Prefix][]*iface{},
		lost:     map[events.Name][]events.Name{},
	}
	w.list()
	owners := map[netip.Addr][]*iface{}
	for i, link := range w.all {
		for _, network := range link.Networks {
			owners[network.Addr()] = append(owners[network.Addr()], &w.all[i])
			w.attach(network.Masked(), &w.all[i])
		}
	}
	for i := range w.all {
		if near := &w.all[i]; near.peer == nil {
			near.connect(cmp.Or(near.pickPeer(owners[near.Gateway]), w.iface(near.Peer)))
		}
	}
	for _, link := range w.all {
		if link.peer != nil && link.Up && !link.peer.Up && link.peer.of.Reported > link.of.Reported {
			w.lost[link.of.Name] = append(w.lost[link.of.Name], link.Name)
		}
	}
	return w
}

func (w *Wiring) list() {
	links := 0
	for _, sw := range w.state.Switches {
		links += len(sw.Links)
	}
	w.all = make([]iface, 0, links)
	for _, name := range slices.Sorted(maps.Keys(w.state.Switches)) {
		sw, first := w.state.Switches[name], len(w.all)
		for i := range sw.Links {
			w.all = append(w.all, iface{Link: &sw.Links[i], of: sw})
		}
		w.ifaces[name] = w.all[first:]
		slices.SortFunc(w.ifaces[name], func(a, b iface) int { return cmp.Compare(a.Name, b.Name) })
	}
}

func (w *Wiring) iface(end events.LinkEnd) *iface {
	ifaces := w.ifaces[end.Switch]
	byName := func(link iface, name events.Name) int { return cmp.Compare(link.Name, name) }
	if i, found := slices.BinarySearchFunc(ifaces, end.Link, byName); found {
		return &ifaces[i]
	}
	return nil
}

func (w *Wiring) attach(network netip.Prefix, link *iface) {
	if there := w.attached[network]; len(there) == 0 || there[len(there)-1] != link {
		w.attached[network] = append(there, link)
	}
	at, known := slices.BinarySearchFunc(w.lengths, network.Bits(), func(a, b int) int { return b - a })
	if !known {
		w.lengths = slices.Insert(w.lengths, at, network.Bits())
	}
}

// pickPeer picks from the links that own a gateway's address. A switch may give all its links the same one.
func (link *iface) pickPeer(owners []*iface) *iface {
	for _, owner := range owners {
		isGateway := func(own netip.Prefix) bool { return own.Addr() == owner.Gateway }
		pointsBack := slices.ContainsFunc(link.Networks, isGateway)
		if owner.peer == nil && (pointsBack || len(owners) == 1) {
			return owner
		}
	}
	return nil
}

func (link *iface) connect(far *iface) {
	if far != nil && far.peer == nil && far.of != link.of {
		link.peer, far.peer = far, link
	}
}

// Live yields the two ends of each of a switch's cables that carries traffic, its own first.
func (w *Wiring) Live(name events.Name) iter.Seq2[events.LinkEnd, events.LinkEnd] {
	return func(yield func(near, far events.LinkEnd) bool) {
		for _, link := range w.ifaces[name] {
			if link.live() && !yield(link.end(), link.peer.end()) {
				return
			}
		}
	}
}

// Cables returns every cable, in order, and those among them that are down.
func (w *Wiring) Cables() (all, down []Cable) {
	for _, link := range w.all {
		if link.peer != nil && link.of.Name < link.peer.of.Name {
			all = append(all, Cable{link.end(), link.peer.end()})
			if !link.live() {
				down = append(down, Cable{link.end(), link.peer.end()})
			}
		}
	}
	return all, down
}

// between returns the links of one switch that carry traffic to another.
func (w *Wiring) between(near, far events.Name) (ifaces []iface) {
	for _, link := range w.ifaces[near] {
		if link.live() && link.peer.of.Name == far {
			ifaces = append(ifaces, link)
		}
	}
	return ifaces
}

// cabled says whether a cable joins a switch to a leaf, working or not.
func (w *Wiring) cabled(sw, leaf *Switch) bool {
	reaches := func(link iface) bool { return link.peer != nil && link.peer.of == sw }
	return slices.ContainsFunc(w.ifaces[leaf.Name], reaches)
}

// Attachment returns the one link to which an address is attached, if there is one.
func (w *Wiring) Attachment(address netip.Addr) (events.LinkEnd, bool) {
	if link := w.attachment(address); link != nil {
		return link.end(), true
	}
	return events.LinkEnd{}, false
}

// Leaf returns the one switch to which an address is attached, or nil.
func (w *Wiring) Leaf(address netip.Addr) *Switch {
	if link := w.attachment(address); link != nil {
		return link.of
	}
	return nil
}

func (w *Wiring) attachment(address netip.Addr) *iface {
	for _, length := range w.lengths {
		network, _ := address.Prefix(length)
		if ifaces := w.attached[network]; len(ifaces) == 1 {
			return ifaces[0]
		} else if len(ifaces) > 1 {
			break
		}
	}
	return nil
}

// Exits returns what is known of a switch's hash for a pair, or why nothing is.
func (w *Wiring) Exits(sw *Switch, pair events.Pair) ([]events.Exit, events.Unplanned) {
	exits, measured := sw.sample(pair)
	if !measured {
		return nil, events.NoSample
	}
	// With one uplink fewer, a switch may send any port another way.
	for _, link := range w.lost[sw.Name] {
		if slices.ContainsFunc(exits, func(exit events.Exit) bool { return exit.Link == link }) {
			return nil, events.StaleSample
		}
	}
	return exits, ""
}

func (w *Wiring) states() map[Cable]bool {
	up := map[Cable]bool{}
	for _, link := range w.all {
		if link.peer == nil {
			up[Cable{link.end()}] = link.Up
		} else if link.of.Name < link.peer.of.Name {
			up[Cable{link.end(), link.peer.end()}] = link.live()
		}
	}
	return up
}
