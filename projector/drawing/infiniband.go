package drawing

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
)

// StopAt returns where a port of a topology is drawn. Port 0 of a host stands for its first that has a cable.
func StopAt(t *fabric.Topology, id events.PortID) Stop {
	node := t.Nodes[id.Node]
	if node == nil || node.IsSwitch() {
		return Stop{Switch: IDOf(id.Node)}
	}
	for port := range node.Addressed() {
		if id.Port == 0 || id.Port == port.Port {
			return Stop{IDOf(port.Peer.Node), node.Name()}
		}
	}
	return Stop{}
}

// CableOf returns a cable of a topology, with a mark.
func CableOf(t *fabric.Topology, cable fabric.Cable, mark Mark) Cable {
	return Cable{[2]Stop{StopAt(t, cable[0]), StopAt(t, cable[1])}, mark}
}

// StopsOf returns a path as far as its packets came.
func StopsOf(path history.Path) (stops []Stop) {
	if len(path.Hops) == 0 {
		return nil
	}
	hostOn := func(hop history.Hop, end history.NamedPort) Stop {
		if hop.GUID == end.Node {
			return Stop{Switch: IDOf(hop.GUID)}
		}
		return Stop{IDOf(hop.GUID), end.Name}
	}
	stops = append(stops, hostOn(path.Hops[0], path.From))
	for _, hop := range path.Hops {
		stops = append(stops, Stop{Switch: IDOf(hop.GUID)})
	}
	if path.Arrives || path.Unknown {
		stops = append(stops, hostOn(path.Hops[len(path.Hops)-1], path.To))
	}
	return stops
}
