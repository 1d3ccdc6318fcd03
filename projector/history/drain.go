package history

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// PortsToDrain returns the ports to drain for a place. Unless forced, it refuses those that some host needs.
func PortsToDrain(s *projector.State, place string, force bool) ([]events.PortID, error) {
	ends, err := portsAt(s.Topology, place)
	if err != nil || force {
		return ends, err
	}
	if hosts := isolated(s, ends); len(hosts) > 0 {
		return nil, fmt.Errorf("draining %s would isolate %s, such as %v; --force records it all the same",
			place, Counted(len(hosts), "host port", "host ports"), hosts[0])
	}
	return ends, nil
}

// portsAt counts a node's empty ports too, since cables come back.
func portsAt(t *fabric.Topology, place string) (ends []events.PortID, err error) {
	nodes, number, err := t.Locate(place)
	for _, node := range nodes {
		for _, port := range node.Ports[1:] {
			if number == 0 || port.Port == number {
				ends = append(ends, port.PortID)
			}
		}
	}
	return ends, err
}

// PortsToUndrain returns the drained ports at a place. One cable may be named by either end. If a node was
// drained as a whole, that is lifted, and the drains of its single ports stay.
func PortsToUndrain(s *projector.State, known *fabric.Topology, place string) ([]events.PortID, error) {
	ends, err := portsAt(s.Topology, place)
	if err != nil {
		ends, _ = portsAt(known, place)
		if ends == nil {
			return nil, err
		}
	}
	if len(ends) == 1 {
		ends = append(ends, known.Port(ends[0]).Peer)
	}
	ends = slices.DeleteFunc(ends, func(end events.PortID) bool { return s.Drained[end] == 0 })
	if len(ends) == 0 {
		return nil, fmt.Errorf("%s is not drained: `fabricctl links --drained` lists what is", place)
	}
	requests := map[events.Seq]int{}
	for _, end := range ends {
		requests[s.Drained[end]]++
	}
	if whole := slices.DeleteFunc(slices.Clone(ends), func(end events.PortID) bool { return requests[s.Drained[end]] == 1 }); len(whole) > 0 {
		return whole, nil
	}
	return ends, nil
}

// StillDrained returns the cabled ports that are drained on the nodes of some ends.
func StillDrained(s *projector.State, ends []events.PortID) (names []string) {
	for _, end := range slices.SortedFunc(maps.Keys(s.Drained), events.PortID.Compare) {
		sameNode := func(e events.PortID) bool { return e.Node == end.Node }
		if port := s.Topology.Port(end); port != nil && port.Cabled() && slices.ContainsFunc(ends, sameNode) {
			names = append(names, s.Topology.PortName(end))
		}
	}
	return names
}

// without returns a topology that lacks the cables at some ports.
func without(t *fabric.Topology, ends []events.PortID) *fabric.Topology {
	var cables []fabric.Cable
	for _, end := range ends {
		if port := t.Port(end); port != nil && t.Port(port.Peer) != nil {
			cables = append(cables, fabric.CableAt(port))
		}
	}
	rest := t.Clone()
	rest.Observe(t.Losing(cables))
	return rest
}

// isolated returns the hosts that need these ports, or ones that are drained already, to reach most others.
func isolated(s *projector.State, ends []events.PortID) (hosts []NamedPort) {
	drained := slices.Collect(maps.Keys(s.Drained))
	after := mainland(without(s.Topology, append(drained, ends...)))
	for host := range mainland(without(s.Topology, drained)) {
		if !after[host] {
			hosts = append(hosts, named(s.Topology, host))
		}
	}
	slices.SortFunc(hosts, func(a, b NamedPort) int { return a.Compare(b.PortID) })
	return hosts
}

// mainland returns the servers in the connected part that has the most.
func mainland(t *fabric.Topology) (largest map[events.PortID]bool) {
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
func Carried(s *projector.State, ends []events.PortID) int {
	now := FrameOf(s)
	cut := now
	cut.Topology = without(now.Topology, ends)
	return Measure([]Frame{now, cut}, nil).Lost
}
