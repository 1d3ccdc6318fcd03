package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// outputPort returns the port that an SMP for SL2VL or VLArb means, or nil.
func outputPort(p *port, modifier mad.Modifier) *port {
	number := int(modifier & 0xff)
	switch {
	case !p.node.IsSwitch():
		return p
	case number < len(p.node.ports):
		return &p.node.ports[number]
	}
	return nil
}

func serveSL2VL(p *port, set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	out, all, asked := outputPort(p, modifier), modifier&mad.AllInputs != 0, events.Port(modifier>>8)
	if out == nil || all && !p.node.info.OptimizedSL2VL {
		return mad.BadValue
	}
	if out.sl2vl == nil {
		out.sl2vl = map[events.Port]mad.SL2VL{}
	}
	for in := range p.node.ports {
		if set && (all || in == int(asked)) {
			out.sl2vl[events.Port(in)] = mad.DecodeSL2VL(data)
		}
	}
	if set && out.carriesData() {
		p.node.touch()
	}
	*data = out.sl2vl[asked].Encode()
	return mad.OK
}

func serveVLArb(p *port, set bool, modifier mad.Modifier, data *mad.Data) mad.Status {
	out, block := outputPort(p, modifier), modifier&^0xffff
	if out == nil || block != mad.LowPriority && block != mad.HighPriority {
		return mad.BadValue
	}
	table := &out.vlArb.edit().low
	if block == mad.HighPriority {
		table = &out.vlArb.edit().high
	}
	if set {
		*table = mad.DecodeVLArb(data)
	}
	*data = table.Encode()
	return mad.OK
}

func mapsSLsToVLs(p *port, vls mad.VL) bool {
	low := p.vlArb.read().low
	for vl := mad.VL(1); vl < vls; vl++ {
		for in := range p.node.ports {
			if p.sl2vl[events.Port(in)][vl] != vl || low[vl].VL != vl || low[vl].Weight == 0 {
				return false
			}
		}
	}
	return true
}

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
