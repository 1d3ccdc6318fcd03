package discovery

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// probe asks who is behind a port. If nobody responds, the port stays up with no peer: it is unresponsive.
func (s *Sweep) probe(p *subnet.Port) {
	if !p.WithinHopLimit() {
		return
	}
	s.getNodeInfo(p.PathOut(), func(info mad.NodeInfo) {
		if info.Valid() {
			s.found(p, info)
		} else {
			s.noAnswerBehind(p)
		}
	})
}

// probeAnswering takes in the nodes that have responded to a reprobe.
func (s *Sweep) probeAnswering() {
	for _, p := range s.d.reprobes.answering {
		reached := s.subnet.Nodes[p.Node.GUID] == p.Node && (p.Node.Reached || p == s.subnet.Origin)
		if reached && p.State() == events.Unresponsive && !s.probed[p] {
			s.probe(p)
		}
	}
	s.d.reprobes.answering = nil
}

// unanswered is a port behind which nobody responded, and the path by which we came to it.
type unanswered struct {
	port *subnet.Port
	path mad.DRPath
}

// noAnswerBehind puts off calling a port unresponsive until the path to it has been checked.
func (s *Sweep) noAnswerBehind(p *subnet.Port) {
	s.probed[p] = true
	s.unanswered = append(s.unanswered, unanswered{p, p.Node.Path})
	s.recheckPathTo(p.Node)
	s.recheck(p)
}

func (s *Sweep) resolveUnanswered() {
	for _, u := range s.unanswered {
		p := u.port
		if p.IsUp() && p.Node.Reached && !slices.Equal(u.path, p.Node.Path) {
			s.probe(p)
		} else {
			s.unlink(p)
		}
	}
	s.unanswered = nil
}

// found takes in the node that responded behind a port.
func (s *Sweep) found(p *subnet.Port, info mad.NodeInfo) {
	s.probed[p] = true
	if p.Peer != nil && samePort(p.Peer, info) {
		s.accept(p, info)
		return
	}
	s.unlink(p)
	c := candidate{s, p, p.PathOut(), info}
	switch {
	case info.LocalPort == 0: // no cable ends there
	case s.subnet.Nodes[info.GUID] == nil && !c.logged():
		s.candidates = append(s.candidates, c)
	default:
		c.checkNodeGUID()
	}
}

func sameShape(n *subnet.Node, info mad.NodeInfo) bool {
	return n.Kind == info.Type.Kind() && n.PortCount == info.PortCount
}

func samePort(p *subnet.Port, info mad.NodeInfo) bool {
	sameNode := p.Node.GUID == info.GUID && sameShape(p.Node, info)
	return sameNode && p.Number == info.LocalPort && p.EndPort().GUID == info.PortGUID
}

// admitCandidates checks the nodes that had to wait for those that the log has. Those on active links go first and
// the rest wait again, so that of two with one GUID the one in use stays, in whichever order they were found.
func (s *Sweep) admitCandidates() {
	waiting := s.candidates
	active := func(c candidate) bool { return c.port.Info.State == mad.Active }
	someActive := slices.ContainsFunc(waiting, active)
	s.candidates = nil
	for _, c := range waiting {
		p := c.port
		switch {
		case someActive && !active(c):
			s.candidates = append(s.candidates, c)
		case !p.IsUp() || p.Peer != nil || !p.Node.Reached && p != s.subnet.Origin:
		case !slices.Equal(c.path, p.PathOut()):
			s.probe(p)
		default:
			c.checkNodeGUID()
		}
	}
}

// accept takes the node behind a port to be what it says.
func (s *Sweep) accept(p *subnet.Port, info mad.NodeInfo) {
	n := s.subnet.Nodes[info.GUID]
	if n == nil {
		n = s.subnet.Add(info)
	}
	s.touch(n)
	if !sameShape(n, info) { // the next sweep finds it replaced, or a duplicate
		s.d.SweepSoon()
		return
	}
	far := s.subnet.SetNodeInfo(n, info)
	givenUp := s.queue.gaveUpOn(n) || s.queue.gaveUpOn(p.Node) // whose other ports may not have been read
	if givenUp || s.d.failures.exclude(p, far, s.d.Now()) || !p.IsUp() {
		s.unlink(p)
		return
	}
	s.link(p, far)
}

func (s *Sweep) link(p, far *subnet.Port) {
	n := far.Node
	if p.Peer != far {
		s.unlink(p)
		s.unlink(far)
		p.Peer, far.Peer = far, p
		p.Duplicate, far.Duplicate, p.Loopback, far.Loopback = 0, 0, false, false
		s.touch(p.Node)
	}
	s.probed[far] = true
	switch {
	case !n.IsSwitch():
		s.readHost(far)
	case !n.Reached:
		if n.Info != (mad.SwitchInfo{}) { // switches behind it may have come back with it
			s.subnet.PathsStale = true
		}
		far.EnterSwitch()
		s.queue.add(n, Heavy)
	case s.queue.of(n).wanted < Ports:
		s.queue.add(n, Light)
		s.recheck(far)
	}
}

// unlink forgets the cable in a port, and queues whatever may have failed with it.
func (s *Sweep) unlink(p *subnet.Port) {
	far := p.Peer
	s.forgetCable(p)
	if far == nil || !far.Node.IsSwitch() {
		return
	}
	s.queue.addAgain(far.Node, Ports)      // only it can say whether its port is down, or up and still in use
	for other := range far.Node.AllPorts { // and it may have died, which its neighbours would show
		if other.Peer != nil {
			s.queue.add(other.Peer.Node, Light)
		}
	}
}

func (s *Sweep) forgetCable(p *subnet.Port) {
	far := p.Peer
	if far == nil {
		return
	}
	p.Peer, far.Peer = nil, nil
	p.LedToHost, far.LedToHost = !far.Node.IsSwitch(), !p.Node.IsSwitch()
	for _, side := range []*subnet.Port{p, far} {
		n := side.Node
		s.touch(n)
		s.queue.add(n, Light)
		if n.Entry == side {
			s.subnet.PathsStale = true
		}
		if !n.IsSwitch() && side != s.subnet.Origin {
			s.subnet.SetPortInfo(side, mad.PortInfo{})
		}
	}
}

func (s *Sweep) unlinkAll(n *subnet.Node) {
	for p := range n.AllPorts {
		s.unlink(p)
	}
}

// prune forgets the nodes that can no longer be reached.
func (s *Sweep) prune() {
	var gone []*subnet.Node
	for _, n := range s.subnet.Switches {
		if !n.Reached {
			gone = append(gone, n)
			s.unlinkAll(n)
		}
	}
	for _, n := range s.touched {
		cabled := slices.ContainsFunc(n.Ports, func(p subnet.Port) bool { return p.Peer != nil })
		if !n.IsSwitch() && !cabled && n != s.subnet.Origin.Node {
			gone = append(gone, n)
		}
	}
	for _, n := range gone {
		s.touch(n)
	}
	s.subnet.Remove(gone)
}
