package takeover

import (
	"iter"
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// powerOn is the PKey that a port holds until an SM writes its table.
const powerOn = events.DefaultPartition | events.Full

// arrivals finds the end ports that a takeover did not read, since they were unplugged or not yet active.
type arrivals struct {
	generation int
	seen       map[events.GUID]bool
	latest     []events.GUID      // first seen by the latest Keep
	agreed     []events.Partition // that were in the log, and that the ports agreed with at the takeover
}

// first says whether this is the first call for a port since the subnet was last read afresh.
func (a *arrivals) first(s *subnet.Subnet, p *subnet.Port) bool {
	if a.generation != s.Generation {
		a.generation, a.seen = s.Generation, map[events.GUID]bool{}
	}
	known := a.seen[p.GUID]
	if !known {
		a.seen[p.GUID], a.latest = true, append(a.latest, p.GUID)
	}
	return !known
}

// fromFabric says whether partitions follow from the ports that were read, and so say nothing of any other.
func (a *arrivals) fromFabric(partitions []events.Partition) bool {
	kept := func(p events.Partition) bool { return p.Kept }
	return len(partitions) == 0 || slices.ContainsFunc(partitions, kept) || reflect.DeepEqual(partitions, a.agreed)
}

// newPorts returns those among some nodes' end ports that may hold what another SM gave them.
func (t *Takeover) newPorts(nodes iter.Seq[*subnet.Node]) (ports []*subnet.Port) {
	for n := range nodes {
		for p := range n.AllPorts {
			if !p.NeedsLID() || t.Subnet.Nodes[n.GUID] != n {
				continue
			}
			isNew := t.arrivals.first(t.Subnet, p)
			if isNew && !(p.Running() && t.wasOurs(p)) {
				ports = append(ports, p)
			}
		}
	}
	hasLID := func(p *subnet.Port) bool { return p.Info.LID.Valid() }
	if len(ports) == 0 || !slices.ContainsFunc(ports, hasLID) && !anyRunning(t.Subnet) {
		return nil // the whole fabric has just been powered on
	}
	slices.SortFunc(ports, func(a, b *subnet.Port) int { return a.ID().Compare(b.ID()) })
	return ports
}

func anyRunning(s *subnet.Subnet) bool {
	for _, n := range s.Nodes {
		for p := range n.AllPorts {
			if p.Running() {
				return true
			}
		}
	}
	return false
}

// Admit returns partitions in which more ports have the PKeys that they come with. It changes none that an operator
// gave, and nothing for a port that they name.
func (t *Takeover) Admit(partitions []events.Partition, ports []*subnet.Port) ([]events.Partition, error) {
	if len(ports) == 0 || !t.arrivals.fromFabric(partitions) {
		return partitions, nil
	}
	// What commands have said lies on top of this, so a port does not keep a PKey that one took from it.
	edited := projector.WithConfig(t.State, events.Config{Partitions: partitions})
	unedited := projector.WithConfig(projector.NewState(), edited.Config)
	pkeys, configured := edited.PKeys(), unedited.PKeys()
	ports = slices.DeleteFunc(slices.Clone(ports), func(p *subnet.Port) bool { return configured.Names(p.GUID) })
	tables := subnet.WithEnforcers(ports)
	if err := t.readPKeys(tables); err != nil {
		return nil, err
	}
	var held []projector.HeldPKeys
	var blank, disputed []string
	for _, p := range ports {
		keys, agree := witnessedPKeys(p)
		switch {
		case !agree:
			disputed = append(disputed, p.Name())
		case isPowerOn(keys):
			blank = append(blank, p.Name())
		}
		given := p.Partitions(pkeys)
		// The file says who is in its partitions. This port may have been removed from one while it was unplugged.
		keys = slices.DeleteFunc(keys, func(key events.PKey) bool {
			return isConfigured(partitions, key) && !slices.Contains(given, key)
		})
		if !isPowerOn(keys) && !slices.Equal(keys, given) {
			held = append(held, projector.HeldPKeys{Port: p.GUID, Kind: p.Node.Kind, Keys: keys})
		}
	}
	for _, p := range tables {
		if p.State() != events.Active {
			p.PKeys = nil // it may yet restart unnoticed, so it is read again once it is armed
		}
	}
	if len(held) > 0 {
		partitions = projector.WithPorts(unedited.Partitions(), held)
	}
	if len(disputed) > 0 {
		t.Logger.Warn("new ports keep only the PKeys that their switch ports have too; "+Advice, "ports", disputed)
	}
	if len(blank) > 0 && projector.Isolates(edited.Partitions()) {
		t.Logger.Warn("new ports have no PKeys to keep, so they are in no tenant's partition; "+Advice, "ports", blank)
	}
	return partitions, nil
}

// isConfigured says whether an operator gave the members of a tenant's partition.
func isConfigured(partitions []events.Partition, key events.PKey) bool {
	has := func(p events.Partition) bool { return p.Key == key.Number() && !p.Kept }
	return key.Number() != events.DefaultPartition && slices.ContainsFunc(partitions, has)
}

// witnessedPKeys returns the PKeys that both an end port and its switch port have, and whether neither has more.
// Neither will do alone: a host may write its own table, and a switch port keeps that of the host that it had last.
func witnessedPKeys(p *subnet.Port) (keys []events.PKey, agree bool) {
	own := usedPKeys(p)
	witness := own
	if p.Enforcer() != nil {
		witness = usedPKeys(p.Enforcer())
	}
	for _, key := range own {
		if !slices.Contains(witness, key) {
			key = key.Number()
		}
		if witness.Has(key) && !projector.PKeyTable(keys).Has(key) {
			keys = append(keys, key)
		}
	}
	agree = len(own) == len(witness) && slices.Equal(keys, own)
	if !projector.PKeyTable(keys).Has(events.DefaultPartition) {
		keys = append(keys, events.DefaultPartition)
	}
	return keys, agree
}

// usedPKeys takes a table that could not be read for one that was never written.
func usedPKeys(p *subnet.Port) projector.PKeyTable {
	if p.PKeys == nil {
		return projector.PKeyTable{powerOn}
	}
	return slices.DeleteFunc(projector.PKeyTable(slices.Clone(p.PKeys)), subnet.IsFree)
}

func isPowerOn(keys []events.PKey) bool { return len(keys) == 1 && keys[0] == powerOn }
