package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// VLSets has, for each SL, bit n set if its packets leave a port on VL n from any input port.
type VLSets [16]uint16

func vlSetsOf(p *port) (sets VLSets) {
	add := func(sl2vl mad.SL2VL) {
		for sl, vl := range sl2vl {
			sets[sl] |= 1 << vl
		}
	}
	if len(p.sl2vl) == 0 || p.node.IsSwitch() && len(p.sl2vl) < len(p.node.ports) {
		add(mad.SL2VL{})
	}
	for _, sl2vl := range p.sl2vl {
		add(sl2vl)
	}
	return sets
}

// VLs returns the VLs on which each SL leaves the port, and the weight of each VL in both VLArb tables together.
func (p Port) VLs() (sets VLSets, weights [16]int) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	for priority, room := range map[mad.Modifier]uint8{
		mad.LowPriority: p.info.VLArbLowCap, mad.HighPriority: p.info.VLArbHighCap,
	} {
		var data mad.Data
		serveVLArb(p.port, false, priority|mad.Modifier(p.spec.Port), &data)
		entries := mad.DecodeVLArb(&data)
		for _, entry := range entries[:min(int(room), len(entries))] {
			weights[entry.VL] += int(entry.Weight)
		}
	}
	weights[events.DropVL] = 0
	return vlSetsOf(p.port), weights
}
