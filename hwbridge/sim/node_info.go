package sim

import (
	"cmp"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Copied says what a node has of another.
type Copied int

// What may be copied.
const (
	Nothing  Copied = iota
	Firmware        // all of its NodeInfo
	NodeGUID
	PortGUID // of the first port
)

// A duplicate is what a node answers in place of its own NodeInfo.
type duplicate struct {
	other  *node
	copied Copied
}

// nodeInfo is what a port answers, which may have another node's GUIDs.
func nodeInfo(p *port) mad.NodeInfo {
	info, other := trueNodeInfo(p), p.node.duplicate.other
	switch p.node.duplicate.copied {
	case Firmware:
		return trueNodeInfo(&other.ports[info.LocalPort])
	case NodeGUID:
		info.GUID = other.GUID
	case PortGUID:
		info.PortGUID = other.ports[1].guid()
	}
	return info
}

func trueNodeInfo(p *port) mad.NodeInfo {
	n := p.node
	return mad.NodeInfo{
		Type: mad.TypeOf(n.Kind), PortCount: n.PortCount, LocalPort: p.spec.Port,
		SystemImageGUID: n.System, GUID: n.GUID, PortGUID: p.guid(),
		PartitionCap: uint16(cmp.Or(n.Keys, endPortPKeys)), Revision: n.Revision, Device: n.Device, Vendor: n.Vendor,
	}
}
