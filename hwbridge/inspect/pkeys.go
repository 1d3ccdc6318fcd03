package inspect

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

func (i *inspection) checkPKeys(p *subnet.Port, keys []events.PKey) {
	held, enforcer := p.PKeys, p.Enforcer()
	if held == nil || enforcer != nil && enforcer.PKeys == nil {
		i.unknown(p, preflight.Partitions, "the partitions of ports that do not tell them")
		return
	}
	want, left := held.Rearranged(keys)
	if len(left) > 0 {
		i.breaks(p, preflight.Partitions, "ports have no room for all their partitions")
	}
	changes := pkeyChanges(held, want)
	for _, what := range changes {
		i.changes(p, preflight.Partitions, what)
	}
	if enforcer == nil {
		return
	}
	if len(changes) == 0 && !enforcer.PKeys.Equal(want.Packed(enforcer.PKeyCap())) {
		i.changes(enforcer, preflight.Partitions, "switch ports get the partitions of their hosts")
	}
	in, out := enforcer.Enforcement(want)
	switch {
	case !enforcer.EnforcementDiffers(want):
	case in || out:
		i.changes(enforcer, preflight.Partitions, "switch ports begin to enforce partitions")
	default:
		i.changes(enforcer, preflight.Partitions, "switch ports cease to enforce partitions")
	}
}

// pkeyChanges words what happens to each partition of a port.
func pkeyChanges(held, want subnet.PKeyTable) (changes []string) {
	add := func(format string, args ...any) { changes = append(changes, fmt.Sprintf(format, args...)) }
	membership := map[bool]string{true: "full", false: "limited"}
	for at, key := range held {
		switch {
		case subnet.IsFree(key) || want[at] == key:
		case slices.Contains(want, key):
			add("%s moves to another index, which breaks the connections in it", key.Number())
		case slices.Contains(want, key^events.Full):
			add("%s members of %s become %s", membership[key.IsFull()], key.Number(), membership[!key.IsFull()])
		default:
			add("ports leave %s, which the configuration does not give them", key.Number())
		}
	}
	for _, key := range want {
		if !subnet.IsFree(key) && !slices.Contains(held, key) && !slices.Contains(held, key^events.Full) {
			add("ports join %s as %s members", key.Number(), membership[key.IsFull()])
		}
	}
	return changes
}
