package subnet

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// PKeyCap returns the length of the port's PKey table.
func (p *Port) PKeyCap() int {
	if p.IsEndPort() {
		return max(1, p.Node.Keys)
	}
	return int(p.Node.Info.PartitionEnforcementCap)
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

// Enforcement returns whether a cabled switch port should enforce partitions inbound and outbound, given its
// peer's table.
func (p *Port) Enforcement(peers PKeyTable) (in, out bool) {
	enforces := p.Peer.Enforcer() == p && peers.Used() <= p.PKeyCap()
	return enforces && p.Node.Info.InboundEnforcementCap, enforces && p.Node.Info.OutboundEnforcementCap
}

// EnforcementDiffers says whether the port's PortInfo differs from its Enforcement.
func (p *Port) EnforcementDiffers(peers PKeyTable) bool {
	in, out := p.Enforcement(peers)
	return in != p.Info.EnforceInbound || out != p.Info.EnforceOutbound
}
