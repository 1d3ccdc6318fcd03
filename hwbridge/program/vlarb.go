package program

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// vlArbWrites returns a Set for every block that a port has of its two VLArb tables.
func vlArbWrites(p *subnet.Port, tables *events.VLTables) (writes []write) {
	add := func(first mad.Modifier, capacity uint8, entries []events.VLWeight) {
		if p.Node.IsSwitch() {
			first |= mad.Modifier(p.Number)
		}
		if capacity > 0 {
			writes = append(writes, write{mad.AttrVLArb, first, vlArbBlock(entries, 0)})
		}
		if int(capacity) > len(mad.VLArb{}) {
			writes = append(writes, write{mad.AttrVLArb, first + mad.NextBlock, vlArbBlock(entries, 1)})
		}
	}
	add(mad.LowPriority, p.Info.VLArbLowCap, tables.Low)
	add(mad.HighPriority, p.Info.VLArbHighCap, tables.High)
	return writes
}

func vlArbBlock(entries []events.VLWeight, number int) mad.Data {
	var block mad.VLArb
	for i, entry := range entries {
		if i/len(block) == number {
			at := &block[i%len(block)]
			at.VL, at.Weight = mad.VL(entry.VL), entry.Weight
		}
	}
	return block.Encode()
}
