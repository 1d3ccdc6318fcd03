package sim

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// vendorFeatures are what Nvidia's manager may have turned on in a node. They are only reported.
type vendorFeatures struct {
	adaptive mad.AdaptiveInfo
	virtual  mad.VirtualInfo
}

// SetAdaptive makes a switch one of Nvidia's, with adaptive routing on or off.
func (f *Fabric) SetAdaptive(guid events.GUID, enabled bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes[guid].Vendor, f.nodes[guid].adaptive.Enabled = mad.Nvidia, enabled
}

// SetVirtualPorts makes a host's adapter one of Nvidia's, with so many virtual ports.
func (f *Fabric) SetVirtualPorts(end events.PortID, ports uint16) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(end)
	p.node.Vendor, p.info.Virtualizes, p.node.virtual = mad.Nvidia, true, mad.VirtualInfo{Top: ports, Enabled: true}
}

// implyVendor makes a node with FDR10 one of Nvidia's, if the topology does not say whose it is.
func (n *node) implyVendor() {
	fdr10 := slices.ContainsFunc(n.Ports, func(p events.PortStatus) bool { return p.Speed == "FDR10" })
	if !fdr10 || n.Device != 0 {
		return
	}
	n.Vendor, n.Device = mad.Nvidia, mad.ConnectX3
	if n.IsSwitch() {
		n.Device = mad.SwitchX
	}
}

// vendorInfo serves a Get of an attribute that the specification does not have.
func (p *port) vendorInfo(attribute mad.Attribute, modifier mad.Modifier, data *mad.Data) mad.Status {
	switch n := p.node; {
	case attribute == mad.AttrAdaptiveInfo && n.IsSwitch() && n.Vendor == mad.Nvidia:
		*data = n.adaptive.Encode()
	case attribute == mad.AttrVirtualInfo && p.info.Virtualizes:
		*data = n.virtual.Encode()
	case attribute == mad.AttrExtendedPortInfo && mad.HasExtendedPortInfo(n.Node.Node) && int(modifier) < len(n.ports):
		*data = mad.ExtendedPortInfo{FDR10: n.ports[modifier].spec.Speed == "FDR10"}.Encode()
	default:
		return mad.Unsupported
	}
	return mad.OK
}
