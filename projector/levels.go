package projector

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SL returns the service level that hosts are told to use between two end ports.
func (s *State) SL(a, b events.PortID) events.SL {
	return s.SLs.Between(s.switchOf(a), s.switchOf(b))
}

// PlannedSL is Level once the plan under way has set its lanes.
func (s *State) PlannedSL(a, b events.PortID) events.SL {
	if s.Plan.Live && s.Plan.NewLevels {
		return s.Plan.Levels.Between(s.switchOf(a), s.switchOf(b))
	}
	return s.SL(a, b)
}

func (s *State) switchOf(end events.PortID) events.GUID {
	if port := s.Topology.Port(end); port != nil && end.Port != 0 {
		return port.Peer.Node
	}
	return end.Node
}

// SLsIn returns the levels in force for a graph, or nil if all its traffic is on level 0.
func (s *State) SLsIn(g *fabric.Graph) fabric.SLs {
	if len(s.SLs) == 0 {
		return nil
	}
	rows := make([]int, len(g.Switches))
	for i, v := range g.Switches {
		rows[i] = s.SLs.Row(v.GUID)
	}
	levels, several := make(fabric.SLs, len(rows)), false
	for a := range levels {
		levels[a] = make([]events.SL, len(rows))
		for b := range rows {
			levels[a][b] = s.SLs.At(rows[a], rows[b]) % events.NoSL
			several = several || levels[a][b] > 0
		}
	}
	if !several {
		return nil
	}
	return levels
}
