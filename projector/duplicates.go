package projector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A Duplicate is a node GUID or port GUID that answers in two places.
type Duplicate struct {
	GUID   events.GUID `json:"guid"`
	First  string      `json:"first"`  // the node that is in use, and where it is
	Second string      `json:"second"` // the port behind which the other is left out
}

func (d Duplicate) String() string {
	return fmt.Sprintf("%v is %s, and also the node behind %s, which is left out", d.GUID, d.First, d.Second)
}

// Duplicates lists them by GUID, once for each cable of a node that is left out.
func Duplicates(t *fabric.Topology) (found []Duplicate) {
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Duplicate != 0 {
				found = append(found, Duplicate{port.Duplicate, holderOf(t, port.Duplicate), t.PortName(port.PortID)})
			}
		}
	}
	slices.SortFunc(found, func(a, b Duplicate) int {
		return cmp.Or(cmp.Compare(a.GUID, b.GUID), cmp.Compare(a.Second, b.Second))
	})
	return found
}

// holderOf names the node that has a GUID, and a port that leads to it.
func holderOf(t *fabric.Topology, guid events.GUID) string {
	holder := t.Nodes[guid]
	for _, node := range t.Nodes {
		for port := range node.Addressed() {
			if port.GUID == guid && holder == nil {
				holder = node
			}
			if port.GUID == guid && port.Cabled() {
				return node.Name() + " behind " + t.PortName(port.Peer)
			}
		}
	}
	if holder == nil {
		return "a node that has just left"
	}
	for _, port := range holder.Ports {
		if far := t.Nodes[port.Peer.Node]; far != nil && far.IsSwitch() {
			return holder.Name() + " behind " + t.PortName(port.Peer)
		}
	}
	return holder.Name()
}
