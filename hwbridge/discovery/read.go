package discovery

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

func (s *Sweep) readSwitch(n *subnet.Node, depth Depth) {
	s.mads.Get(n.Path, mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		if err != nil {
			s.timedOut(n, depth)
			return
		}
		info, known := mad.DecodeSwitchInfo(data), n.Info != mad.SwitchInfo{}
		moved := info.LinearFDBTop != n.Info.LinearFDBTop
		if moved {
			depth = Heavy // it restarted, or someone else wrote to it
			s.queue.of(n).reading = Heavy
		}
		n.Info, n.Enhanced = info, info.EnhancedPort0
		n.Capacity, n.Groups = int(info.LinearFDBCap), int(info.MulticastFDBCap)
		n.PortKeys = int(info.PartitionEnforcementCap)
		n.EnforcesInbound = info.InboundEnforcementCap && !n.IgnoresEnforcement
		n.EnforcesOutbound = info.OutboundEnforcementCap && !n.IgnoresEnforcement
		switch {
		case !known || moved && n.ValidInfo() != info: // what its tops should be depends on its ports
			s.uncleared = append(s.uncleared, n)
			s.readPorts(n, Heavy)
		case info.PortStateChange && s.d.IsMaster() && !slices.Contains(s.uncleared, n):
			// Cleared first, so that whatever changes while we read sets it again.
			s.clearPortStateChange(n, func() { s.readPorts(n, depth) })
		case info.PortStateChange || depth > Light:
			s.readPorts(n, depth)
		}
	})
}

// clearPortStateChange also corrects the tops, since a switch may refuse those that it reported itself.
func (s *Sweep) clearPortStateChange(n *subnet.Node, then func()) {
	s.mads.Set(n.Path, mad.AttrSwitchInfo, 0, n.ValidInfo().Encode(), s.fromSwitch(n, func(data *mad.Data) {
		got := mad.DecodeSwitchInfo(data)
		n.Info.LinearFDBTop, n.Info.MulticastFDBTop = got.LinearFDBTop, got.MulticastFDBTop
		then()
	}))
}

// clearNewSwitches clears PortStateChange where it was left alone while another master might have been there.
// A change since the first reading would be lost with it, so ports are read again, except those that are about
// to be written: there a change shows in the response.
func (s *Sweep) clearNewSwitches() {
	for _, n := range s.uncleared {
		if !n.Reached || !n.Info.PortStateChange && n.ValidInfo() == n.Info {
			continue
		}
		s.clearPortStateChange(n, func() {
			for p := range n.AllPorts {
				if p.Number > 0 && p.State() != events.Waiting {
					s.readSwitchPort(p, Light)
				}
			}
		})
	}
	s.uncleared = nil
}

func (s *Sweep) readPorts(n *subnet.Node, depth Depth) {
	if depth == Heavy {
		s.readDescription(n, n.Path)
		s.queue.of(n).needsTables = true
	}
	s.readPort0(n, func() {
		for i := range n.Ports[1:] {
			s.readSwitchPort(&n.Ports[i+1], depth)
		}
	})
}

// readPort0 comes before the other ports, since its capabilities say how to ask for them.
func (s *Sweep) readPort0(n *subnet.Node, then func()) {
	s.touch(n)
	port0 := &n.Ports[0]
	s.getPortInfo(port0, n.Path, s.fromSwitch(n, func(data *mad.Data) {
		info := mad.DecodePortInfo(data)
		if info.LID != port0.Info.LID {
			s.queue.of(n).needsTables = true // it restarted, though LinearFDBTop may not show that
		}
		s.subnet.SetPortInfo(port0, info)
		then()
	}))
}

// readDescription lets a failure pass, since a node works as well without a name. The next light sweep asks again.
func (s *Sweep) readDescription(n *subnet.Node, path mad.DRPath) {
	s.mads.Get(path, mad.AttrNodeDescription, 0, func(data *mad.Data, err error) {
		if err == nil {
			n.Description, n.DescriptionTimeouts = mad.DecodeDescription(data), 0
			return
		}
		if err == madclient.ErrTimeout {
			n.DescriptionTimeouts++
		}
		if logged := loggedNode(s.d.State, n.GUID); logged != nil {
			n.Description = logged.Description
		}
	})
}

// getPortInfo asks again if the first response shows that the port has extended speeds, which it tells only
// when asked.
func (s *Sweep) getPortInfo(p *subnet.Port, path mad.DRPath, reply madclient.Reply) {
	modifier := p.Modifier()
	finish := func(data *mad.Data, err error) {
		if err == nil {
			s.readFDR10(p, path, mad.DecodePortInfo(data))
		}
		reply(data, err)
	}
	s.mads.Get(path, mad.AttrPortInfo, modifier, func(data *mad.Data, err error) {
		unasked := err == nil && p.IsEndPort() && modifier&mad.SMSupportsExtendedSpeeds == 0
		if unasked && mad.DecodePortInfo(data).CapabilityMask&mad.IsExtendedSpeedsSupported != 0 {
			s.mads.Get(path, mad.AttrPortInfo, modifier|mad.SMSupportsExtendedSpeeds, finish)
			return
		}
		finish(data, err)
	})
}

// readFDR10 tells FDR10 from QDR, which PortInfo cannot. A link keeps its speed while it stays active.
func (s *Sweep) readFDR10(p *subnet.Port, path mad.DRPath, read mad.PortInfo) {
	_, speed := read.Link(mad.IsExtendedSpeedsSupported)
	stayed := p.Info.State == mad.Active && read.State == mad.Active
	if stayed || read.State < mad.Init || p.Number == 0 || speed != "QDR" || !mad.HasExtendedPortInfo(p.Node.Node) {
		return
	}
	s.mads.Get(path, mad.AttrExtendedPortInfo, mad.Modifier(p.Number), func(data *mad.Data, err error) {
		if err == nil {
			p.FDR10 = mad.DecodeExtendedPortInfo(data).FDR10
		}
	})
}

func (s *Sweep) readSwitchPort(p *subnet.Port, depth Depth) {
	s.getPortInfo(p, p.Node.Path, s.fromSwitch(p.Node, func(data *mad.Data) {
		s.followPort(p, mad.DecodePortInfo(data), depth)
	}))
}

// recheck reads a switch's port again, since its link may have gone down after we saw it up.
func (s *Sweep) recheck(p *subnet.Port) {
	if p.Node.IsSwitch() {
		s.readSwitchPort(p, Light)
	}
}

// readOrigin reads the SM's own port. When its cable fails, no trap can say so.
func (s *Sweep) readOrigin() {
	origin := s.subnet.Origin
	if origin.Node.IsSwitch() {
		return
	}
	s.getPortInfo(origin, nil, func(data *mad.Data, err error) {
		if err == nil {
			s.followPort(origin, mad.DecodePortInfo(data), Light)
		}
	})
}

// followPort records a port that SMPs can leave by, and probes it unless nothing can have changed behind it.
func (s *Sweep) followPort(p *subnet.Port, info mad.PortInfo, depth Depth) {
	if info.PhysicalState == mad.Disabled || info.PhysicalState == mad.Polling {
		info.State = mad.Down // which follows, though ibsim leaves it at Init
	}
	was := p.State()
	s.touch(p.Node)
	s.subnet.SetPortInfo(p, info)
	now := p.State()
	switch {
	case now == events.Down:
		s.urgent = s.urgent || p.Peer != nil
		s.unlink(p)
	case s.probed[p]:
	case was == events.Unresponsive && now == events.Unresponsive:
		if p.Node.Info.PortStateChange { // probing now could cost healing a timeout
			p.Reprobe = true
			s.d.SweepSoon()
		}
	case was == events.Active && now == events.Active && depth < Heavy: // a new link would start in Init
	default:
		s.probe(p)
	}
}

func (s *Sweep) readHost(p *subnet.Port) {
	path, reachable := s.subnet.PathTo(p)
	if !reachable {
		return
	}
	s.touch(p.Node)
	s.readDescription(p.Node, path)
	s.getPortInfo(p, path, func(data *mad.Data, err error) {
		switch {
		case err != nil && p.Peer != nil:
			s.noAnswerBehind(p.Peer)
		case err == nil && (p.Peer != nil || p == s.subnet.Origin):
			s.subnet.SetPortInfo(p, mad.DecodePortInfo(data))
		}
	})
}

// readIdentity reads a node's description, system image GUID and capabilities again.
func (s *Sweep) readIdentity(p *subnet.Port) {
	path, _ := s.subnet.PathTo(p)
	n := p.Node
	s.touch(n)
	s.getNodeInfo(path, func(info mad.NodeInfo) {
		if info.GUID != n.GUID {
			s.d.SweepSoon()
			return
		}
		n.System = info.SystemImageGUID
		if n.IsSwitch() {
			s.readDescription(n, path)
			s.queue.add(n, Ports)
		} else {
			s.readHost(p)
		}
	})
}

// getNodeInfo asks who is at the end of a path. The NodeInfo is zero if nobody responds.
func (s *Sweep) getNodeInfo(path mad.DRPath, then func(mad.NodeInfo)) {
	s.mads.Get(path, mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		if err != nil {
			then(mad.NodeInfo{})
			return
		}
		then(mad.DecodeNodeInfo(data))
	})
}
