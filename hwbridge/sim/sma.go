package sim

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// serveSMP plays a device's SMA: it rewrites the request's data, and says whether it answers.
func serveSMP(entry *port, request *mad.MAD, writes *Writes) (_ mad.Status, answers bool) {
	n, data, set := entry.node, request.Data(), request.Method() == mad.Set
	if set && request.Attribute() != mad.AttrSMInfo {
		writes.Sets++
	}
	if n.fault == Unresponsive || entry.addressed().info.CheckKey(request) == mad.KeyFailed {
		return 0, false
	}
	if set && n.fault == RejectsSets && request.Attribute() != mad.AttrSwitchInfo {
		return mad.BadValue, true
	}
	switch attribute := request.Attribute(); {
	case attribute == mad.AttrSMInfo:
		return serveSMInfo(entry.addressed(), set, request.Modifier(), data)
	case attribute == mad.AttrPortInfo:
		return servePortInfo(entry, set, request.Modifier(), request.MKey(), data), true
	case attribute == mad.AttrSwitchInfo && n.IsSwitch():
		return serveSwitchInfo(n, set, data), true
	case attribute == mad.AttrLFT && n.IsSwitch():
		if set {
			writes.Blocks++
		}
		return serveLFT(n, set, request.Modifier(), data), true
	case attribute == mad.AttrMFT && n.IsSwitch():
		return serveMFT(n, set, request.Modifier(), data), true
	case attribute == mad.AttrPKeyTable:
		return servePKeyTable(entry, set, request.Modifier(), data), true
	case attribute == mad.AttrSL2VL && set:
		return setSL2VL(entry, request.Modifier(), data), true
	case attribute == mad.AttrVLArb && set:
		return setVLArb(entry, request.Modifier(), data), true
	case set:
		return mad.Unsupported, true
	case attribute == mad.AttrNodeInfo:
		*data = nodeInfo(entry).Encode()
	case attribute == mad.AttrNodeDescription:
		*data = mad.EncodeDescription(n.Description)
	default:
		return serveVendorAttribute(entry, attribute, request.Modifier(), data), true
	}
	return mad.OK, true
}

func serveSwitchInfo(n *node, set bool, data *mad.Data) mad.Status {
	if set {
		want := mad.DecodeSwitchInfo(data)
		if uint16(want.LinearFDBTop) >= n.info.LinearFDBCap {
			return mad.BadValue
		}
		n.info.MulticastFDBTop = want.MulticastFDBTop
		n.info.LinearFDBTop, n.info.LifeTimeValue = want.LinearFDBTop, want.LifeTimeValue
		n.info.PortStateChange = n.info.PortStateChange && !want.PortStateChange
	}
	*data = n.info.Encode()
	return mad.OK
}
