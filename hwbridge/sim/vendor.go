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

// implyVendor makes a node with FDR10 one of Nvidia's, if the topology does not say whose it is.
func implyVendor(n *node) {
	fdr10 := slices.ContainsFunc(n.Ports, func(p events.PortStatus) bool { return p.Speed == "FDR10" })
	if !fdr10 || n.Device != 0 {
		return
	}
	n.Vendor, n.Device = mad.Nvidia, mad.ConnectX3
	if n.IsSwitch() {
		n.Device = mad.SwitchX
	}
}

// serveVendorAttribute serves a Get of an attribute that the specification does not have.
func serveVendorAttribute(p *port, attribute mad.Attribute, modifier mad.Modifier, data *mad.Data) mad.Status {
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
