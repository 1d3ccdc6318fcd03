package projector

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// OpenPartitions returns those of a fabric in which all ports may talk to each other.
func OpenPartitions() []events.Partition {
	return []events.Partition{{
		Name: "Default", Key: events.DefaultPartition,
		Members: []events.Member{{Class: events.AllPorts, Full: true}},
		Groups:  []events.Group{events.DefaultPartition.Broadcast()},
	}}
}

// Isolates says whether partitions may keep any two ports apart.
func Isolates(partitions []events.Partition) bool {
	if len(partitions) != 1 {
		return len(partitions) > 1
	}
	k := newPKeys(partitions, events.PortID{})
	return len(k.byPort) > 0 || !slices.Contains(k.usual[events.Host], events.DefaultPartition|events.Full)
}

// PKeys knows the partitions of every port, for one configuration and one place of the manager.
// It never changes, so goroutines may share it.
type PKeys struct {
	partitions []events.Partition

	manager events.PortID
	byClass map[events.PortClass][]grant
	byPort  map[events.GUID][]grant
	usual   map[events.NodeKind][]events.PKey // for a port that no partition names
}

// A grant is a Member of some partition, and its place among them all.
type grant struct {
	key          events.PKey
	place, first int
	out          bool
}

var classOf = map[events.NodeKind]events.PortClass{
	events.Host: events.AllHosts, events.Switch: events.AllSwitches, events.Router: events.AllRouters,
}

func newPKeys(partitions []events.Partition, manager events.PortID) *PKeys {
	k := &PKeys{
		partitions: partitions, manager: manager,
		byPort: map[events.GUID][]grant{}, usual: map[events.NodeKind][]events.PKey{},
		byClass: map[events.PortClass][]grant{events.AllPorts: {{key: events.DefaultPartition}}},
	}
	place := 0
	for _, partition := range partitions {
		for _, member := range partition.Members {
			place++
			given := grant{partition.Key.Number(), place, member.First, member.Out}
			if member.Full {
				given.key |= events.Full
			}
			if member.Class != "" {
				k.byClass[member.Class] = append(k.byClass[member.Class], given)
			} else {
				k.byPort[member.Port] = append(k.byPort[member.Port], given)
			}
		}
	}
	for kind, class := range classOf {
		k.usual[kind] = pkeyTable(slices.Concat(k.byClass[events.AllPorts], k.byClass[class]))
	}
	return k
}

// ManagedFrom returns the same partitions for another place of the manager.
func (k PKeys) ManagedFrom(manager events.PortID) *PKeys {
	k.manager = manager
	return &k
}

// Names says whether any partition lists a port by its GUID.
func (k *PKeys) Names(port events.GUID) bool { return len(k.byPort[port]) > 0 }

// First returns the Member.First with which a host's port is in a partition, or 0.
func (k *PKeys) First(port events.GUID, partition events.PKey) int {
	var last grant
	for _, g := range slices.Concat(k.byClass[events.AllPorts], k.byClass[events.AllHosts], k.byPort[port]) {
		if g.key.Number() == partition && g.place > last.place {
			last = g
		}
	}
	return last.first
}

// Keys returns the PKey table of a host's port, or of port 0 of a switch. The caller must not change it.
// It has each partition once, and always the default. Its first key belongs at index 0.
func (k *PKeys) Keys(kind events.NodeKind, port *events.PortStatus) []events.PKey {
	own, manages := k.byPort[port.GUID], port.PortID == k.manager
	if len(own) == 0 && !manages {
		return k.usual[kind]
	}
	grants := slices.Concat(k.byClass[events.AllPorts], k.byClass[classOf[kind]], own)
	if !manages {
		return pkeyTable(grants)
	}
	table := pkeyTable(append(grants, k.byClass[events.ManagerPort]...))
	if limited := slices.Index(table, events.DefaultPartition); limited >= 0 {
		table[limited] |= events.Full // or no limited member could ask it for a path
	}
	return table
}

// pkeyTable keeps the last grant of each partition. The order is the one in which OpenSM fills a table: by the
// key's low byte, and then its high one.
func pkeyTable(grants []grant) []events.PKey {
	rank := func(g grant) uint16 { return bits.ReverseBytes16(uint16(g.key.Number())) }
	slices.SortFunc(grants, func(a, b grant) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), b.place-a.place) })
	grants = slices.CompactFunc(grants, func(a, b grant) bool { return rank(a) == rank(b) })
	grants = slices.DeleteFunc(grants, func(g grant) bool { return g.out && g.key.Number() != events.DefaultPartition })
	head := grants[len(grants)-1] // the default partition
	for _, g := range grants {
		if g.first > head.first {
			head = g
		}
	}
	table := append(make([]events.PKey, 0, len(grants)), head.key)
	for _, g := range grants {
		if g != head {
			table = append(table, g.key)
		}
	}
	return table
}
