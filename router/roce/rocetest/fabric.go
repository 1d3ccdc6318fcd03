// Package rocetest has Ethernet fabrics in memory, for tests and benchmarks. Their switches route by the shortest
// paths, hash addresses and ports, and answer the router's questions as a bridge does.
package rocetest

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

// Shape is a Clos fabric. With one pod and no cores it has two tiers.
type Shape struct {
	Pods, Leaves, Spines int  // leaves and spines in each pod
	Hosts                int  // on each leaf, up to 255
	Cores                int  // above the n-th spines of all pods
	Mesh                 bool // instead, so many cores are above all spines
	Parallel             int  // further cables beside each one between a leaf and a spine
	Polarised            bool // all switches have one seed
}

// Fabric is safe for concurrent use, but for Cut.
type Fabric struct {
	Shape
	Switches  []*Switch // the leaves first
	Resilient bool      // a port keeps its next hop for as long as that works
	byName    map[events.Name]*Switch
}

// Switch is a probe.Forwarding.
type Switch struct {
	Name  events.Name
	Seed  uint64
	Ports []*Port

	fabric *Fabric
	names  []events.Name
	routes [][]probe.Exit // by leaf
}

// Port is one end of a cable.
type Port struct {
	events.LinkEnd
	Of   *Switch
	Peer *Port
	Down bool
}

// New builds a fabric.
func New(shape Shape) *Fabric {
	f := &Fabric{Shape: shape, byName: map[events.Name]*Switch{}}
	leaves, spines := f.add("leaf", shape.Pods*shape.Leaves), f.add("spine", shape.Pods*shape.Spines)
	for l, leaf := range leaves {
		for range 1 + shape.Parallel {
			for _, spine := range spines[l/shape.Leaves*shape.Spines:][:shape.Spines] {
				cable(leaf, spine)
			}
		}
	}
	planes := shape.Spines
	if shape.Mesh {
		planes = 1
	}
	cores := f.add("core", planes*shape.Cores)
	for s, spine := range spines {
		for _, core := range cores[s%planes*shape.Cores:][:shape.Cores] {
			cable(spine, core)
		}
	}
	f.route()
	return f
}

func (f *Fabric) add(tier string, count int) (added []*Switch) {
	for n := range count {
		sw := &Switch{Name: events.Name(fmt.Sprint(tier, n)), fabric: f}
		if !f.Polarised {
			sw.Seed = uint64(len(f.Switches)) << 20
		}
		f.Switches, f.byName[sw.Name], added = append(f.Switches, sw), sw, append(added, sw)
	}
	return added
}

func cable(a, b *Switch) {
	plug := func(sw *Switch) *Port {
		name := events.Name(fmt.Sprintf("swp%03d", len(sw.Ports)))
		port := &Port{LinkEnd: events.LinkEnd{Switch: sw.Name, Link: name}, Of: sw}
		sw.Ports, sw.names = append(sw.Ports, port), append(sw.names, name)
		return port
	}
	near, far := plug(a), plug(b)
	near.Peer, far.Peer = far, near
}

func (f *Fabric) route() {
	leaves := f.Switches[:f.Pods*f.Leaves]
	for _, sw := range f.Switches {
		sw.routes = make([][]probe.Exit, len(leaves))
	}
	for l, leaf := range leaves {
		hops := map[*Switch]int{leaf: 1}
		for queue := []*Switch{leaf}; len(queue) > 0; queue = queue[1:] {
			near := queue[0]
			for i, port := range near.Ports {
				switch far := port.Peer.Of; {
				case port.Down:
				case hops[far] == 0:
					hops[far], queue = hops[near]+1, append(queue, far)
				case hops[far] < hops[near]:
					near.routes[l] = append(near.routes[l], probe.Exit(i+1))
				}
			}
		}
	}
}

// Cut takes a cable down or brings it back, and returns what the bridges at its ends report.
func (f *Fabric) Cut(port *Port, down bool) *events.Ethernet {
	port.Down, port.Peer.Down = down, down
	before := map[*Switch][][]probe.Exit{}
	for _, sw := range f.Switches {
		before[sw] = sw.routes
	}
	f.route()
	seen := f.Report()
	seen.Switches = slices.DeleteFunc(seen.Switches, func(facts events.EthernetSwitch) bool {
		sw := f.byName[facts.Name]
		return sw != port.Of && sw != port.Peer.Of && slices.EqualFunc(before[sw], sw.routes, slices.Equal)
	})
	return seen
}

// Size returns the number of hosts.
func (f *Fabric) Size() int { return f.Pods * f.Leaves * f.Hosts }

// Address returns that of a host. They are numbered from 0, leaf by leaf.
func (f *Fabric) Address(host int) netip.Addr {
	leaf := host / f.Hosts
	return netip.AddrFrom4([4]byte{10, byte(leaf >> 8), byte(leaf), byte(1 + host%f.Hosts)})
}

// Report returns what all the bridges report.
func (f *Fabric) Report() *events.Ethernet {
	seen := &events.Ethernet{}
	for n, sw := range f.Switches {
		facts := events.EthernetSwitch{Name: sw.Name, Revision: 1}
		if n < f.Pods*f.Leaves {
			network := netip.PrefixFrom(f.Address(n*f.Hosts).Prev(), 24)
			facts.Links = []events.Link{{Name: "hosts", Up: true, Networks: []netip.Prefix{network}}}
		}
		for _, port := range sw.Ports {
			facts.Links = append(facts.Links, events.Link{Name: port.Link, Up: !port.Down, Peer: port.Peer.LinkEnd})
		}
		seen.Switches = append(seen.Switches, facts)
	}
	return seen
}

// Ask is a roce.Ask.
func (f *Fabric) Ask(_ context.Context, sw events.Name, question []byte) ([]byte, error) {
	return probe.Answer(f.byName[sw], question)
}

// Path returns the ports by which a packet leaves the switches before its last.
func (f *Fabric) Path(pair events.Pair, port events.UDPPort) (path []*Port) {
	q, exit := probe.Question{Pair: pair, Ports: []events.UDPPort{port}}, []probe.Exit{0}
	for at := f.Switches[leafOf(pair.From)]; at.Exits(q, exit) == nil && exit[0] != probe.NoRoute; {
		path = append(path, at.Ports[exit[0]-1])
		at = path[len(path)-1].Peer.Of
	}
	return path
}

func leafOf(address netip.Addr) int { return int(number(address) >> 8 & 0xFFFF) }

func number(address netip.Addr) uint64 {
	bytes := address.As4()
	return uint64(binary.BigEndian.Uint32(bytes[:]))
}

// NextHops returns the ports by which the switch routes to a leaf.
func (s *Switch) NextHops(leaf int) (hops []*Port) {
	for _, exit := range s.routes[leaf] {
		hops = append(hops, s.Ports[exit-1])
	}
	return hops
}

// Links returns the names of the cables' ends.
func (s *Switch) Links() []events.Name { return s.names }

// Exits divides the hash's range evenly among the next hops, as Linux does, unless the fabric is resilient.
func (s *Switch) Exits(q probe.Question, exits []probe.Exit) error {
	hops := s.routes[leafOf(q.To)]
	if len(hops) == 0 {
		clear(exits)
		return nil
	}
	key := scramble(number(q.From)<<32|number(q.To)) + s.Seed
	for i, port := range q.Ports {
		exits[i] = hops[scramble(key+uint64(port))>>32*uint64(len(hops))>>32]
		if s.fabric.Resilient {
			rank := func(hop probe.Exit) uint64 { return scramble(key + uint64(port) + uint64(hop)<<48) }
			exits[i] = slices.MaxFunc(hops, func(a, b probe.Exit) int { return cmp.Compare(rank(a), rank(b)) })
		}
	}
	return nil
}

// scramble is the last step of SplitMix64.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}
