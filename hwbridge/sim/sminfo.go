package sim

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

func serveSMInfo(p *port, set bool, what mad.Modifier, data *mad.Data) (_ mad.Status, answers bool) {
	if p.info.CapabilityMask&mad.IsSM == 0 || p.node.fault == Hung {
		return 0, false
	}
	from, own := mad.DecodeSMInfo(data), p.sm.read()
	switch {
	case !set:
	case from.SMKey != own.SMKey:
		own.SMKey = 0
	case what == mad.Handover && from.State == mad.Master:
		p.sm.edit().State = mad.Master
	case what != mad.Acknowledge || from.State != mad.Standby:
		return mad.BadValue, true
	}
	*data = own.Encode()
	return mad.OK, true
}

// SetSM starts another SM on the port, with OpenSM's default SM_Key. It answers SMInfo and accepts a
// handover, but writes nothing. NotActive stops it.
func (p Port) SetSM(state mad.SMState) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	own := p.addressed()
	sm := own.sm.edit()
	sm.GUID, sm.State, sm.SMKey = own.guid(), state, cmp.Or(sm.SMKey, 1)
	own.info.CapabilityMask |= mad.IsSM
	if state == mad.NotActive {
		own.info.CapabilityMask &^= mad.IsSM
	}
	p.f.raise(own, events.TrapLocalChange)
}

// SetSMRank gives the SM on the port its priority and SM_Key.
func (p Port) SetSMRank(priority uint8, key mad.Key) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	sm := p.addressed().sm.edit()
	sm.Priority, sm.SMKey = priority, key
}

// SMInfo returns what the SM on the port says of itself.
func (p Port) SMInfo() mad.SMInfo {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	return p.addressed().sm.read()
}
