package history

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// What happens to QoS, and with that to each node.
const (
	WasChanged ChangeKind = "was changed"
	TookQoS    ChangeKind = "took the new QoS"
)

// qosChanges returns those of a wave that puts another QoS in force on a fabric that was running.
func qosChanges(s *projector.State, applied *events.Applied) []Change {
	plan := s.Plan
	awaited := plan.Live && plan.Seq == applied.Plan && applied.Wave == plan.Done+1 && len(applied.Exceptions) == 0
	if !awaited || plan.Step() != events.SetVLs || s.Marks.Settled == 0 || s.QoS.Next.Equal(s.QoS.InForce) {
		return nil
	}
	changes := []Change{{What: WasChanged, At: NamedPort{Name: "QoS"}, Detail: "to " + s.QoS.Next.String()}}
	for _, node := range s.Topology.Sorted() {
		at := named(s.Topology, events.PortID{Node: node.GUID})
		changes = append(changes, Change{What: TookQoS, At: at, Minor: true})
	}
	return changes
}
