package projector

import (
	"github.com/fabricctl/fabricctl/events"
)

// Maintenance is the work that operators do on cables and nodes, beyond which ports are drained.
type Maintenance struct {
	Singly     map[events.PortID]bool // drained ports that were named one by one, and not by their node
	DrainsStay bool                   // as the latest drain said

	Ports        PortRequests
	Replacements Replacements
	Before       RoutesBefore
}

func newMaintenance() Maintenance {
	return Maintenance{Singly: map[events.PortID]bool{}, Ports: PortRequests{}}
}

// IsDrained says whether routes are to avoid a port's cable, by a drain or a request for that very port.
func IsDrained(s *State, id events.PortID) bool {
	return s.Drained[id] != 0 || s.Maintenance.Ports[id].Seq != 0
}

func applyDrain(s *State, asked *events.Drain) Reasons {
	m := &s.Maintenance
	if asked.Undo {
		for _, port := range asked.Ends {
			delete(s.Drained, port)
			delete(m.Singly, port)
		}
		s.Baseline.gain(s.Seq, asked.Ends...)
		return Undrain
	}
	m.Before.remember(s)
	m.DrainsStay = asked.Stays
	singly := asked.Singly
	if len(asked.Ends) == 1 {
		singly = asked.Ends
	}
	for _, port := range singly { // a port's own drain outlasts its node's
		s.Drained[port], m.Singly[port] = s.Seq, true
	}
	for _, port := range asked.Ends {
		if s.Drained[port] == 0 {
			s.Drained[port] = s.Seq
		}
	}
	return Drain
}

// passOnDrains keeps traffic off a switch that an observation has just found in the place of a drained one.
func passOnDrains(s *State, seen *events.Observation) {
	for _, node := range seen.Nodes {
		successor := s.Troubles.Lost.Successors[node.GUID]
		if s.Maintenance.DrainsStay && successor.Seq == s.Seq && node.Kind == events.Switch {
			moveDrains(s, renaming{successor.Old.GUID, node.GUID})
		}
	}
}

func moveDrains(s *State, r renaming) {
	renamePorts(s.Drained, r)
	renamePorts(s.Maintenance.Singly, r)
}

// advanceMaintenance follows each event, and does what that has made due.
func advanceMaintenance(s *State) {
	m := &s.Maintenance
	s.Marks.raise(m.Replacements.advance(s), s.Seq)
	if len(m.Before) == 0 {
		return
	}
	pending := s.Pending()
	over := len(s.Drained)+len(m.Ports) == 0 && !pending.Has(Undrain)
	if over || pending.Has(Rebalance|RoutingSettings|OtherMaster|Takeover) {
		m.Before = nil
	}
}
