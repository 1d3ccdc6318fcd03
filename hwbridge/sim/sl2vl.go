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

func setSL2VL(p *port, modifier mad.Modifier, data *mad.Data) mad.Status {
	out, all := outputPort(p, modifier), modifier&mad.AllInputs != 0
	if out == nil || all && !p.node.info.OptimizedSL2VL {
		return mad.BadValue
	}
	if out.sl2vl == nil {
		out.sl2vl = map[events.Port]mad.SL2VL{}
	}
	for in := range p.node.ports {
		if all || in == int(modifier>>8&0xff) {
			out.sl2vl[events.Port(in)] = mad.DecodeSL2VL(data)
		}
	}
	return mad.OK
}

func setVLArb(p *port, modifier mad.Modifier, data *mad.Data) mad.Status {
	out, block := outputPort(p, modifier), modifier&^0xffff
	if out == nil || block != mad.LowPriority && block != mad.HighPriority {
		return mad.BadValue
	}
	if block == mad.LowPriority {
		out.vlArb = mad.DecodeVLArb(data)
	}
	return mad.OK
}

func mapsSLsToVLs(p *port, vls mad.VL) bool {
	for vl := mad.VL(1); vl < vls; vl++ {
		for in := range p.node.ports {
			if p.sl2vl[events.Port(in)][vl] != vl || p.vlArb[vl].VL != vl || p.vlArb[vl].Weight == 0 {
				return false
			}
		}
	}
	return true
}
