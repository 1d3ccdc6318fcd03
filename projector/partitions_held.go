package projector

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// HeldPKeys is the PKey table that was read from an end port.
type HeldPKeys struct {
	Port events.GUID
	Kind events.NodeKind
	Keys []events.PKey
}

// PartitionsOf returns partitions that give ports the tables that they hold. Names and groups are those of known
// partitions with the same PKeys. Any other gets a broadcast group, since no table tells whether it carries IPoIB.
//
// Any other port is only in the default partition, as a full member if all of its kind are so now.
func PartitionsOf(tables []HeldPKeys, known []events.Partition) []events.Partition {
	open := map[events.NodeKind]bool{}
	for _, table := range tables {
		allSoFar, seen := open[table.Kind]
		open[table.Kind] = (allSoFar || !seen) && slices.Contains(table.Keys, events.DefaultPartition|events.Full)
	}
	members := map[events.PKey][]events.Member{events.DefaultPartition: {{Class: events.AllPorts}}}
	for _, kind := range []events.NodeKind{events.Host, events.Switch, events.Router} {
		if open[kind] {
			all := events.Member{Class: classOf[kind], Full: true}
			members[events.DefaultPartition] = append(members[events.DefaultPartition], all)
		}
	}
	for _, table := range tables {
		for index, key := range table.Keys {
			member := events.Member{Port: table.Port, Full: slices.Contains(table.Keys, key|events.Full)}
			isDefault := key.Number() == events.DefaultPartition
			if key.Number() == 0 || isDefault && member.Full == open[table.Kind] {
				continue
			}
			if index == 0 && !isDefault {
				member.First = 1
			}
			members[key.Number()] = append(members[key.Number()], member)
		}
	}
	described := map[events.PKey]events.Partition{}
	for _, p := range slices.Concat(OpenPartitions(), known) {
		described[p.Key.Number()] = p
	}
	var partitions []events.Partition
	for key, list := range members {
		p, found := described[key]
		if !found {
			p = keptPartition(key)
		}
		p.Members, p.Kept = list, true
		partitions = append(partitions, p)
	}
	// The default partition goes first, as in most files.
	rank := func(p events.Partition) events.PKey { return p.Key % events.DefaultPartition }
	slices.SortFunc(partitions, func(a, b events.Partition) int { return cmp.Compare(rank(a), rank(b)) })
	return partitions
}

// WithPorts returns partitions that also give more ports their tables, which have no gaps. It edits a copy.
func WithPorts(partitions []events.Partition, tables []HeldPKeys) []events.Partition {
	partitions = slices.Clone(partitions)
	for i := range partitions {
		partitions[i].Members = slices.Clip(partitions[i].Members)
	}
	for _, table := range tables {
		for index, key := range table.Keys {
			at := slices.IndexFunc(partitions, func(p events.Partition) bool { return p.Key.Number() == key.Number() })
			if at < 0 {
				at, partitions = len(partitions), append(partitions, keptPartition(key.Number()))
			}
			member := events.Member{Port: table.Port, Full: key.IsFull()}
			if index == 0 && key.Number() != events.DefaultPartition {
				member.First = 1
			}
			partitions[at].Members, partitions[at].Kept = append(partitions[at].Members, member), true
		}
	}
	return partitions
}

func keptPartition(key events.PKey) events.Partition {
	return events.Partition{Name: "kept-" + key.String(), Key: key, Groups: []events.Group{key.Broadcast()}}
}
