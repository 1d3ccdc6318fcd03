package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// serve turns a packet that came unasked into our answer, and says whether to send it.
func (b *Bridge) serve(packet *mad.Packet) bool {
	switch management := packet.Class() != mad.Administration; {
	case management && packet.Method() == mad.Trap:
		b.noteTrap(packet)
		packet.Repress()
	case management && packet.Method() == mad.Get && packet.Attribute() == mad.AttrSMInfo && b.view.origin != nil:
		*packet.Data() = b.smInfo().Encode()
		packet.Answer(mad.OK)
	case !management:
		b.admin.Answer(b.State, b.view.prefix, packet)
	case packet.ExpectsAnswer():
		packet.Answer(mad.Unsupported)
	default:
		return false
	}
	return true
}
