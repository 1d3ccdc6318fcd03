package projector

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Former is the best link that a port has had to a peer.
type Former struct {
	Peer events.PortID
	Link events.LinkMode
}

func linkOf(port *events.PortStatus) events.LinkMode {
	return events.LinkMode{Width: port.Width, Speed: port.Speed}
}

// Shortfall returns the link that a cabled port should have, if the one that it has is slower: the best that it has
// had to that peer, or that both support. The port may be the state's own, or one of the next observation.
func (s *State) Shortfall(port *events.PortStatus) (better events.LinkMode, slow bool) {
	better = faster(s.bestSoFar(port.PortID, port.Peer), port.Able)
	rate := fabric.RateOf(port)
	return better, port.Cabled() && rate > 0 && rate < fabric.LinkRate(better)
}

func faster(a, b events.LinkMode) events.LinkMode {
	if fabric.LinkRate(b) > fabric.LinkRate(a) {
		return b
	}
	return a
}

func (s *State) bestSoFar(a, b events.PortID) (best events.LinkMode) {
	for _, ends := range [][2]events.PortID{{a, b}, {b, a}} {
		if former := s.Health.Former[ends[0]]; former.Peer == ends[1] {
			best = faster(best, former.Link)
		}
		if port := s.Topology.Port(ends[0]); port != nil && port.Peer == ends[1] {
			best = faster(best, linkOf(port))
		}
	}
	return best
}

// rememberLinks keeps what an observation is about to make the topology forget.
func (s *State) rememberLinks(seen *events.Observation) {
	t := s.Topology
	remember := func(port *events.PortStatus) {
		if port != nil && port.Cabled() && t.Nodes[port.Node].IsSwitch() {
			put(&s.Health.Former, port.PortID, Former{port.Peer, s.bestSoFar(port.PortID, port.Peer)})
		}
	}
	for _, guid := range seen.Gone {
		if node := t.Nodes[guid]; node != nil {
			for i := range node.Ports {
				remember(&node.Ports[i])
			}
		}
	}
	for i := range seen.Ports {
		now := &seen.Ports[i]
		remember(t.Port(now.PortID))
		if former := s.Health.Former[now.PortID]; now.Cabled() && (now.Peer != former.Peer || fabric.RateOf(now) >= fabric.LinkRate(former.Link)) {
			delete(s.Health.Former, now.PortID)
		}
	}
}
