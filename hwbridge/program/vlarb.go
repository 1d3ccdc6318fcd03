package program

import (
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// vlWeight is a VL's turn at a link, in units of 64 bytes: one packet of the largest MTU.
const vlWeight = 64

// vlArbWrites returns tables in which each VL has one entry of low priority, and none has any other.
func vlArbWrites(p *subnet.Port) (writes []write) {
	var equal, empty mad.VLArb
	for vl := range dataVLs(p) {
		equal[vl].VL, equal[vl].Weight = vl, vlWeight
	}
	add := func(first mad.Modifier, capacity uint8, head mad.VLArb) {
		if p.Node.IsSwitch() {
			first |= mad.Modifier(p.Number)
		}
		if capacity > 0 {
			writes = append(writes, write{mad.AttrVLArb, first, head.Encode()})
		}
		if int(capacity) > len(head) {
			writes = append(writes, write{mad.AttrVLArb, first + mad.NextBlock, empty.Encode()})
		}
	}
	add(mad.LowPriority, p.Info.VLArbLowCap, equal)
	add(mad.HighPriority, p.Info.VLArbHighCap, empty)
	return writes
}
