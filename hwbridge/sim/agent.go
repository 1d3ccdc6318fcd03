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
	if n.fault == Mute || entry.addressed().info.CheckKey(request) == mad.KeyFailed {
		return 0, false
	}
	if set && n.fault == Stubborn && request.Attribute() != mad.AttrSwitchInfo {
		return mad.BadValue, true
	}
	switch attribute := request.Attribute(); {
	case attribute == mad.AttrSMInfo:
		return entry.addressed().smInfo(set, request.Modifier(), data)
	case attribute == mad.AttrPortInfo:
		return entry.portInfo(set, request.Modifier(), request.Key(), data), true
	case attribute == mad.AttrSwitchInfo && n.IsSwitch():
		return n.switchInfo(set, data), true
	case attribute == mad.AttrTableBlock && n.IsSwitch():
		if set {
			f.writes.Blocks++
		}
		return n.tableBlock(set, request.Modifier(), data), true
	case attribute == mad.AttrGroupBlock && n.IsSwitch():
		return n.groupBlock(set, request.Modifier(), data), true
	case attribute == mad.AttrKeyBlock:
		return entry.keyBlock(set, request.Modifier(), data), true
	case attribute == mad.AttrLevelMap && set:
		return entry.mapLevels(request.Modifier(), data), true
	case attribute == mad.AttrArbitration && set:
		return entry.arbitrate(request.Modifier(), data), true
	case set:
		return mad.Unsupported, true
	case attribute == mad.AttrNodeInfo:
		*data = entry.identity().nodeInfo().Encode()
	case attribute == mad.AttrDescription:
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
		Type: mad.TypeOf(n.Kind), PortCount: n.PortCount, System: n.System, GUID: n.GUID, PortGUID: p.guid(),
		Keys: uint16(cmp.Or(n.Keys, endKeys)), Revision: n.Revision, Device: n.Device, LocalPort: p.spec.Port, Vendor: n.Vendor,
	}
}

func (n *node) switchInfo(set bool, data *mad.Data) mad.Status {
	if want := mad.DecodeSwitchInfo(data); set {
		if uint16(want.Top) >= n.info.Capacity {
			return mad.BadValue
		}
		n.info.GroupTop = want.GroupTop
		n.info.Top, n.info.Lifetime, n.info.Changed = want.Top, want.Lifetime, n.info.Changed && !want.Changed
	}
	*data = n.info.Encode()
	return mad.OK
}

func (n *node) tableBlock(set bool, block mad.Modifier, data *mad.Data) mad.Status {
	first := int(block) * events.BlockSize
	if first >= int(n.info.Capacity) {
		return mad.BadValue
	}
	for set && len(n.table) < first+events.BlockSize {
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
	n, number, extended := p.node, int(modifier&^mad.KnowsExtendedSpeeds), modifier&mad.KnowsExtendedSpeeds != 0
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
	if info.Protection > 0 && key != info.Key {
		info.Key = 0
	}
	if info.LocalPort = p.spec.Port; !extended {
		info = info.WithoutExtendedSpeed()
	}
	*data = info.Encode()
	return mad.OK
}

func (p *port) configure(want mad.PortInfo) bool {
	info := &p.info
	if want.Physical != 0 || want.MTU > info.MTUCap || want.Lanes > info.LaneCap || want.Lanes == 0 || !p.mayBecome(want) {
		return false
	}
	if p.addressed() == p {
		p.spec.LID, p.spec.LMC = want.LID, want.LMC
		info.LID, info.LMC, info.Prefix = want.LID, want.LMC, want.Prefix
		info.Manager, info.ManagerLevel = want.Manager, want.ManagerLevel
		info.Key, info.Protection, info.KeyLease = want.Key, want.Protection, want.KeyLease
	}
	info.ChecksIn, info.ChecksOut = want.ChecksIn, want.ChecksOut
	if want.Reregister {
		p.reregistered++
	}
	info.MTU, info.Lanes, info.QueueLife = want.MTU, want.Lanes, want.QueueLife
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
		return p.info.State == mad.Armed && far.State >= mad.Armed && far.MTU == want.MTU && far.Lanes == want.Lanes
	}
	return false
}
