package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// An arrival is a node that answered behind a port, on a cable that the view does not have. If the view has its
// node GUID or port GUID elsewhere, either it has moved or the GUID is a duplicate, and only asking there can tell.
type arrival struct {
	*survey
	port *port
	path mad.DRPath // by which it answered
	info mad.NodeInfo
}

// asLogged says whether the log has this cable.
func (a arrival) asLogged() bool {
	far := events.PortID{Node: a.info.GUID, Port: a.info.LocalPort}
	node := a.logged(a.port.owner.GUID)
	return node != nil && int(a.port.number) < len(node.Ports) && node.Ports[a.port.number].Peer == far
}

// admitArrivals takes in the nodes that had to wait for those that the log has. Those on active links go first and
// the rest wait again, so that of two with one GUID the one in use stays, in whichever order they were found.
func (s *survey) admitArrivals() {
	waiting := s.arrivals
	active := func(a arrival) bool { return a.port.info.State == mad.Active }
	someActive := slices.ContainsFunc(waiting, active)
	s.arrivals = nil
	for _, a := range waiting {
		switch p := a.port; {
		case someActive && !active(a):
			s.arrivals = append(s.arrivals, a)
		case !p.isUp() || p.peer != nil || !p.owner.reached && p != s.view.origin:
		case !slices.Equal(a.path, p.onward()):
			s.probe(p, false)
		default:
			a.checkNodeGUID()
		}
	}
}

// identifyAt asks for the NodeInfo at the end of a path. It is zero if nobody answers.
func (s *survey) identifyAt(path mad.DRPath, once bool, then func(mad.NodeInfo)) {
	reply := func(data *mad.Data, err error) {
		if err != nil {
			then(mad.NodeInfo{})
			return
		}
		then(mad.DecodeNodeInfo(data))
	}
	s.exchange.ask(&request{path: path, method: mad.Get, attribute: mad.AttrNodeInfo, once: once, reply: reply})
}

func (a arrival) checkNodeGUID() {
	d := a.view.devices[a.info.GUID]
	if d == nil {
		a.checkPortGUID()
		return
	}
	holder, path := a.view.wayInto(d, a.info.LocalPort)
	switch {
	case !d.fits(a.info) && holder == nil:
		a.sweepSoon() // it was replaced, and the view drops the old one first
	case holder == nil:
		a.checkPortGUID()
	case d.fits(a.info) && d.isSwitch():
		a.checkSwitch(&d.ports[a.info.LocalPort])
	case d.fits(a.info) && holder.number != a.info.LocalPort:
		a.checkSecondPort(holder, path)
	default:
		a.identifyAt(path, false, func(there mad.NodeInfo) {
			if there.GUID == d.GUID && (there.LocalPort == a.info.LocalPort || !d.fits(a.info)) {
				a.leaveOut(d.GUID, holder)
			} else {
				a.checkPortGUID()
			}
		})
	}
}

func (d *device) fits(info mad.NodeInfo) bool {
	return d.Kind == info.Type.Kind() && d.PortCount == info.PortCount
}

// wayInto returns a port by which a node is reached, and the path to it. Of a host's it prefers this number.
func (v *view) wayInto(d *device, number events.Port) (*port, mad.DRPath) {
	if d.isSwitch() && d.reached {
		return &d.ports[0], d.path
	}
	var found *port
	var path mad.DRPath
	for i := range d.ports {
		p := &d.ports[i]
		reached := !d.isSwitch() && p.peer != nil && (p.peer == v.origin || p.peer.owner.reached)
		if reached && (found == nil || p.number == number) {
			found, path = p, p.peer.onward()
		}
	}
	return found, path
}

// checkSwitch follows the cable from its other end: if that is a port of the switch that we know, it leads back.
func (a arrival) checkSwitch(far *port) {
	d := far.owner
	leadsBack := func(there mad.NodeInfo) bool {
		return there.GUID == a.port.owner.GUID && there.LocalPort == a.port.number
	}
	if far == a.port {
		a.leaveOut(d.GUID, far.addressed())
		return
	}
	if !far.canLead() {
		a.checkPortGUID()
		return
	}
	a.identifyAt(far.onward(), true, func(there mad.NodeInfo) {
		if leadsBack(there) {
			a.checkPortGUID()
			return
		}
		a.identifyAt(d.path, false, func(known mad.NodeInfo) {
			if known.GUID != d.GUID { // it has moved
				a.checkPortGUID()
				return
			}
			a.checkSwitchPort(far, leadsBack)
		})
	})
}

// checkSwitchPort looks closely at the port of a known switch that did not lead back, since an SMP may have been lost.
func (a arrival) checkSwitchPort(far *port, leadsBack func(mad.NodeInfo) bool) {
	confirm := func() {
		a.identifyAt(a.path, false, func(again mad.NodeInfo) {
			if again == a.info {
				a.leaveOut(a.info.GUID, far.addressed())
			} else {
				a.stall(a.port)
			}
		})
	}
	a.getPortInfo(far, far.owner.path, func(data *mad.Data, err error) {
		if err == nil && mad.DecodePortInfo(data).State == mad.Down {
			confirm()
			return
		}
		a.identifyAt(far.onward(), false, func(there mad.NodeInfo) {
			switch {
			case leadsBack(there):
				a.checkPortGUID()
			case there.Valid():
				confirm()
			default:
				a.stall(a.port)
			}
		})
	})
}

// checkSecondPort tells another port of a host from another host by the description, which is the node's.
func (a arrival) checkSecondPort(holder *port, path mad.DRPath) {
	a.exchange.get(path, mad.AttrNodeDescription, 0, func(data *mad.Data, err error) {
		if err != nil {
			a.checkPortGUID()
			return
		}
		known := mad.DecodeDescription(data)
		a.exchange.get(a.path, mad.AttrNodeDescription, 0, func(data *mad.Data, err error) {
			if err != nil || mad.DecodeDescription(data) == known {
				a.checkPortGUID()
				return
			}
			a.identifyAt(path, false, func(there mad.NodeInfo) {
				if there.GUID == a.info.GUID {
					a.leaveOut(there.GUID, holder)
				} else {
					a.checkPortGUID()
				}
			})
		})
	})
}

func (a arrival) checkPortGUID() {
	holder := a.view.atGUID[a.info.PortGUID]
	other := holder != nil && (holder.owner.GUID != a.info.GUID || holder.number != 0 && holder.number != a.info.LocalPort)
	if !other {
		a.accept(a.port, a.info)
		return
	}
	path, reachable := a.view.pathTo(holder)
	if !reachable {
		a.accept(a.port, a.info)
		return
	}
	a.identifyAt(path, false, func(there mad.NodeInfo) {
		if there.PortGUID == a.info.PortGUID && there != a.info {
			a.leaveOut(there.PortGUID, holder)
		} else {
			a.accept(a.port, a.info)
		}
	})
}

// leaveOut leaves the port without a cable, as an unresponsive one is, so each sweep tries it again.
func (a arrival) leaveOut(guid events.GUID, holder *port) {
	p := a.port
	a.unlink(p)
	a.touch(p.owner)
	if p.duplicate != guid {
		a.Logger.Warn("two nodes share a GUID; the second is left out",
			"guid", guid, "first", holder.place(), "second", "behind "+p.name())
	}
	p.duplicate, p.lostHost = guid, a.info.Type.Kind() != events.Switch
}

// place says where a port with a GUID is, by the port that leads to it.
func (p *port) place() string {
	entry := p
	if p.owner.isSwitch() {
		entry = p.owner.entry
	}
	if entry == nil || entry.peer == nil {
		return "the manager's own node"
	}
	return "behind " + entry.peer.name()
}
