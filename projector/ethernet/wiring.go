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
	all      []jack                 // in order
	jacks    map[events.Name][]jack // the same, by switch
	attached map[netip.Prefix][]*jack
	lengths  []int                         // of those prefixes, falling
	lost     map[events.Name][]events.Name // by switch: links that have gone down since it reported
}

// A jack is a link, and what is plugged into it.
type jack struct {
	*events.Link
	of   *Switch
	peer *jack
}

func (j *jack) end() events.LinkEnd { return events.LinkEnd{Switch: j.of.Name, Link: j.Name} }
func (j *jack) live() bool          { return j.peer != nil && j.Up && j.peer.Up }

// Wiring matches the reports with each other.
func (s *State) Wiring() *Wiring {
	w := &Wiring{state: s, jacks: map[events.Name][]jack{}, attached: map[netip.Prefix][]*jack{}, lost: map[events.Name][]events.Name{}}
	w.list()
	owners := map[netip.Addr][]*jack{}
	for i, j := range w.all {
		for _, network := range j.Networks {
			owners[network.Addr()] = append(owners[network.Addr()], &w.all[i])
			w.attach(network.Masked(), &w.all[i])
		}
	}
	for i := range w.all {
		if near := &w.all[i]; near.peer == nil {
			near.plug(cmp.Or(near.among(owners[near.Gateway]), w.jack(near.Peer)))
		}
	}
	for _, j := range w.all {
		if j.peer != nil && j.Up && !j.peer.Up && j.peer.of.Reported > j.of.Reported {
			w.lost[j.of.Name] = append(w.lost[j.of.Name], j.Name)
		}
	}
	return w
}

func (w *Wiring) list() {
	links := 0
	for _, sw := range w.state.Switches {
		links += len(sw.Links)
	}
	w.all = make([]jack, 0, links)
	for _, name := range slices.Sorted(maps.Keys(w.state.Switches)) {
		sw, first := w.state.Switches[name], len(w.all)
		for i := range sw.Links {
			w.all = append(w.all, jack{Link: &sw.Links[i], of: sw})
		}
		w.jacks[name] = w.all[first:]
		slices.SortFunc(w.jacks[name], func(a, b jack) int { return cmp.Compare(a.Name, b.Name) })
	}
}

func (w *Wiring) jack(end events.LinkEnd) *jack {
	jacks := w.jacks[end.Switch]
	if i, found := slices.BinarySearchFunc(jacks, end.Link, func(j jack, name events.Name) int { return cmp.Compare(j.Name, name) }); found {
		return &jacks[i]
	}
	return nil
}

func (w *Wiring) attach(network netip.Prefix, j *jack) {
	if there := w.attached[network]; len(there) == 0 || there[len(there)-1] != j {
		w.attached[network] = append(there, j)
	}
	if at, known := slices.BinarySearchFunc(w.lengths, network.Bits(), func(a, b int) int { return b - a }); !known {
		w.lengths = slices.Insert(w.lengths, at, network.Bits())
	}
}

// among picks from the links that own a gateway's address. A switch may give all its links the same one.
func (j *jack) among(owners []*jack) *jack {
	for _, owner := range owners {
		pointsBack := slices.ContainsFunc(j.Networks, func(own netip.Prefix) bool { return own.Addr() == owner.Gateway })
		if owner.peer == nil && (pointsBack || len(owners) == 1) {
			return owner
		}
	}
	return nil
}

func (j *jack) plug(far *jack) {
	if far != nil && far.peer == nil && far.of != j.of {
		j.peer, far.peer = far, j
	}
}

// Live yields the two ends of each of a switch's cables that carries traffic, its own first.
func (w *Wiring) Live(name events.Name) iter.Seq2[events.LinkEnd, events.LinkEnd] {
	return func(yield func(near, far events.LinkEnd) bool) {
		for _, j := range w.jacks[name] {
			if j.live() && !yield(j.end(), j.peer.end()) {
				return
			}
		}
	}
}

// Cables returns every cable, in order, and those among them that are down.
func (w *Wiring) Cables() (all, down []Cable) {
	for _, j := range w.all {
		if j.peer != nil && j.of.Name < j.peer.of.Name {
			all = append(all, Cable{j.end(), j.peer.end()})
			if !j.live() {
				down = append(down, Cable{j.end(), j.peer.end()})
			}
		}
	}
	return all, down
}

// between returns the links of one switch that carry traffic to another.
func (w *Wiring) between(near, far events.Name) (jacks []jack) {
	for _, j := range w.jacks[near] {
		if j.live() && j.peer.of.Name == far {
			jacks = append(jacks, j)
		}
	}
	return jacks
}

// Leaf returns the one switch to which an address is attached, or nil.
func (w *Wiring) Leaf(address netip.Addr) *Switch {
	if j := w.attachment(address); j != nil {
		return j.of
	}
	return nil
}

func (w *Wiring) attachment(address netip.Addr) *jack {
	for _, length := range w.lengths {
		network, _ := address.Prefix(length)
		if jacks := w.attached[network]; len(jacks) == 1 {
			return jacks[0]
		} else if len(jacks) > 1 {
			break
		}
	}
	return nil
}

// Exits returns what is known of a leaf's hash for a pair, or why nothing is.
func (w *Wiring) Exits(leaf *Switch, pair events.Pair) ([]events.Exit, events.Unplanned) {
	exits, measured := leaf.sample(pair)
	if !measured {
		return nil, events.NoSample
	}
	// With one uplink fewer, a switch may send any port another way.
	for _, link := range w.lost[leaf.Name] {
		if slices.ContainsFunc(exits, func(exit events.Exit) bool { return exit.Link == link }) {
			return nil, events.StaleSample
		}
	}
	return exits, ""
}
