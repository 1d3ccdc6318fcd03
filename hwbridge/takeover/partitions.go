package takeover

import (
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// A Problem is why the PKey table of a port cannot be kept as it is.
type Problem struct {
	Port *subnet.Port
	Why  string
}

// fabricPartitions returns partitions that give running ports the PKey tables that those have, or nil if the ones in
// force do. Broadcast groups are as the former master had them, where it told us.
func (t *Takeover) fabricPartitions(running []*subnet.Port) (_ []events.Partition, problems []Problem, _ error) {
	if err := t.readPKeys(subnet.WithEnforcers(running)); err != nil {
		return nil, nil, err
	}
	configured := t.State.Partitions()
	partitions, pkeys, agree := configured, t.State.PKeys(), true
	var held []projector.HeldPKeys
	for _, p := range running {
		table, why := certainPKeys(p)
		if why != "" {
			problems = append(problems, Problem{p, why})
		}
		if table != nil {
			held = append(held, projector.HeldPKeys{Port: p.GUID, Kind: p.Node.Kind, Keys: table})
			agree = agree && t.leavesAlone(pkeys, p, table)
		}
	}
	if !agree {
		partitions = projector.PartitionsOf(held, configured)
	}
	partitions = t.broadcasts.applyTo(partitions)
	if reflect.DeepEqual(partitions, configured) {
		return nil, problems, nil
	}
	if len(t.State.Config.Partitions) == 0 {
		partitions[0].Kept = true
	}
	return partitions, problems, nil
}

func (t *Takeover) readPKeys(ports []*subnet.Port) error {
	return discovery.ReadAllPKeys(t.MADs, t.Subnet, ports)
}

// leavesAlone says whether a configuration leaves a port's table as it is. An SM's port may have what SELF gets.
func (t *Takeover) leavesAlone(config *projector.PKeys, p *subnet.Port, table subnet.PKeyTable) bool {
	used := slices.DeleteFunc(slices.Clone(table), subnet.IsFree)
	lacks := func(key events.PKey) bool { return !slices.Contains(used, key) }
	keeps := func(sm events.PortID) bool {
		given := p.Partitions(config.ManagedFrom(sm))
		common := slices.DeleteFunc(slices.Clone(given), lacks)
		return table[0] == given[0] && len(common) == len(used) && len(used) == min(len(given), len(table))
	}
	isSM := p == t.Subnet.Origin || p.Info.MasterSMLID == p.Info.LID
	return keeps(events.PortID{}) || isSM && keeps(p.ID())
}

// certainPKeys returns the table of an end port, less what it cannot use, and why we cannot keep it whole, if so.
// A host may write its own table, so where a switch port enforces another, only what both have counts.
func certainPKeys(p *subnet.Port) (table subnet.PKeyTable, why string) {
	var enforced subnet.PKeyTable
	enforcer := p.Enforcer()
	if enforcer != nil && (enforcer.Info.EnforceInbound || enforcer.Info.EnforceOutbound) {
		enforced = enforcer.PKeys
	}
	if p.PKeys == nil {
		return enforced, "ports do not tell their PKey tables"
	}
	table = slices.Clone(p.PKeys)
	for at, key := range table {
		switch {
		case subnet.IsFree(key):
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
	if why == "" && (!slices.ContainsFunc(table, subnet.IsDefault) || subnet.IsFree(table[0])) {
		why = "ports lack the default partition, or a PKey at index 0"
	}
	return table, why
}
