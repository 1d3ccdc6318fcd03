package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// probe asks who is behind a port. If nobody answers, the port stays up with no peer, which is to say silent.
func (s *survey) probe(p *port, once bool) {
	if !p.canLead() {
		return
	}
	s.exchange.ask(&request{path: p.onward(), method: mad.Get, attribute: mad.AttrNodeInfo, once: once, reply: func(data *mad.Data, err error) {
		if err == nil && mad.DecodeNodeInfo(data).Valid() {
			s.meet(p, mad.DecodeNodeInfo(data))
			return
		}
		if !once {
			s.stall(p)
		}
	}})
}

// A stall is a port behind which nobody answered, and the path by which we came to it.
type stall struct {
	port *port
	path mad.DRPath
}

// stall puts off the verdict on a port until the way to it has been checked.
func (s *survey) stall(p *port) {
	s.met[p] = true
	s.stalls = append(s.stalls, stall{p, p.owner.path})
	s.suspectWayTo(p.owner)
	s.recheck(p)
}

func (s *survey) judgeStalls() {
	for _, stalled := range s.stalls {
		if p := stalled.port; p.isUp() && p.owner.reached && !slices.Equal(stalled.path, p.owner.path) {
			s.probe(p, false)
		} else {
			s.unlink(p)
		}
	}
	s.stalls = nil
}

// recheck reads a port again, since its link may have gone down after we saw it up.
func (s *survey) recheck(p *port) {
	if p.owner.isSwitch() {
		s.readSwitchPort(p, glance)
	}
}

// meet takes in the node that answered behind a port.
func (s *survey) meet(p *port, info mad.NodeInfo) {
	s.met[p] = true
	if far := p.peer; far != nil && far.answersAs(info) {
		s.accept(p, info)
		return
	}
	s.unlink(p)
	switch a := (arrival{s, p, p.onward(), info}); {
	case info.LocalPort == 0: // no cable ends there
	case s.view.devices[info.GUID] == nil && !a.asLogged():
		s.arrivals = append(s.arrivals, a)
	default:
		a.checkNodeGUID()
	}
}

func (p *port) answersAs(info mad.NodeInfo) bool {
	d := p.owner
	return d.GUID == info.GUID && d.fits(info) && p.number == info.LocalPort && p.addressed().guid == info.PortGUID
}

// accept takes a node to be what it says.
func (s *survey) accept(p *port, info mad.NodeInfo) {
	d := s.view.devices[info.GUID]
	if d == nil {
		d = s.view.add(info)
	}
	s.touch(d)
	if !d.fits(info) { // the next sweep finds it replaced, or a duplicate
		s.sweepSoon()
		return
	}
	far := s.view.identify(d, info)
	if s.gaveUpOn(d) || s.strikes.bars(p, far, s.Now()) || !p.isUp() {
		s.unlink(p)
		return
	}
	s.link(p, far)
}

func (s *survey) link(p, far *port) {
	d := far.owner
	if p.peer != far {
		s.unlink(p)
		s.unlink(far)
		p.peer, far.peer = far, p
		p.duplicate, far.duplicate = 0, 0
		s.touch(p.owner)
	}
	s.met[far] = true
	switch {
	case !d.isSwitch():
		s.readHost(far)
	case !d.reached:
		// Switches behind it may have come back with it.
		s.view.tangled = s.view.tangled || d.info != mad.SwitchInfo{}
		d.reachBy(far)
		s.suspect(d, audit)
	case s.mark(d).wanted < inspect:
		s.suspect(d, glance)
		s.recheck(far)
	}
}

// unlink forgets the cable in a port, and puts in doubt whatever may have failed with it.
func (s *survey) unlink(p *port) {
	far := p.peer
	if far == nil {
		return
	}
	p.peer, far.peer = nil, nil
	p.lostHost, far.lostHost = !far.owner.isSwitch(), !p.owner.isSwitch()
	for _, end := range []*port{p, far} {
		d := end.owner
		s.touch(d)
		s.suspect(d, glance)
		if d.entry == end {
			s.view.tangled = true
		}
		if !d.isSwitch() && end != s.view.origin {
			s.view.record(end, mad.PortInfo{})
		}
	}
	if far.owner.isSwitch() {
		s.suspectAgain(far.owner, inspect) // only it can say whether its end is down, or up and still in use
		s.suspectNeighbours(far.owner)     // and it may have died
	}
}
