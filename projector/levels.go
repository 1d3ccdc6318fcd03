package projector

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Level returns the service level that hosts are told to use between two end ports.
func (s *State) Level(a, b events.End) events.Level {
	return s.Levels.Between(s.switchOf(a), s.switchOf(b))
}

// PlannedLevel is Level once the plan under way has set its lanes.
func (s *State) PlannedLevel(a, b events.End) events.Level {
	if s.Plan.Live && s.Plan.NewLevels {
		return s.Plan.Levels.Between(s.switchOf(a), s.switchOf(b))
	}
	return s.Level(a, b)
}

func (s *State) switchOf(end events.End) events.GUID {
	if port := s.Topology.Port(end); port != nil && end.Port != 0 {
		return port.Peer.Node
	}
	return end.Node
}

// LevelsIn returns the levels in force for a graph, or nil if all its traffic is on level 0.
func (s *State) LevelsIn(g *fabric.Graph) fabric.Levels {
	if len(s.Levels) == 0 {
		return nil
	}
	rows := make([]int, len(g.Switches))
	for i, v := range g.Switches {
		rows[i] = s.Levels.Row(v.GUID)
	}
	levels, several := make(fabric.Levels, len(rows)), false
	for a := range levels {
		levels[a] = make([]events.Level, len(rows))
		for b := range rows {
			levels[a][b] = s.Levels.At(rows[a], rows[b]) % events.NoLevel
			several = several || levels[a][b] > 0
		}
	}
	if !several {
		return nil
	}
	return levels
}
