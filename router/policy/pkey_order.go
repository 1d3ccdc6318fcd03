package policy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A pkeyOrder sees to it that no port gets a PKey while a port that has lost it may still use it. Otherwise two ports
// could talk that may not do so before the change, nor after it.
type pkeyOrder struct {
	state    *projector.State
	shutOut  []PortPKeys                   // switch ports whose hosts are unresponsive
	lost     map[events.PKey]bool          // by those hosts
	blocked  map[events.PKey]events.PortID // by a port that can be neither written to nor shut out
	withheld map[events.PKey]bool
}

func newPKeyOrder(s *projector.State) *pkeyOrder {
	o := &pkeyOrder{s, nil, map[events.PKey]bool{}, map[events.PKey]events.PortID{}, map[events.PKey]bool{}}
	for _, stray := range projector.Strays(s) {
		for _, partition := range stray.Lost {
			if stray.Enforced {
				o.lost[partition] = true
			} else if stray.Linked {
				o.blocked[partition] = stray.PortID
			}
		}
		if stray.Enforced {
			table := s.PKeyTables[stray.Facing].PKeyTable
			table.Keys = common(table.Keys, stray.Given)
			o.shutOut = append(o.shutOut, PortPKeys{Port: s.Topology.Port(stray.Facing), Table: table})
		}
	}
	return o
}

// common returns some keys as far as others allow them too.
func common(keys []events.PKey, others projector.PKeyTable) (both []events.PKey) {
	for _, key := range keys {
		if !others.Covers(key) {
			key = key.Number()
		}
		if key != 0 && others.Covers(key) {
			both = append(both, key)
		}
	}
	return both
}

// usable returns the PKeys that a port is known to have, and its switch port to let through. A newcomer's do not
// count while the partition is blocked.
func (o *pkeyOrder) usable(p PortPKeys) projector.PKeyTable {
	own, enforcer := o.state.PKeyTables[p.Port.PortID], o.state.PKeyTables[p.Port.Peer]
	keys := own.Keys
	if p.Facing != nil && enforcer.Inbound {
		keys = common(keys, enforcer.Keys)
	}
	for partition := range o.blocked {
		if o.state.Newcomers[partition][p.Port.PortID] {
			keys = slices.DeleteFunc(slices.Clone(keys), func(key events.PKey) bool { return key.Number() == partition })
		}
	}
	return keys
}

// without returns a port's tables, less what it would gain in the partitions that are barred. It stays at least a
// limited member of the default partition, and the manager's port a full one.
func (o *pkeyOrder) without(p PortPKeys, barred func(events.PKey) bool) PortPKeys {
	held := append(slices.Clip(o.usable(p)), events.DefaultPartition)
	if p.Port.PortID == o.state.Topology.Origin {
		held = append(held, events.DefaultPartition|events.Full)
	}
	var keys []events.PKey
	for _, key := range p.Table.Keys {
		if key != 0 && (held.Covers(key) || !barred(key.Number())) {
			keys = append(keys, key)
		} else {
			keys = append(keys, common([]events.PKey{key}, held)...)
		}
	}
	isDefault := func(key events.PKey) bool { return key.Number() == events.DefaultPartition }
	at := slices.IndexFunc(keys, isDefault)
	switch {
	case len(keys) == 0:
		keys = []events.PKey{events.DefaultPartition}
	case at > 0 && keys[0].Number() != p.Table.Keys[0].Number():
		keys[0], keys[at] = keys[at], keys[0] // index 0 cannot be empty
	}
	less := tablesFor(o.state, p.Port, keys)
	less.LeftOut = p.LeftOut
	return less
}

// withhold leaves out what must wait until a former member is in reach, or cut off.
func (o *pkeyOrder) withhold(p PortPKeys) PortPKeys {
	if len(o.blocked) == 0 {
		return p
	}
	return o.without(p, func(partition events.PKey) bool {
		_, blocked := o.blocked[partition]
		if blocked {
			o.withheld[partition] = true
		}
		return blocked
	})
}

// split returns the tables of two waves. The first only takes away, and only PKeys that other ports get in the second.
// Links that are not active need no order, since they carry nothing before both waves are over.
func (o *pkeyOrder) split(due []PortPKeys) (first, second []PortPKeys) {
	gained := map[events.PKey]bool{}
	for _, p := range due {
		held := o.usable(p)
		for _, key := range p.Table.Keys {
			if p.Port.State != events.Waiting && key != 0 && !held.Covers(key) {
				gained[key.Number()] = true
			}
		}
	}
	isGained := func(partition events.PKey) bool { return gained[partition] }
	if slices.ContainsFunc(slices.Collect(maps.Keys(o.lost)), isGained) {
		first = o.shutOut
	} else {
		second = o.shutOut
	}
	logged := o.state.PKeyTables
	for _, p := range due {
		lost := logged[p.Port.PortID].Lost(p.Table.Keys)
		if p.Facing != nil {
			lost = append(lost, logged[p.Port.Peer].Lost(p.Table.Keys)...)
		}
		if p.Port.State != events.Waiting && slices.ContainsFunc(lost, isGained) {
			less := o.without(p, isGained)
			first = append(first, less)
			if less.Table.Equal(p.Table) {
				continue
			}
		}
		second = append(second, p)
	}
	return first, second
}

// report returns the partitions that were withheld from some port, and a note on each.
func (o *pkeyOrder) report() (partitions []events.PKey, notes []string) {
	partitions = slices.Sorted(maps.Keys(o.withheld))
	for _, partition := range partitions {
		const format = "partition %v gets no new member while %s, which has left it, is out of reach and may still use it"
		notes = append(notes, fmt.Sprintf(format, partition, o.state.LastKnown().PortName(o.blocked[partition])))
	}
	return partitions, notes
}
