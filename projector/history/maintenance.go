package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// The kinds of change that maintenance makes.
const (
	ToBeDisabled ChangeKind = "is to be disabled"
	ToBeEnabled  ChangeKind = "is to be enabled"
	ToBeReset    ChangeKind = "is to be reset"
	WentAsAsked  ChangeKind = "went down as asked"
	Replaces     ChangeKind = "replaces"
	IsReplaced   ChangeKind = "is replaced"
	NotReplaced  ChangeKind = "is no longer to be replaced"
)

var portChangeKinds = map[events.PortAction]ChangeKind{
	events.DisablePort: ToBeDisabled, events.EnablePort: ToBeEnabled, events.ResetPort: ToBeReset,
}

// Named returns a port with its names.
func Named(t *fabric.Topology, id events.PortID) NamedPort { return named(t, id) }

// namedOrLost is named for a node that may have left.
func namedOrLost(s *projector.State, id events.PortID) NamedPort {
	port := named(s.Topology, id)
	if lost, left := s.Troubles.Lost.Nodes[id.Node]; left {
		port.Name = s.Topology.NameOf(lost.Node)
	}
	return port
}

func portChanges(s *projector.State, asked *events.PortChange) (changes []Change) {
	for _, id := range asked.Ports {
		change := Change{What: portChangeKinds[asked.Action], At: named(s.Topology, id)}
		change.Detail = byWhom(asked.User, asked.Why)
		if far := projector.FarPort(s, id); far.Node != 0 {
			change.Peer = namedOrLost(s, far)
		}
		changes = append(changes, change)
	}
	return changes
}

func replaceChanges(s *projector.State, asked *events.Replace) []Change {
	old, who := namedOrLost(s, events.PortID{Node: asked.Old}), byWhom(asked.User, asked.Why)
	if asked.Undo {
		return []Change{{What: NotReplaced, At: old, Detail: who}}
	}
	next := named(s.Topology, events.PortID{Node: asked.New})
	return []Change{
		{What: Replaces, At: next, Detail: fmt.Sprintf("%v, %s", asked.Old, who)},
		{What: IsReplaced, At: old, Detail: fmt.Sprintf("with %v, %s", asked.New, who), Minor: true},
	}
}

// markIntended takes the cables that went down by an operator's request out of the failures.
func markIntended(s *projector.State, changes []Change) {
	for i := range changes {
		c := &changes[i]
		request := cmp.Or(s.Maintenance.Ports[c.At.PortID], s.Maintenance.Ports[c.Peer.PortID])
		written := request.Done || request.Tries > 0
		if written && request.Action != events.EnablePort && (c.What == WentDown || c.What == WasReset) {
			c.What, c.Detail = WentAsAsked, fmt.Sprintf("by event %d", request.Seq)
		}
	}
}

// byNode puts a node's change before those of its ports, which become minor, unless they were named singly.
func byNode(t *fabric.Topology, ofPorts []Change, singly []events.PortID) (changes []Change) {
	ports := map[events.GUID]int{}
	for _, change := range ofPorts {
		if !slices.Contains(singly, change.At.PortID) {
			ports[change.At.Node]++
		}
	}
	told := map[events.GUID]bool{}
	for _, change := range ofPorts {
		node := change.At.Node
		change.Minor = ports[node] > 1 && !slices.Contains(singly, change.At.PortID)
		if change.Minor && !told[node] {
			whole := named(t, events.PortID{Node: node})
			changes = append(changes, Change{What: change.What, At: whole, Detail: change.Detail})
			told[node] = true
		}
		changes = append(changes, change)
	}
	return changes
}
