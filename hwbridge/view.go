package hwbridge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A view is the fabric as the bridge last read it, with what the log does not keep: each attribute whole,
// for writing it back, and the directed path to each switch.
type view struct {
	devices  map[events.GUID]*device
	switches []*device // in the order of discovery
	origin   *port
	atLID    map[events.LID]*port
	managers map[events.PortID]*port // other ports that claim to run one
	unpolled bool                    // the other managers are due to be asked what they are doing
	voted    bool                    // on the subnet prefix
	tangled  bool                    // a cable changed since the paths were found

	atGUID  map[events.GUID]*port
	changed map[events.GUID]*device // whose PortInfo has changed since the SA's latest snapshot
}

type device struct {
	events.Node
	ports []port // by number

	// Of a switch.
	info    mad.SwitchInfo
	reached bool
	path    mad.DRPath
	entry   *port // by which path arrives; nil on the manager's own switch

	branched bool // its multicast table may hold something
}

type port struct {
	owner   *device
	number  events.Port
	guid    events.GUID
	info    mad.PortInfo
	peer    *port
	stirred bool // it is silent, but its link may have started again since we last asked
	mapped  bool // we have written its lane tables since its link last started
	fdr10   bool // where PortInfo says QDR
	keyed   keyed
	errors  *errorTally // nil until its counters are read, since its link last started

	duplicate events.GUID // the node behind it is left out, since another has this GUID too

	lostHost     bool // it is silent, and led to a host when that last answered
	reregistered bool // we have told it to, since we became master
}

func newView() *view {
	return &view{
		unpolled: true, devices: map[events.GUID]*device{}, managers: map[events.PortID]*port{},
		atLID: map[events.LID]*port{}, atGUID: map[events.GUID]*port{}, changed: map[events.GUID]*device{},
	}
}

func (v *view) add(info mad.NodeInfo) *device {
	d := &device{Node: events.Node{GUID: info.GUID, Kind: info.Type.Kind(), PortCount: info.PortCount}}
	d.ports = make([]port, int(info.PortCount)+1)
	for number := range d.ports {
		d.ports[number] = port{owner: d, number: events.Port(number)}
	}
	v.devices[d.GUID] = d
	if d.isSwitch() {
		v.switches = append(v.switches, d)
	}
	return d
}

// identify takes in what NodeInfo says of a device, and returns the port that answered.
func (v *view) identify(d *device, info mad.NodeInfo) *port {
	d.System, d.Vendor, d.Device = info.SystemImageGUID, info.Vendor, info.Device
	d.Revision, d.Keys = info.Revision, int(info.PartitionCap)
	answered := &d.ports[info.LocalPort]
	v.setGUID(answered.addressed(), info.PortGUID)
	return answered
}

func (v *view) setGUID(p *port, guid events.GUID) {
	if v.atGUID[p.guid] == p {
		delete(v.atGUID, p.guid)
	}
	p.guid = guid
	if guid != 0 {
		v.atGUID[guid] = p
	}
}

func (v *view) remove(gone []*device) {
	for _, d := range gone {
		delete(v.devices, d.GUID)
		for i := range d.ports {
			v.record(&d.ports[i], mad.PortInfo{})
			if p := &d.ports[i]; v.atGUID[p.guid] == p {
				delete(v.atGUID, p.guid)
			}
		}
	}
	v.switches = slices.DeleteFunc(v.switches, func(d *device) bool { return v.devices[d.GUID] != d })
}

// record keeps a port's latest PortInfo.
func (v *view) record(p *port, info mad.PortInfo) {
	if p.addressed() == p {
		if v.atLID[p.info.LID] == p {
			delete(v.atLID, p.info.LID)
		}
		if info.LID.Valid() {
			v.atLID[info.LID] = p
		}
		v.unpolled = v.unpolled || info.MasterSMLID != p.info.MasterSMLID // perhaps by another master's hand
		if info.CapabilityMask&mad.IsSM == 0 || p == v.origin {
			delete(v.managers, p.end())
		} else if v.managers[p.end()] == nil {
			v.managers[p.end()], v.unpolled = p, true
		}
	}
	if info.State <= mad.Init && p.info.State > mad.Init || info.LID != p.info.LID && info.LID == 0 || info.MasterSMLID != p.info.MasterSMLID {
		p.keyed = keyed{} // the device may have started again, or had another master
	}
	if info.State <= mad.Init {
		p.errors, p.lostHost = nil, false
	}
	if info.State < mad.Init {
		p.duplicate = 0
	}
	if info != p.info {
		v.changed[p.owner.GUID] = p.owner
	}
	p.info, p.mapped = info, p.mapped && info.State > mad.Init
}

func sortedDevices(devices map[events.GUID]*device) []*device {
	return slices.SortedFunc(maps.Values(devices), func(a, b *device) int { return cmp.Compare(a.GUID, b.GUID) })
}

func (d *device) isSwitch() bool { return d.Kind == events.Switch }

func (p *port) end() events.PortID { return events.PortID{Node: p.owner.GUID, Port: p.number} }

func (p *port) isUp() bool { return p.info.State >= mad.Init }

// addressed returns the port that has the LID, the GUID and the capabilities for this one.
func (p *port) addressed() *port {
	if p.owner.isSwitch() {
		return &p.owner.ports[0]
	}
	return p
}

// hasAddress says whether the port should have a LID.
func (p *port) hasAddress() bool { return p.addressed() == p && (p.owner.isSwitch() || p.peer != nil) }

func (p *port) modifier() mad.Modifier {
	if p.addressed().info.CapabilityMask&mad.IsExtendedSpeedsSupported != 0 {
		return mad.Modifier(p.number) | mad.SMSupportsExtendedSpeeds
	}
	return mad.Modifier(p.number)
}

func (p *port) name() string {
	return fmt.Sprintf("%s:%d", (&fabric.Node{Node: p.owner.Node}).Name(), p.number)
}
