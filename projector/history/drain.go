package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// DrainOf returns the request that drains some places together. Unless forced, it refuses what some host needs.
func DrainOf(s *projector.State, places []string, force bool) (*events.Drain, error) {
	asked := &events.Drain{Place: strings.Join(places, ", "), Stays: true}
	for _, place := range places {
		portIDs, whole, err := PortsAt(s.Topology, s.Topology, place)
		if err != nil {
			return nil, err
		}
		asked.Ends = appendNew(asked.Ends, portIDs)
		if !whole && len(places) > 1 {
			asked.Singly = appendNew(asked.Singly, portIDs)
		}
	}
	if force {
		return asked, nil
	}
	hosts := isolated(s, asked.Ends)
	if len(hosts) > 0 {
		return nil, fmt.Errorf("draining %s would isolate %s, such as %v; --force records it all the same",
			asked.Place, english.Plural(len(hosts), "host port", "host ports"), hosts[0])
	}
	return asked, nil
}

func appendNew(list, more []events.PortID) []events.PortID {
	for _, id := range more {
		if !slices.Contains(list, id) {
			list = append(list, id)
		}
	}
	return list
}

// PortsAt returns the ports at a place that is present, or else was known, and whether that is a whole node. It counts
// a node's empty ports too, since cables come back.
func PortsAt(present, known *fabric.Topology, place string) (portIDs []events.PortID, whole bool, err error) {
	nodes, number, err := present.Locate(place)
	if err != nil {
		nodes, number, _ = known.Locate(place)
	}
	if len(nodes) == 0 {
		return nil, false, err
	}
	for _, node := range nodes {
		for _, port := range node.Ports[1:] {
			if number == 0 || port.Port == number {
				portIDs = append(portIDs, port.PortID)
			}
		}
	}
	return portIDs, number == 0, nil
}

// UndrainOf returns the request that lifts the drains at some places together.
func UndrainOf(s *projector.State, known *fabric.Topology, places []string) (*events.Drain, error) {
	asked := &events.Drain{Place: strings.Join(places, ", "), Undo: true}
	for _, place := range places {
		portIDs, err := portsToUndrain(s, known, place)
		if err != nil {
			return nil, err
		}
		asked.Ends = appendNew(asked.Ends, portIDs)
	}
	return asked, nil
}

// portsToUndrain returns the drained ports at a place. One cable may be named by either end, and a switch by the one
// in whose place it came. If a node was drained as a whole, that is lifted, and the drains of its single ports stay.
func portsToUndrain(s *projector.State, known *fabric.Topology, place string) ([]events.PortID, error) {
	portIDs, _, err := PortsAt(s.Topology, known, place)
	if err != nil {
		return nil, err
	}
	if len(portIDs) == 1 {
		portIDs = append(portIDs, known.Port(portIDs[0]).Peer)
	}
	for _, id := range portIDs {
		if heir := projector.HeirOf(s, id.Node); heir != 0 {
			portIDs = append(portIDs, events.PortID{Node: heir, Port: id.Port})
		}
	}
	portIDs = slices.DeleteFunc(portIDs, func(id events.PortID) bool { return s.Drained[id] == 0 })
	if len(portIDs) == 0 {
		return nil, fmt.Errorf("%s is not drained: `fabricctl links --drained` lists what is", place)
	}
	whole := slices.DeleteFunc(slices.Clone(portIDs), func(id events.PortID) bool { return s.Maintenance.Singly[id] })
	if len(whole) > 1 {
		return whole, nil
	}
	return portIDs, nil
}

// StillDrained returns the cabled ports that are drained on the nodes of some ends.
func StillDrained(s *projector.State, portIDs []events.PortID) (names []string) {
	for _, id := range slices.SortedFunc(maps.Keys(s.Drained), events.PortID.Compare) {
		sameNode := func(e events.PortID) bool { return e.Node == id.Node }
		if port := s.Topology.Port(id); port != nil && port.Cabled() && slices.ContainsFunc(portIDs, sameNode) {
			names = append(names, s.Topology.PortName(id))
		}
	}
	return names
}

// without returns a topology that lacks the cables at some ports.
func without(t *fabric.Topology, portIDs []events.PortID) *fabric.Topology {
	var cables []fabric.Cable
	for _, id := range portIDs {
		if port := t.Port(id); port != nil && t.Port(port.Peer) != nil {
			cables = append(cables, fabric.CableAt(port))
		}
	}
	rest := t.Clone()
	rest.Observe(t.Losing(cables))
	return rest
}

// isolated returns the hosts that need these ports, or ones that are drained already, to reach most others.
func isolated(s *projector.State, portIDs []events.PortID) (hosts []NamedPort) {
	drained := slices.Collect(maps.Keys(s.Drained))
	after := largestPart(without(s.Topology, append(drained, portIDs...)))
	for host := range largestPart(without(s.Topology, drained)) {
		if !after[host] {
			hosts = append(hosts, named(s.Topology, host))
		}
	}
	slices.SortFunc(hosts, func(a, b NamedPort) int { return a.Compare(b.PortID) })
	return hosts
}

// largestPart returns the servers in the connected part that has the most.
func largestPart(t *fabric.Topology) (largest map[events.PortID]bool) {
	g := fabric.NewGraph(t, fabric.HeldLID)
	parts := make([]map[events.PortID]bool, len(g.Switches))
	for s, part := range g.Parts() {
		if parts[part] == nil {
			parts[part] = map[events.PortID]bool{}
		}
		for _, host := range g.Switches[s].Hosts {
			if !host.InSwitch {
				parts[part][host.PortID] = true
			}
		}
		if len(parts[part]) > len(largest) {
			largest = parts[part]
		}
	}
	return largest
}

// Carried returns how many pairs of hosts have a path through the cables at some ports.
func Carried(s *projector.State, portIDs []events.PortID) int {
	now := FrameOf(s)
	cut := now
	cut.Topology = without(now.Topology, portIDs)
	return Measure([]Frame{now, cut}, nil).Lost
}
