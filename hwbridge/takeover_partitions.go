package hwbridge

import (
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A doubt is why the PKey table of a port cannot be kept as it is.
type doubt struct {
	port *port
	why  string
}

// fabricPartitions returns the configured partitions if they give running ports the PKey tables that those have,
// and otherwise partitions that do. Broadcast groups are as the former master had them, where it told us.
func (b *Bridge) fabricPartitions(running []*port) (_ []events.Partition, doubts []doubt, _ error) {
	var tabled []*port
	for _, p := range running {
		tabled = append(tabled, p)
		if p.guard() != nil {
			tabled = append(tabled, p.guard())
		}
	}
	if err := b.readPKeyTables(tabled); err != nil {
		return nil, nil, err
	}
	configured := b.State.Partitions()
	partitions, ring, agree := configured, b.State.PKeys(), true
	var held []projector.HeldPKeys
	for _, p := range running {
		keys, why := p.certainPKeys()
		if why != "" {
			doubts = append(doubts, doubt{p, why})
		}
		if keys != nil {
			held = append(held, projector.HeldPKeys{Port: p.guid, Kind: p.owner.Kind, Keys: keys})
			agree = agree && b.explains(ring, p, keys)
		}
	}
	if !agree {
		partitions = projector.PartitionsOf(held, configured)
	}
	partitions = b.takeover.broadcasts.applyTo(partitions)
	if reflect.DeepEqual(partitions, configured) {
		return b.State.Config.Partitions, doubts, nil
	}
	return partitions, doubts, nil
}

// readPKeyTables tries twice, since a table that stays unread may stop a takeover.
func (b *Bridge) readPKeyTables(ports []*port) error {
	read := func(p *port, done func()) {
		if path, reachable := b.view.pathTo(p); reachable {
			b.exchange.readKeys(p, path, func(error) { done() }) // one that is not read stays nil
		} else {
			done()
		}
	}
	if err := each(b.exchange, ports, read); err != nil {
		return err
	}
	return each(b.exchange, ports, read)
}

// explains says whether a keyring leaves a port's table as it is. A manager's port may have what SELF gets.
func (b *Bridge) explains(ring *projector.PKeys, p *port, table keyTable) bool {
	keeps := func(manager events.PortID) bool {
		want, _ := table.rearranged(p.partitions(ring.ManagedFrom(manager)))
		return want.equal(table)
	}
	manages := p == b.view.origin || p.info.MasterSMLID == p.info.LID
	return keeps(events.PortID{}) || manages && keeps(p.end())
}

// certainPKeys returns the table of an end port, less what it cannot use, and why we cannot keep it whole, if so.
// A host may write its own table, so where a switch port enforces another, only what both have counts.
func (p *port) certainPKeys() (table keyTable, why string) {
	var enforced keyTable
	if guard := p.guard(); guard != nil && (guard.info.EnforceInbound || guard.info.EnforceOutbound) {
		enforced = guard.keyed.table
	}
	if p.keyed.table == nil {
		return enforced, "ports do not tell their PKey tables"
	}
	table = slices.Clone(p.keyed.table)
	for at, key := range table {
		switch {
		case isFree(key):
		case enforced != nil && !slices.Contains(enforced, key) && !slices.Contains(enforced, key|events.Full):
			why = "ports have PKeys that their switch ports do not allow"
			table[at] = 0
			if slices.Contains(enforced, key.Number()) {
				table[at] = key.Number()
			}
		case slices.Contains(table[:at], key) || slices.Contains(table[:at], key^events.Full):
			why = "ports have a partition twice, as with OpenSM's allow_both_pkeys"
		}
	}
	if why == "" && (!slices.ContainsFunc(table, isDefault) || isFree(table[0])) {
		why = "ports lack the default partition, or a PKey at index 0"
	}
	return table, why
}
