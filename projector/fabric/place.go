package fabric

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Cable is two joined ports, the lower end first.
type Cable [2]events.End

// CableAt returns the cable in a port that has one.
func CableAt(port *events.PortStatus) Cable {
	if port.End.Compare(port.Peer) > 0 {
		return Cable{port.Peer, port.End}
	}
	return Cable{port.End, port.Peer}
}

// CableName returns both ends by name.
func (t *Topology) CableName(cable Cable) string {
	return t.PortName(cable[0]) + " - " + t.PortName(cable[1])
}

// Cables returns the cables at a place: NODE:PORT for one, or NODE for all that it has.
func (t *Topology) Cables(place string) ([]Cable, error) {
	// Names hold colons too, so the whole text is tried as a node first.
	node, err := t.Find(place)
	if err == nil {
		var cables []Cable
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() && !slices.Contains(cables, CableAt(port)) {
				cables = append(cables, CableAt(port))
			}
		}
		return cables, nil
	}
	colon := strings.LastIndexByte(place, ':')
	number, notPort := strconv.ParseUint(place[colon+1:], 10, 32)
	if colon < 0 || notPort != nil {
		return nil, err
	}
	if node, err = t.Find(place[:colon]); err != nil {
		return nil, err
	}
	if number < 1 || number > uint64(node.PortCount) {
		return nil, fmt.Errorf("%s has ports 1 to %d, not %d", node.Name(), node.PortCount, number)
	}
	port := &node.Ports[number]
	if !port.Cabled() {
		return nil, fmt.Errorf("%s has no cable", t.PortName(port.End))
	}
	return []Cable{CableAt(port)}, nil
}

// Losing returns what a bridge that sees everything would report if these cables failed together.
// A node that is left with no cable is gone.
func (t *Topology) Losing(cables []Cable) *events.Observation {
	lost := map[events.End]bool{}
	var ends []events.End
	for _, cable := range cables {
		lost[cable[0]], lost[cable[1]] = true, true
		ends = append(ends, cable[:]...)
	}
	slices.SortFunc(ends, events.End.Compare)
	seen := &events.Observation{Trigger: events.OnTrap, Origin: t.Origin}
	for _, end := range slices.Compact(ends) {
		remains := func(p events.PortStatus) bool { return p.Cabled() && !lost[p.End] }
		if slices.ContainsFunc(t.Nodes[end.Node].Ports, remains) {
			seen.Ports = append(seen.Ports, events.PortStatus{End: end})
		} else {
			seen.Gone = append(seen.Gone, end.Node)
		}
	}
	seen.Gone = slices.Compact(seen.Gone)
	return seen
}
