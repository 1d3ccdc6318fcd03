package projector

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// PortRequests are the ports that are to be disabled, and those that were enabled or reset and have no link yet.
type PortRequests map[events.PortID]PortRequest

// A PortRequest is what an operator asked for one port, and how far that has come.
type PortRequest struct {
	Action events.PortAction
	Seq    events.Seq
	Time   time.Time
	Force  bool
	Peer   events.PortID // the port that its cable last led to, if that is known

	Done  bool // the port has taken it once
	Tries int  // writes that it has not taken, since the manager started
}

// maxPortTries keeps a port that refuses its state from calling for plans without end.
const maxPortTries = 3

// GivenUp says whether the port has refused the write too often.
func (r PortRequest) GivenUp() bool { return r.Tries >= maxPortTries }

// Unmet says whether a port that is in reach has yet to take the request.
func (r PortRequest) Unmet(port *events.PortStatus) bool {
	if r.Action == events.DisablePort {
		return port != nil && !port.Disabled
	}
	return port != nil && r.Seq != 0 && !r.Done
}

// Sorted returns the ports in order.
func (p PortRequests) Sorted() []events.PortID {
	return slices.SortedFunc(maps.Keys(p), events.PortID.Compare)
}

func (p PortRequests) apply(s *State, asked *events.PortChange) Reasons {
	if asked.Action != events.EnablePort {
		s.Maintenance.Before.remember(s)
	}
	for _, id := range asked.Ports {
		request := PortRequest{Action: asked.Action, Seq: s.Seq, Time: s.Time.UTC(), Force: asked.Force}
		request.Peer = FarPort(s, id)
		if port := s.Topology.Port(id); port != nil && asked.Action == events.DisablePort {
			request.Done = port.Disabled // the next observation may be the one of its switch's reboot
		}
		p[id] = request
	}
	if asked.Action != events.EnablePort {
		return Drain
	}
	if writing := s.Plan.Plan != nil && len(s.Plan.Ports) > 0; writing && bridgesTurn(s) {
		return 0 // the ports may no longer be as the log has them, and an observation follows
	}
	return p.observe(s, false)
}

// outdate says whether a plan writes a port whose request was withdrawn or changed while the plan was made.
func (p PortRequests) outdate(plan *events.Plan) bool {
	return slices.ContainsFunc(plan.Ports, func(write events.PortWrite) bool {
		return p[write.PortID].Action != write.Action
	})
}

func (p PortRequests) rename(r renaming) {
	renamePorts(p, r)
	for id, request := range p {
		request.Peer.Node = r.guid(request.Peer.Node)
		p[id] = request
	}
}

// FarPort returns the port that a cable leads to, or last led to, or else the zero PortID.
func FarPort(s *State, id events.PortID) events.PortID {
	if port := s.Topology.Port(id); port != nil && port.Cabled() {
		return port.Peer
	}
	if lost, found := s.Troubles.Lost.Cables[id]; found {
		return lost.Peer
	}
	return s.Maintenance.Ports[id].Peer
}

// acknowledge takes in a wave of port writes. Only a reset is done by that; the others show in the next observation.
func (p PortRequests) acknowledge(plan *Progress, failed failures) {
	for _, write := range plan.Ports {
		request, found := p[write.PortID]
		if !found || request.Seq > plan.Basis {
			continue
		}
		request.Tries++
		if write.Action == events.ResetPort && !failed.at(write.PortID) {
			request.Done, request.Tries = true, 0
		}
		p[write.PortID] = request
	}
}

// observe compares the requests with the ports as they are now, and ends those whose links are back.
func (p PortRequests) observe(s *State, restarted bool) (raised Reasons) {
	for id, request := range p {
		port := s.Topology.Port(id)
		if port == nil {
			continue
		}
		delete(s.Health.Failures, fabric.CableAt(&events.PortStatus{PortID: id, Peer: request.Peer}))
		disabledByAnother := request.Done && port.Disabled
		if request.shownBy(port) {
			request.Done, request.Tries = true, 0
		} else if restarted {
			request.Tries = 0
		}
		p[id] = request
		back := request.Done && (port.Cabled() || request.Peer == events.PortID{})
		if request.Action != events.DisablePort && (back || disabledByAnother) {
			delete(p, id)
			s.Baseline.gain(s.Seq, id)
			raised |= Undrain
		}
	}
	return raised
}

// shownBy says whether a port's state shows the request as carried out. A link that has started again needs no reset,
// so a manager that dies between the write and its acknowledgement does not repeat it.
func (r PortRequest) shownBy(port *events.PortStatus) bool {
	switch r.Action {
	case events.DisablePort:
		return port.Disabled
	case events.EnablePort:
		return !port.Disabled
	}
	return r.Peer != events.PortID{} && (port.State == events.Down || port.State == events.Waiting)
}
