package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// WithConfig returns a state to read, whose intent has another configuration. The commands' edits lie on top of it.
func WithConfig(s *State, config events.Config) *State {
	trial := *s
	trial.Intent.configure(&config)
	return &trial
}

// WithEdit returns a state to read, whose intent has one more command.
func WithEdit(s *State, asked *events.PartitionEdit) *State {
	trial := *s
	trial.PartitionEdits = s.PartitionEdits.with(asked, s.Seq+1, &s.Intent)
	indexPartitions(&trial.Intent)
	return &trial
}

// indexPartitions follows each change of the partitions, so that nothing else has to read all their members.
func indexPartitions(i *Intent) {
	i.pkeys = nil
	if i.GivesPartitions() {
		i.pkeys = newPKeys(i.Partitions(), events.PortID{})
	}
}

func editPartition(s *State, asked *events.PartitionEdit) Reasons {
	s.PartitionEdits = s.PartitionEdits.with(asked, s.Seq, &s.Intent)
	indexPartitions(&s.Intent)
	expel(s, func(key events.PKey) bool { return key == asked.Key })
	configureGroups(s)
	return PartitionSettings
}

// PassPartitions gives a port the memberships that name another, which loses them. That counts as commands do, so it
// outlasts a file that still names the old port. With 0 for a port, nobody gets them.
func PassPartitions(s *State, from, to events.GUID) (raised Reasons) {
	for _, p := range s.Partitions() {
		given := rosterOf(p.Members)
		if _, named := given.named[from]; !named || from == to {
			continue
		}
		pass := func(port events.GUID, how membership, first int) {
			member := events.Member{Port: port, Full: how == fullMember, First: first}
			raised |= editPartition(s, &events.PartitionEdit{
				Name: p.Name, Key: p.Key, Remove: how == noMember, Members: []events.Member{member},
			})
		}
		if to != 0 {
			pass(to, given.of(from), s.PKeys().First(from, p.Key))
		}
		if given.of(from) > given.rest {
			pass(from, given.rest, 0)
		}
	}
	return raised
}

// expel ends the memberships that ports have in the groups of some partitions, if they are no longer in those.
// A host does not leave by itself: without the PKey it has nothing to leave with.
func expel(s *State, in func(events.PKey) bool) {
	isOutside := outsider(s)
	for _, group := range s.Multicast.Groups {
		if !in(group.Key.Number()) {
			continue
		}
		for id := range group.Members {
			if isOutside(id, group.Key) {
				group.set(events.Membership{PortID: id})
			}
		}
	}
}

// stillAllowed drops the joins that the SA granted just before it learnt that their ports had left a partition.
func stillAllowed(s *State, granted *events.Memberships) *events.Memberships {
	if !s.Pending().Has(PartitionSettings) {
		return granted
	}
	keys, isOutside := map[events.MGID]events.PKey{}, outsider(s)
	for _, group := range granted.Created {
		keys[group.MGID] = group.Key
	}
	changes := slices.DeleteFunc(slices.Clone(granted.Changes), func(change events.Membership) bool {
		key := keys[change.MGID]
		if group := s.Multicast.Groups[change.MGID]; group != nil {
			key = group.Key
		}
		return change.Join != 0 && isOutside(change.PortID, key)
	})
	return &events.Memberships{Created: granted.Created, Changes: changes}
}

func outsider(s *State) func(events.PortID, events.PKey) bool {
	t, pkeys := s.LastKnown(), s.PKeys()
	return func(id events.PortID, key events.PKey) bool {
		port := t.Port(id)
		return port != nil && !PKeyTable(pkeys.Keys(t.Nodes[id.Node].Kind, port)).Has(key)
	}
}

// A PKeyChange is how the partitions of an end port differ between two states.
type PKeyChange struct {
	events.PortID
	Node          *fabric.Node // nil if the port is absent
	GUID          events.GUID
	Before, After PKeyTable
}

// ComparePKeys returns the ports that have other partitions under another intent, by node and number. They include
// those that are absent, if they have ever had a PKey table.
func ComparePKeys(before, after *State) (changes []PKeyChange) {
	t, was, is := before.LastKnown(), before.PKeys(), after.PKeys()
	compare := func(node *fabric.Node, kind events.NodeKind, port *events.PortStatus) {
		change := PKeyChange{port.PortID, node, port.GUID, was.Keys(kind, port), is.Keys(kind, port)}
		if !slices.Equal(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	for _, node := range t.Nodes {
		for port := range node.Addressed() {
			compare(node, node.Kind, port)
		}
	}
	for id := range before.Troubles.Lost.Cables {
		last, port := before.PKeyTables[id], t.Port(id)
		if last.GUID != 0 && (port == nil || !port.Cabled()) {
			compare(nil, last.Kind, &events.PortStatus{PortID: id, GUID: last.GUID})
		}
	}
	slices.SortFunc(changes, func(a, b PKeyChange) int { return a.Compare(b.PortID) })
	return changes
}

// Moves yields each partition in which the port's membership changes, with the PKey that it gets, or 0 if it leaves.
func (c PKeyChange) Moves(yield func(partition, key events.PKey) bool) {
	for _, key := range c.Before {
		if !c.After.Has(key) && !yield(key.Number(), 0) {
			return
		}
	}
	for _, key := range c.After {
		if !slices.Contains(c.Before, key) && !yield(key.Number(), key) {
			return
		}
	}
}
