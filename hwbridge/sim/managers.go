package sim

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// SetManager starts another manager on a port, with OpenSM's default SM_Key. It answers SMInfo and accepts a
// handover, but writes nothing. NotActive stops it.
func (f *Fabric) SetManager(end events.PortID, state mad.SMState) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(end).addressed()
	p.manager.GUID, p.manager.State, p.manager.SMKey = p.guid(), state, cmp.Or(p.manager.SMKey, 1)
	p.info.CapabilityMask |= mad.IsSM
	if state == mad.NotActive {
		p.info.CapabilityMask &^= mad.IsSM
	}
	f.raise(p, events.TrapLocalChange)
}

// SetRank gives the manager on a port its priority and SM_Key.
func (f *Fabric) SetRank(end events.PortID, priority uint8, key mad.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(end).addressed()
	p.manager.Priority, p.manager.SMKey = priority, key
}

// Manager returns what the manager on a port says of itself.
func (f *Fabric) Manager(end events.PortID) mad.SMInfo {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.port(end).addressed().manager
}

func (p *port) smInfo(set bool, what mad.Modifier, data *mad.Data) (_ mad.Status, answers bool) {
	if p.info.CapabilityMask&mad.IsSM == 0 || p.node.fault == Hung {
		return 0, false
	}
	from, own := mad.DecodeSMInfo(data), p.manager
	switch {
	case !set:
	case from.SMKey != own.SMKey:
		own.SMKey = 0
	case what == mad.Handover && from.State == mad.Master:
		p.manager.State = mad.Master
	case what != mad.Acknowledge || from.State != mad.Standby:
		return mad.BadValue, true
	}
	*data = own.Encode()
	return mad.OK, true
}
