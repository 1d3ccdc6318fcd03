package sim

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Entries in the tables of partitions.
const endKeys, switchKeys = 64, 32

// keyTable is a port's table of partitions. The zero value is that of power-on.
type keyTable struct{ keys []events.PKey }

// partitions returns the port's table. At power-on a port is a full member of the default partition alone.
func (p *port) partitions() []events.PKey {
	if p.keys == nil {
		room := switchKeys
		if p.addressed() == p {
			room = cmp.Or(p.node.Keys, endKeys)
		}
		p.keys = make([]events.PKey, room)
		p.keys[0] = events.DefaultPartition | events.Full
	}
	return p.keys
}

// keyBlock serves a request that came in by this port.
func (p *port) keyBlock(set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	number, first := int(modifier>>16), int(modifier&0xffff)*mad.PKeyBlockSize
	if p.node.IsSwitch() {
		if number >= len(p.node.ports) {
			return mad.BadValue
		}
		p = &p.node.ports[number]
	}
	table := p.partitions()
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

// PKeyTable returns a port's table, and whether it drops the packets of other partitions both ways.
func (f *Fabric) PKeyTable(end events.PortID) (table []events.PKey, enforced bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(end)
	return slices.Clone(p.partitions()), p.info.EnforceInbound && p.info.EnforceOutbound
}

// Settings returns what a port would answer for PortInfo, and how often it was told to register again.
func (f *Fabric) Settings(end events.PortID) (info mad.PortInfo, reregistered int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.port(end).info, f.port(end).reregistered
}

// Tamper changes a port's settings, as another manager would.
func (f *Fabric) Tamper(end events.PortID, change func(*mad.PortInfo)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.port(end).info)
}

// SetPKey changes an entry of a port's table, as the port's own host could.
func (f *Fabric) SetPKey(end events.PortID, index int, key events.PKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.port(end).partitions()[index] = key
}
