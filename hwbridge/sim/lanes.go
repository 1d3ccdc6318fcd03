package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// laneTables are an output port's. At power-on every level goes on lane 0.
type laneTables struct {
	maps  map[events.Port]mad.SL2VL // by input port; a host's is at 0
	turns mad.VLArb
}

// output returns the port that a request about lanes means, or nil.
func (p *port) output(modifier mad.Modifier) *port {
	if number := int(modifier & 0xff); !p.node.IsSwitch() {
		return p
	} else if number < len(p.node.ports) {
		return &p.node.ports[number]
	}
	return nil
}

func (p *port) mapLevels(modifier mad.Modifier, data *mad.Data) mad.Status {
	out, all := p.output(modifier), modifier&mad.AllInputs != 0
	if out == nil || all && !p.node.info.OptimizedSL2VL {
		return mad.BadValue
	}
	if out.maps == nil {
		out.maps = map[events.Port]mad.SL2VL{}
	}
	for in := range p.node.ports {
		if all || in == int(modifier>>8&0xff) {
			out.maps[events.Port(in)] = mad.DecodeSL2VL(data)
		}
	}
	return mad.OK
}

func (p *port) arbitrate(modifier mad.Modifier, data *mad.Data) mad.Status {
	out, block := p.output(modifier), modifier&^0xffff
	if out == nil || block != mad.LowPriority && block != mad.HighPriority {
		return mad.BadValue
	}
	if block == mad.LowPriority {
		out.turns = mad.DecodeVLArb(data)
	}
	return mad.OK
}

// MasterSMSL returns the level on which an end port would reach the manager.
func (f *Fabric) MasterSMSL(end events.PortID) events.SL {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.port(end).info.MasterSMSL
}

// Carries says whether every active port of some switches sends each of the first levels on the lane of that number,
// whichever port it came in by, and gives that lane a turn.
func (f *Fabric) Carries(among *fabric.Topology, levels int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.nodes {
		for _, out := range n.ports {
			if n.IsSwitch() && among.Nodes[n.GUID] != nil && out.peer != nil && out.info.State == mad.Active && !out.carries(mad.VL(levels)) {
				return false
			}
		}
	}
	return true
}

func (p *port) carries(lanes mad.VL) bool {
	for lane := mad.VL(1); lane < lanes; lane++ {
		for in := range p.node.ports {
			if p.maps[events.Port(in)][lane] != lane || p.turns[lane].VL != lane || p.turns[lane].Weight == 0 {
				return false
			}
		}
	}
	return true
}
