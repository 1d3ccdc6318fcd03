package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

func (s *survey) readSwitch(d *device, wanted depth) {
	s.exchange.get(d.path, mad.AttrSwitchInfo, 0, s.answered(d, func(data *mad.Data) {
		info, known := mad.DecodeSwitchInfo(data), d.info != mad.SwitchInfo{}
		if info.LinearFDBTop != d.info.LinearFDBTop {
			wanted = audit // it restarted, or someone else wrote to it
			s.mark(d).reading = audit
		}
		d.info, d.Capacity, d.Groups, d.Enhanced = info, int(info.LinearFDBCap), int(info.MulticastFDBCap), info.EnhancedPort0
		switch {
		case !known:
			s.newcomers = append(s.newcomers, d)
			s.readPorts(d, audit)
		case info.PortStateChange && s.rules() && !slices.Contains(s.newcomers, d):
			// Cleared first, so that whatever changes while we read sets it again.
			s.clearChange(d, func() { s.readPorts(d, wanted) })
		case info.PortStateChange || wanted > glance:
			s.readPorts(d, wanted)
		}
	}))
}

func (s *survey) clearChange(d *device, then func()) {
	s.exchange.set(d.path, mad.AttrSwitchInfo, 0, d.info.Encode(), s.answered(d, func(*mad.Data) { then() }))
}

// clearNewcomers clears the change bits that were left alone while another master might have been there.
// A change since the first reading would be lost with them, so ports are read again, except those that are
// about to be written: there a change shows in the answer.
func (s *survey) clearNewcomers() {
	for _, d := range s.newcomers {
		if d.reached && d.info.PortStateChange {
			s.clearChange(d, func() {
				for i := range d.ports[1:] {
					if p := &d.ports[i+1]; p.state() != events.Waiting {
						s.readSwitchPort(p, glance)
					}
				}
			})
		}
	}
	s.newcomers = nil
}

func (s *survey) readPorts(d *device, wanted depth) {
	s.touch(d)
	if wanted == audit {
		s.readDescription(d, d.path)
		s.doubtTable(d)
	}
	own := &d.ports[0] // first, since it says how to ask for the others
	s.getPortInfo(own, d.path, s.answered(d, func(data *mad.Data) {
		info := mad.DecodePortInfo(data)
		if info.LID != own.info.LID {
			s.doubtTable(d) // it restarted, though its top may not show that
		}
		s.view.record(own, info)
		for i := range d.ports[1:] {
			s.readSwitchPort(&d.ports[i+1], wanted)
		}
	}))
}

// readDescription lets a failure pass, since a node works as well without a name.
func (s *survey) readDescription(d *device, path mad.DRPath) {
	s.exchange.get(path, mad.AttrNodeDescription, 0, func(data *mad.Data, err error) {
		if err == nil {
			d.Description = mad.DecodeDescription(data)
		} else if logged := s.logged(d.GUID); logged != nil {
			d.Description = logged.Description
		}
	})
}

// getPortInfo asks again if the first answer shows that the port has speeds which it tells only when asked.
func (s *survey) getPortInfo(p *port, path mad.DRPath, reply func(*mad.Data, error)) {
	modifier := p.modifier()
	finish := func(data *mad.Data, err error) {
		if err == nil {
			s.askFDR10(p, path, mad.DecodePortInfo(data))
		}
		reply(data, err)
	}
	s.exchange.get(path, mad.AttrPortInfo, modifier, func(data *mad.Data, err error) {
		unasked := err == nil && p.addressed() == p && modifier&mad.SMSupportsExtendedSpeeds == 0
		if unasked && mad.DecodePortInfo(data).CapabilityMask&mad.IsExtendedSpeedsSupported != 0 {
			s.exchange.get(path, mad.AttrPortInfo, modifier|mad.SMSupportsExtendedSpeeds, finish)
			return
		}
		finish(data, err)
	})
}

func (s *survey) readSwitchPort(p *port, wanted depth) {
	s.getPortInfo(p, p.owner.path, s.answered(p.owner, func(data *mad.Data) { s.follow(p, mad.DecodePortInfo(data), wanted) }))
}

// readOrigin reads the manager's own port. When its cable fails, no trap can say so.
func (s *survey) readOrigin() {
	if origin := s.view.origin; !origin.owner.isSwitch() {
		s.getPortInfo(origin, nil, func(data *mad.Data, err error) {
			if err == nil {
				s.follow(origin, mad.DecodePortInfo(data), glance)
			}
		})
	}
}

// follow takes in a port that packets can leave by, and looks behind it unless nothing can have changed there.
func (s *survey) follow(p *port, info mad.PortInfo, wanted depth) {
	was := p.state()
	s.touch(p.owner)
	s.view.record(p, info)
	switch now := p.state(); {
	case now == events.Down:
		s.unlink(p)
	case s.met[p]:
	case was == events.Unresponsive && now == events.Unresponsive:
		if p.owner.info.PortStateChange { // asking now could cost healing a timeout
			p.stirred = true
			s.sweepSoon()
		}
	case was == events.Active && now == events.Active && wanted < audit: // a new link would start in Init
	default:
		s.probe(p, false)
	}
}

func (s *survey) readHost(p *port) {
	path, reachable := s.view.pathTo(p)
	if !reachable {
		return
	}
	s.touch(p.owner)
	s.readDescription(p.owner, path)
	s.getPortInfo(p, path, func(data *mad.Data, err error) {
		switch {
		case err != nil && p.peer != nil:
			s.stall(p.peer)
		case err == nil && (p.peer != nil || p == s.view.origin):
			s.view.record(p, mad.DecodePortInfo(data))
		}
	})
}
