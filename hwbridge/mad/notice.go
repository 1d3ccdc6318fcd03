package mad

import "github.com/fabricctl/fabricctl/events"

// Notice is the content of a trap.
type Notice struct {
	Generic bool // if not, it is a vendor's and only Issuer has a meaning
	Number  events.TrapNumber
	Issuer  events.LID
	LID     events.LID  // the node that it is about, in the traps that are decoded
	Port    events.Port // in traps 129 to 131
}

func (n *Notice) layout(c codec) {
	const details = 80
	flag(c, 0, &n.Generic)
	bits(c, 48, 16, &n.Issuer)
	if !n.Generic {
		return
	}
	bits(c, 32, 16, &n.Number)
	switch n.Number {
	case events.TrapLinkState:
		bits(c, details, 16, &n.LID)
	case events.TrapLinkIntegrity, events.TrapBufferOverrun, events.TrapFlowControl:
		bits(c, details+16, 16, &n.LID)
		bits(c, details+32, 8, &n.Port)
	case events.TrapLocalChange, events.TrapSystemImage:
		bits(c, details+16, 16, &n.LID)
	}
}

// DecodeNotice reads the attribute.
func DecodeNotice(data *Data) (n Notice) {
	n.layout(codec{data: data})
	return n
}

// LocalChange returns the notice by which a port tells its manager what it is now capable of.
func LocalChange(node NodeType, port PortInfo) Data {
	const capabilitiesAt = 128
	data := Notice{Generic: true, Number: events.TrapLocalChange, Issuer: port.LID, LID: port.LID}.Encode()
	informational := uint8(4)
	c := codec{&data, true}
	bits(c, 1, 7, &informational)
	bits(c, 8, 24, &node)
	bits(c, capabilitiesAt, 32, &port.CapabilityMask)
	return data
}

// Keyless returns a copy of the attribute in which the MKey, if it has one, is blank.
func Keyless(notice Data) Data {
	const keyAt, keySize = 24, 8
	if DecodeNotice(&notice).Number == events.TrapWrongKey {
		clear(notice[keyAt:][:keySize])
	}
	return notice
}

// Encode writes the attribute.
func (n Notice) Encode() (data Data) {
	n.layout(codec{&data, true})
	return data
}
