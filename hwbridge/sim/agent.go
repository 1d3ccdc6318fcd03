package sim

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// handle plays a device's management agent: it rewrites the request's data, and says whether it answers.
func (f *Fabric) handle(entry *port, request *mad.MAD) (_ mad.Status, answers bool) {
	n, data, set := entry.node, request.Data(), request.Method() == mad.Set
	if set && request.Attribute() != mad.AttrSMInfo {
		f.writes.Sets++
	}
	if n.fault == Unresponsive || entry.addressed().info.CheckKey(request) == mad.KeyFailed {
		return 0, false
	}
	if set && n.fault == RejectsSets && request.Attribute() != mad.AttrSwitchInfo {
		return mad.BadValue, true
	}
	switch attribute := request.Attribute(); {
	case attribute == mad.AttrSMInfo:
		return entry.addressed().smInfo(set, request.Modifier(), data)
	case attribute == mad.AttrPortInfo:
		return entry.portInfo(set, request.Modifier(), request.MKey(), data), true
	case attribute == mad.AttrSwitchInfo && n.IsSwitch():
		return n.switchInfo(set, data), true
	case attribute == mad.AttrLFT && n.IsSwitch():
		if set {
			f.writes.Blocks++
		}
		return n.tableBlock(set, request.Modifier(), data), true
	case attribute == mad.AttrMFT && n.IsSwitch():
		return n.groupBlock(set, request.Modifier(), data), true
	case attribute == mad.AttrPKeyTable:
		return entry.keyBlock(set, request.Modifier(), data), true
	case attribute == mad.AttrSL2VL && set:
		return entry.mapLevels(request.Modifier(), data), true
	case attribute == mad.AttrVLArb && set:
		return entry.arbitrate(request.Modifier(), data), true
	case set:
		return mad.Unsupported, true
	case attribute == mad.AttrNodeInfo:
		*data = entry.identity().nodeInfo().Encode()
	case attribute == mad.AttrNodeDescription:
		*data = mad.EncodeDescription(n.Description)
	default:
		return entry.vendorInfo(attribute, request.Modifier(), data), true
	}
	return mad.OK, true
}

func (p *port) guid() events.GUID {
	own := p.addressed().spec
	return cmp.Or(own.GUID, own.Node+events.GUID(own.Port))
}

func (p *port) nodeInfo() mad.NodeInfo {
	n := p.node
	return mad.NodeInfo{
		Type: mad.TypeOf(n.Kind), PortCount: n.PortCount, SystemImageGUID: n.System, GUID: n.GUID, PortGUID: p.guid(),
		PartitionCap: uint16(cmp.Or(n.Keys, endKeys)), Revision: n.Revision, Device: n.Device, LocalPort: p.spec.Port, Vendor: n.Vendor,
	}
}

func (n *node) switchInfo(set bool, data *mad.Data) mad.Status {
	if want := mad.DecodeSwitchInfo(data); set {
		if uint16(want.LinearFDBTop) >= n.info.LinearFDBCap {
			return mad.BadValue
		}
		n.info.MulticastFDBTop = want.MulticastFDBTop
		n.info.LinearFDBTop, n.info.LifeTimeValue, n.info.PortStateChange = want.LinearFDBTop, want.LifeTimeValue, n.info.PortStateChange && !want.PortStateChange
	}
	*data = n.info.Encode()
	return mad.OK
}

func (n *node) tableBlock(set bool, block mad.Modifier, data *mad.Data) mad.Status {
	first := int(block) * events.LFTBlockSize
	if first >= int(n.info.LinearFDBCap) {
		return mad.BadValue
	}
	for set && len(n.table) < first+events.LFTBlockSize {
		n.table = append(n.table, leftover)
	}
	for i := range data {
		if set {
			n.table[first+i] = events.Port(data[i])
		}
		data[i] = byte(n.stored(events.LID(first + i)))
	}
	return mad.OK
}

// portInfo serves a request that came in by this port.
func (p *port) portInfo(set bool, modifier mad.Modifier, key mad.Key, data *mad.Data) mad.Status {
	n, number, extended := p.node, int(modifier&^mad.SMSupportsExtendedSpeeds), modifier&mad.SMSupportsExtendedSpeeds != 0
	if number >= len(n.ports) {
		return mad.BadValue
	}
	asked := &n.ports[number]
	if number == 0 && !n.IsSwitch() {
		asked = p
	}
	if set && (!extended || !n.IsSwitch() && asked != p || !asked.configure(mad.DecodePortInfo(data))) {
		return mad.BadValue
	}
	info := asked.info
	if info.MKeyProtectBits > 0 && key != info.MKey {
		info.MKey = 0
	}
	info.LocalPort = p.spec.Port
	if !extended {
		info = info.WithoutExtendedSpeed()
	}
	*data = info.Encode()
	return mad.OK
}

func (p *port) configure(want mad.PortInfo) bool {
	info := &p.info
	if want.PhysicalState != 0 || want.NeighborMTU > info.MTUCap || want.OperationalVLs > info.VLCap || want.OperationalVLs == 0 || !p.mayBecome(want) {
		return false
	}
	if p.addressed() == p {
		p.spec.LID, p.spec.LMC = want.LID, want.LMC
		info.LID, info.LMC, info.GIDPrefix = want.LID, want.LMC, want.GIDPrefix
		info.MasterSMLID, info.MasterSMSL = want.MasterSMLID, want.MasterSMSL
		info.MKey, info.MKeyProtectBits, info.MKeyLeasePeriod = want.MKey, want.MKeyProtectBits, want.MKeyLeasePeriod
	}
	info.EnforceInbound, info.EnforceOutbound = want.EnforceInbound, want.EnforceOutbound
	if want.ClientReregister {
		p.reregistered++
	}
	info.NeighborMTU, info.OperationalVLs, info.HOQLife = want.NeighborMTU, want.OperationalVLs, want.HOQLife
	if want.State > mad.Init {
		info.State = want.State
	} else if want.State == mad.Down && p.peer != nil {
		plug(p, p.peer) // the link starts again
	}
	return true
}

// mayBecome is the link's state machine. Both ends must agree on packet size and lanes before traffic flows.
func (p *port) mayBecome(want mad.PortInfo) bool {
	switch want.State {
	case mad.Unchanged, mad.Down:
		return true
	case mad.Armed:
		return p.info.State == mad.Init && (p.addressed() != p || want.LID.Valid())
	case mad.Active:
		far := cmp.Or(p.peer, p).info
		return p.info.State == mad.Armed && far.State >= mad.Armed && far.NeighborMTU == want.NeighborMTU && far.OperationalVLs == want.OperationalVLs
	}
	return false
}
