package fabric

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Cable is two joined ports, the lower end first.
type Cable [2]events.PortID

// CableAt returns the cable in a port that has one.
func CableAt(port *events.PortStatus) Cable {
	if port.PortID.Compare(port.Peer) > 0 {
		return Cable{port.Peer, port.PortID}
	}
	return Cable{port.PortID, port.Peer}
}

// Compare orders cables by their ends.
func (c Cable) Compare(other Cable) int {
	return slices.CompareFunc(c[:], other[:], events.PortID.Compare)
}

// CableName returns both ends by name.
func (t *Topology) CableName(cable Cable) string {
	return t.PortName(cable[0]) + " - " + t.PortName(cable[1])
}

// SplitPlace parts NODE:PORT. Names hold colons too, so try the whole text as a node first.
func SplitPlace(place string) (node string, port int, ok bool) {
	colon := strings.LastIndexByte(place, ':')
	number, err := strconv.ParseUint(place[colon+1:], 10, 16)
	return place[:max(0, colon)], int(number), colon >= 0 && err == nil
}

// Locate reads a place: NODE:PORT, or with port 0 a NODE, which may be a host with several adapters.
func (t *Topology) Locate(place string) ([]*Node, events.Port, error) {
	nodes, err := t.findAll(place)
	name, number, hasPort := SplitPlace(place)
	if err == nil || !hasPort {
		return nodes, 0, err
	}
	node, err := t.Find(name)
	if err != nil {
		return nil, 0, err
	}
	if number < 1 || number > int(node.PortCount) {
		return nil, 0, fmt.Errorf("%s has ports 1 to %d, not %d", node.Name(), node.PortCount, number)
	}
	return []*Node{node}, events.Port(number), nil
}

// Cables returns the cables at a place: NODE:PORT for one, or NODE for all that it has.
func (t *Topology) Cables(place string) (cables []Cable, err error) {
	nodes, number, err := t.Locate(place)
	for _, node := range nodes {
		for i := range node.Ports {
			port := &node.Ports[i]
			if (number == 0 || port.Port == number) && port.Cabled() && !slices.Contains(cables, CableAt(port)) {
				cables = append(cables, CableAt(port))
			}
		}
	}
	if number != 0 && len(cables) == 0 {
		return nil, fmt.Errorf("%s:%d has no cable", nodes[0].Name(), number)
	}
	return cables, err
}

// PortIDs returns the ports that a place stands for, with port 0 for a whole node. Unlike Locate it takes every
// node that the name fits, such as an adapter and the one that replaced it.
func (t *Topology) PortIDs(place string) (portIDs []events.PortID, err error) {
	directory := t.Directory()
	nodes, port := directory.Matching(place), 0
	if name, number, ok := SplitPlace(place); len(nodes) == 0 && ok && number > 0 {
		nodes, port = directory.Matching(name), number
	}
	for _, node := range nodes {
		if port <= int(node.PortCount) {
			portIDs = append(portIDs, node.Ports[port].PortID)
		}
	}
	if len(portIDs) == 0 {
		_, _, err = t.Locate(place)
	}
	return portIDs, err
}

// Losing returns what a bridge that sees everything would report if these cables failed together.
// A node that is left with no cable is gone.
func (t *Topology) Losing(cables []Cable) *events.Observation {
	lost := map[events.PortID]bool{}
	var portIDs []events.PortID
	for _, cable := range cables {
		lost[cable[0]], lost[cable[1]] = true, true
		portIDs = append(portIDs, cable[:]...)
	}
	slices.SortFunc(portIDs, events.PortID.Compare)
	seen := &events.Observation{Trigger: events.OnTrap, Origin: t.Origin}
	for _, id := range slices.Compact(portIDs) {
		remains := func(p events.PortStatus) bool { return p.Cabled() && !lost[p.PortID] }
		if slices.ContainsFunc(t.Nodes[id.Node].Ports, remains) {
			seen.Ports = append(seen.Ports, events.PortStatus{PortID: id})
		} else {
			seen.Gone = append(seen.Gone, id.Node)
		}
	}
	seen.Gone = slices.Compact(seen.Gone)
	return seen
}
