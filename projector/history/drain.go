package history

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// PortsToDrain returns the ports to drain for a place. Unless forced, it refuses those that some host needs.
func PortsToDrain(s *projector.State, place string, force bool) ([]events.PortID, error) {
	portIDs, err := portsAt(s.Topology, place)
	if err != nil || force {
		return portIDs, err
	}
	hosts := isolated(s, portIDs)
	if len(hosts) > 0 {
		return nil, fmt.Errorf("draining %s would isolate %s, such as %v; --force records it all the same",
			place, english.Plural(len(hosts), "host port", "host ports"), hosts[0])
	}
	return portIDs, nil
}

// portsAt counts a node's empty ports too, since cables come back.
func portsAt(t *fabric.Topology, place string) (portIDs []events.PortID, err error) {
	nodes, number, err := t.Locate(place)
	for _, node := range nodes {
		for _, port := range node.Ports[1:] {
			if number == 0 || port.Port == number {
				portIDs = append(portIDs, port.PortID)
			}
		}
	}
	return portIDs, err
}

// PortsToUndrain returns the drained ports at a place. One cable may be named by either end. If a node was
// drained as a whole, that is lifted, and the drains of its single ports stay.
func PortsToUndrain(s *projector.State, known *fabric.Topology, place string) ([]events.PortID, error) {
	portIDs, err := portsAt(s.Topology, place)
	if err != nil {
		portIDs, _ = portsAt(known, place)
		if portIDs == nil {
			return nil, err
		}
	}
	if len(portIDs) == 1 {
		portIDs = append(portIDs, known.Port(portIDs[0]).Peer)
	}
	portIDs = slices.DeleteFunc(portIDs, func(id events.PortID) bool { return s.Drained[id] == 0 })
	if len(portIDs) == 0 {
		return nil, fmt.Errorf("%s is not drained: `fabricctl links --drained` lists what is", place)
	}
	requests := map[events.Seq]int{}
	for _, id := range portIDs {
		requests[s.Drained[id]]++
	}
	single := func(id events.PortID) bool { return requests[s.Drained[id]] == 1 }
	whole := slices.DeleteFunc(slices.Clone(portIDs), single)
	if len(whole) > 0 {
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
