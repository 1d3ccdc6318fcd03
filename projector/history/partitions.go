package history

import (
	"fmt"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// What an operator does to partitions and to the configuration, and what that does to a port.
const (
	GotMembers    ChangeKind = "got members"
	LostMembers   ChangeKind = "lost members"
	WasRemoved    ChangeKind = "was removed"
	WasReloaded   ChangeKind = "was reloaded"
	JoinedFully   ChangeKind = "became a full member of"
	JoinedLimited ChangeKind = "became a limited member of"
	LeftPartition ChangeKind = "left partition"
)

func editChanges(s *projector.State, asked *events.PartitionEdit) []Change {
	whole := Change{What: GotMembers, Detail: byWhom(asked.User, asked.Why)}
	whole.At.Name = "partition " + fabric.Printable(asked.Name)
	if asked.Remove && len(asked.Members) == 0 {
		whole.What = WasRemoved
	} else if asked.Remove {
		whole.What = LostMembers
	}
	return membershipChanges(whole, s, projector.WithEdit(s, asked))
}

func reloadChanges(s *projector.State, config *events.Config) []Change {
	asked := config.Reload
	if asked == nil || projector.IsVoidConfig(s, config) {
		return nil
	}
	detail := fmt.Sprintf("(%s) %s", fabric.Printable(strings.Join(asked.Changed, ", ")), byWhom(asked.User, asked.Why))
	whole := Change{What: WasReloaded, At: NamedPort{Name: "the configuration"}, Detail: detail}
	return membershipChanges(whole, s, projector.WithConfig(s, *config))
}

// membershipChanges follows a change with a minor one for each port and partition that it concerns.
func membershipChanges(whole Change, before, after *projector.State) []Change {
	names := map[events.PKey]string{}
	for _, s := range []*projector.State{before, after} {
		for _, p := range s.Partitions() {
			names[p.Key] = p.Name
		}
	}
	t, changes := before.LastKnown(), []Change{whole}
	for _, port := range projector.ComparePKeys(before, after) {
		at := named(t, port.PortID)
		if lost, left := before.Troubles.Lost.Nodes[port.PortID.Node]; left {
			at.Name = t.NameOf(lost.Node)
		}
		for partition, key := range port.Moves {
			detail := fmt.Sprintf("%s=%v", fabric.Printable(names[partition]), partition)
			change := Change{What: JoinedLimited, At: at, Detail: detail, Minor: true}
			if key == 0 {
				change.What = LeftPartition
			} else if key.IsFull() {
				change.What = JoinedFully
			}
			changes = append(changes, change)
		}
	}
	return changes
}
