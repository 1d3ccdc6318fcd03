package subnet

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// PKeyCap returns the length of the port's PKey table.
func (p *Port) PKeyCap() int {
	if p.IsEndPort() {
		return p.Node.Keys
	}
	return p.Node.PortKeys
}

// PKeyModifier returns the attribute modifier for the block of the port's PKey table that has this index.
func (p *Port) PKeyModifier(index int) mad.Modifier {
	if p.Node.IsSwitch() {
		return mad.PKeyModifier(p.Number, index)
	}
	return mad.PKeyModifier(0, index)
}

// Partitions returns the PKeys that a configuration gives an end port.
func (p *Port) Partitions(config *projector.PKeys) []events.PKey {
	return config.Keys(p.Node.Kind, &events.PortStatus{PortID: p.ID(), GUID: p.GUID})
}

// Enforcer returns the switch port that can hold a host to its partitions, or nil.
func (p *Port) Enforcer() *Port {
	if p.Node.IsSwitch() || p.Peer == nil || !p.Peer.Node.IsSwitch() || p.Peer.PKeyCap() == 0 {
		return nil
	}
	return p.Peer
}

// LoggedPKeys returns the port's table as the log tells it, or nil if that has not been read.
func (p *Port) LoggedPKeys() *events.PKeyTable {
	if p.PKeys == nil {
		return nil
	}
	table := new(events.PKeyTable)
	for at, key := range p.PKeys {
		if !IsFree(key) {
			gap := make([]events.PKey, at-len(table.Keys))
			table.Keys = append(append(table.Keys, gap...), key)
		}
	}
	if !p.IsEndPort() {
		table.Inbound, table.Outbound = p.Info.EnforceInbound, p.Info.EnforceOutbound
	}
	return table
}

// WithEnforcers returns end ports, each followed by its Enforcer if it has one.
func WithEnforcers(endPorts []*Port) (ports []*Port) {
	for _, p := range endPorts {
		ports = append(ports, p)
		if p.Enforcer() != nil {
			ports = append(ports, p.Enforcer())
		}
	}
	return ports
}
