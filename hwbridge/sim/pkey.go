package sim

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Entries in the PKey tables.
const endPortPKeys, switchPortPKeys = 64, 32

// pkeysOf returns the port's PKey table. At power-on a port is a full member of the default partition alone.
func pkeysOf(p *port) []events.PKey {
	if p.pkeys == nil {
		size := switchPortPKeys
		if p.addressed() == p {
			size = cmp.Or(p.node.Keys, endPortPKeys)
		}
		p.pkeys = make([]events.PKey, size)
		p.pkeys[0] = events.DefaultPartition | events.Full
	}
	return p.pkeys
}

// servePKeyTable serves an SMP that came in by this port.
func servePKeyTable(p *port, set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	number, first := int(modifier>>16), int(modifier&0xffff)*mad.PKeyBlockSize
	if p.node.IsSwitch() {
		if number >= len(p.node.ports) {
			return mad.BadValue
		}
		p = &p.node.ports[number]
	}
	table := pkeysOf(p)
	if first >= len(table) {
		return mad.BadValue
	}
	if set {
		want := mad.DecodePKeyBlock(data)
		copy(table[first:], want[:])
	}
	var block mad.PKeyBlock
	copy(block[:], table[first:])
	*data = block.Encode()
	return mad.OK
}

// PKeyTable returns the port's PKey table, and whether it drops the packets of other partitions both ways.
func (p Port) PKeyTable() (table []events.PKey, enforced bool) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	return slices.Clone(pkeysOf(p.port)), p.info.EnforceInbound && p.info.EnforceOutbound
}

// SetPKey changes an entry of the port's PKey table, as the port's own host could.
func (p Port) SetPKey(index int, key events.PKey) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	pkeysOf(p.port)[index] = key
}
