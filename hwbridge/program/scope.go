package program

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// unsettledNodes returns those on which an Address or an Activate wave may have work: by the log, by the plan's PKey
// tables, or since they were read again, which may have shown what the log does not keep, such as another MKey.
func unsettledNodes(w *wave) map[events.GUID]*subnet.Node {
	if !w.State.Unsettled.Listed {
		return w.Subnet.Nodes
	}
	nodes := maps.Clone(w.Subnet.Reread)
	for guid := range w.State.Unsettled.GUIDs {
		nodes[guid] = w.Subnet.Nodes[guid]
	}
	for p := range w.pkeys {
		nodes[p.Node.GUID] = p.Node
	}
	maps.DeleteFunc(nodes, func(guid events.GUID, n *subnet.Node) bool { return n == nil || w.Subnet.Nodes[guid] != n })
	return nodes
}

// keepUnsettled leaves for the next such wave all its nodes if this one failed, and else those with a waiting port.
func keepUnsettled(w *wave, err error) {
	failed := err != nil || len(w.applied.Exceptions) > 0
	waiting := func(p subnet.Port) bool { return p.State() == events.Waiting }
	w.Subnet.Reread = map[events.GUID]*subnet.Node{}
	for guid, n := range w.nodes {
		if failed || slices.ContainsFunc(n.Ports, waiting) {
			w.Subnet.Reread[guid] = n
		}
	}
}
