package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// serve turns a packet that came unasked into our answer, and says whether to send it.
func (b *Bridge) serve(packet *mad.Packet) bool {
	switch {
	case packet.Class() == mad.Administration:
		if !b.takeover.broadcasts.take(packet) {
			b.takeQuery(packet)
		}
		return false
	case packet.Class() == mad.Performance:
		b.takeCounters(packet)
		return false
	case !packet.Manages():
		return false
	case packet.Method() == mad.Trap:
		b.noteTrap(packet)
		b.admin.Relay(packet.Data())
		packet.Repress()
		packet.SetKey(b.Keys.Port)
	case packet.Attribute() == mad.AttrSMInfo:
		return b.takeSMInfo(packet)
	case packet.ExpectsAnswer():
		packet.Answer(mad.Unsupported)
	default:
		return false
	}
	return true
}
