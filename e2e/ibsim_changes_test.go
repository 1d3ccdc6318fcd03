package e2e

import (
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var hostCount = flag.Int("hosts", 36, "at least so many hosts for the kills and the churn")

// enduranceTree has three levels. For 3,888 hosts its switches have 36 ports.
func enduranceTree() *fabric.Topology {
	half := max(3, int(math.Cbrt(1.5*float64(*hostCount))))
	return shapes.Tree3(max(4, (*hostCount+half*half-1)/(half*half)), half)
}

// A piece is a cable, or a node with all its cables.
type piece struct {
	place  string
	cables []fabric.Cable
}

// changeCable cuts a cable between switches, or restores one.
func (s *ibsimSite) changeCable() { toggle(s, someTrunk(s)) }

// changeAnything mostly changes a cable or a host, and now and then a leaf or a top switch. It spares the hosts that
// tests name, and their leaves.
func (s *ibsimSite) changeAnything() {
	cabling := s.ibsim.Topology
	host := must(cabling.Find(fmt.Sprintf("host%05d", s.random.IntN(*hostCount))))
	leaf := cabling.Nodes[host.Ports[1].Peer.Node]
	spared := slices.ContainsFunc([]string{"host00000", "host00001", "host00030"}, func(name string) bool {
		return must(cabling.Find(name)).Ports[1].Peer.Node == leaf.GUID
	})
	switch n := s.random.IntN(20); {
	case n == 0:
		toggle(s, pieceAt(s, fmt.Sprintf("core%d-%d", s.random.IntN(3), s.random.IntN(3))))
	case n == 1 && !spared:
		toggle(s, pieceAt(s, leaf.Name()))
	case n < 10 && !spared:
		toggle(s, pieceAt(s, host.Name()))
	default:
		s.changeCable()
	}
}

func someTrunk(s *ibsimSite) piece {
	s.mu.Lock() // keepChangingCables draws too
	defer s.mu.Unlock()
	cable := s.trunks[s.random.IntN(len(s.trunks))]
	return piece{cable[0].String(), []fabric.Cable{cable}}
}

func pieceAt(s *ibsimSite, place string) piece {
	return piece{place, must(s.ibsim.Topology.Cables(place))}
}

// toggle takes a piece out, or else puts the oldest back. At most two are out, so that a tree of three uplinks stays
// whole.
func toggle(s *ibsimSite, p piece) {
	s.mu.Lock()
	defer s.mu.Unlock()
	verb := "Unlink"
	if len(s.out) == 2 || slices.ContainsFunc(p.cables, s.isOut) {
		verb, p, s.out = "ReLink", s.out[0], s.out[1:]
	} else {
		s.out = append(s.out, p)
	}
	s.changed = p.cables
	if err := s.ibsim.Type(must(s.ibsim.Line(verb, p.place))); err != nil {
		s.Error(err)
	}
}

func (s *ibsimSite) isOut(cable fabric.Cable) bool {
	return slices.ContainsFunc(s.out, func(p piece) bool { return slices.Contains(p.cables, cable) })
}
