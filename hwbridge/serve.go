package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// serve turns a packet that came unasked into our answer, and says whether to send it.
func (b *Bridge) serve(packet *mad.Packet) bool {
	switch {
	case packet.Class() == mad.SubnAdm:
		if !b.takeover.broadcasts.take(packet) {
			b.sa.take(packet)
		}
		return false
	case packet.Class() == mad.PerfMgt:
		b.takeCounters(packet)
		return false
	case !packet.IsSMP():
		return false
	case packet.Method() == mad.Trap:
		b.noteTrap(packet)
		b.sa.forwardTrap(packet.Data())
		packet.Repress()
		packet.SetMKey(b.Keys.MKey)
	case packet.Attribute() == mad.AttrSMInfo:
		return b.takeSMInfo(packet)
	case packet.ExpectsAnswer():
		packet.Answer(mad.Unsupported)
	default:
		return false
	}
	return true
}
