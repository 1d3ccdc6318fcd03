package projector

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SL returns the SL that hosts are told to use between two end ports.
func (o *Observed) SL(a, b events.PortID) events.SL {
	return o.SLs.Between(switchOf(o.Topology, a), switchOf(o.Topology, b))
}

// PlannedSL is the SL between two end ports once the plan under way has set its VLs.
func PlannedSL(s *State, a, b events.PortID) events.SL {
	if s.Plan.Live && s.Plan.NewLevels {
		return s.Plan.Levels.Between(switchOf(s.Topology, a), switchOf(s.Topology, b))
	}
	return s.SL(a, b)
}

// GroupSL returns the SL that a multicast group's members are told to use.
func GroupSL(s *State, group *Group) events.SL {
	if s.Multicast.SL != 0 || assignsSLs(s.Routing) {
		return s.Multicast.SL
	}
	return group.Level
}

// assignsSLs says whether the SLs of paths are the engine's choice. LASH records them even while one VL is enough.
func assignsSLs(r events.Routing) bool { return r.Lanes > 1 || r.Engine == events.LASH }

func switchOf(t *fabric.Topology, id events.PortID) events.GUID {
	if port := t.Port(id); port != nil && id.Port != 0 {
		return port.Peer.Node
	}
	return id.Node
}

// SLsIn returns the SLs in force for a graph, or nil if all its traffic is on SL 0.
func (o *Observed) SLsIn(g *fabric.Graph) fabric.SLs {
	if len(o.SLs) == 0 {
		return nil
	}
	rows := make([]int, len(g.Switches))
	for i, v := range g.Switches {
		rows[i] = o.SLs.Row(v.GUID)
	}
	sls, several := make(fabric.SLs, len(rows)), false
	for a := range sls {
		sls[a] = make([]events.SL, len(rows))
		for b := range rows {
			sls[a][b] = o.SLs.At(rows[a], rows[b]) % events.NoSL
			several = several || sls[a][b] > 0
		}
	}
	if !several {
		return nil
	}
	return sls
}
