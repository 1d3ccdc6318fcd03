package subnet

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// FindPaths gives each switch that can be reached a shortest directed route. Hosts do not forward.
func (s *Subnet) FindPaths() { s.FindPathsAround(func(*Port) bool { return false }) }

// FindPathsAround is FindPaths with no route that leaves by some ports.
func (s *Subnet) FindPathsAround(avoid func(*Port) bool) {
	s.PathsStale = false
	for _, n := range s.Switches {
		n.Reached = false
	}
	var queue []*Node
	cross := func(p *Port) {
		far := p.Peer
		if far != nil && far.Node.IsSwitch() && !far.Node.Reached && p.WithinHopLimit() && !avoid(p) {
			far.EnterSwitch()
			queue = append(queue, far.Node)
		}
	}
	if home := s.Origin.Node; home.IsSwitch() {
		home.Reached, queue = true, append(queue, home)
	} else {
		cross(s.Origin)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for p := range queue[0].AllPorts {
			cross(p)
		}
	}
}

// PathTo returns the directed route to a port's SMA, if there is one. A host responds for the port by which
// the SMP came in.
func (s *Subnet) PathTo(p *Port) (mad.DRPath, bool) {
	switch {
	case p == s.Origin:
		return nil, true
	case p.Node.IsSwitch():
		return p.Node.Path, p.Node.Reached
	case p.Peer != nil && (p.Peer == s.Origin || p.Peer.Node.Reached) && p.Peer.WithinHopLimit():
		return p.Peer.PathOut(), true
	}
	return nil, false
}

// EnterSwitch makes this port's cable the last hop of the directed route to its switch.
func (p *Port) EnterSwitch() { p.Node.Reached, p.Node.Entry, p.Node.Path = true, p, p.Peer.PathOut() }

// PathOut returns the directed route that ends by leaving through this port, which is a switch's or the SM's own.
func (p *Port) PathOut() mad.DRPath { return p.Node.Path.Then(p.Number) }

// WithinHopLimit says whether PathOut fits in an SMP.
func (p *Port) WithinHopLimit() bool { return len(p.Node.Path) < mad.MaxHops }
