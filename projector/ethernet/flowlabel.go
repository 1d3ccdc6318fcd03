package ethernet

import "github.com/fabricctl/fabricctl/events"

// FlowLabel is the 20-bit value from which Linux derives a connection's source port. 0 means unset.
type FlowLabel uint32

// Port returns the source port that Linux gives a connection with this label.
func (l FlowLabel) Port() events.UDPPort {
	return events.FirstUDPPort | events.UDPPort(l&0x3FFF^l>>14&0x3F)
}

// LabelFor returns a label that yields a port.
func LabelFor(p events.UDPPort) FlowLabel {
	if p == events.FirstUDPPort {
		return 1<<14 | 1 // the two halves cancel, and it is not 0
	}
	return FlowLabel(p - events.FirstUDPPort)
}
