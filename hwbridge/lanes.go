package hwbridge

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// laneWeight is a lane's turn at a link, in units of 64 bytes: one packet of the largest size.
const laneWeight = 64

// setLanes makes level n travel on lane n, gives the lanes equal turns, and tells each end port on which level
// to reach the manager.
func (w *wave) setLanes() error {
	unmapped := w.ports(func(p *port) bool { return p.peer != nil && !p.mapped && w.State.Routing.MapsVLs() })
	if err := each(w.exchange, unmapped, w.mapLanes); err != nil || len(w.failed) > 0 {
		return err
	}
	level := func(p *port) events.SL { return projector.PlannedSL(w.State, p.end(), w.view.origin.end()) }
	moved := w.State.Routing.GroupLevel != w.State.Multicast.SL // hosts learn multicast's level only as they join
	rejoins := func(p *port) bool { return moved && p.canReregister() && p.info.State == mad.Active }
	mistaken := w.ports(func(p *port) bool { return p.hasAddress() && (p.info.MasterSMSL != level(p) || rejoins(p)) })
	return w.setPorts(mistaken, func(p *port) mad.PortInfo {
		want := p.info.AsIs()
		want.MasterSMSL, want.ClientReregister = level(p), rejoins(p)
		return want
	})
}

func (w *wave) mapLanes(p *port, done func()) {
	path, reachable := w.view.pathTo(p)
	if !reachable || w.abandoned() {
		w.except(p, nil, errNotSent)
		done()
		return
	}
	writes := append(p.levelMaps(), p.arbitration()...)
	var next func(*mad.Data, error)
	next = func(_ *mad.Data, err error) {
		if err == nil && len(writes) > 0 {
			w.exchange.set(path, writes[0].attribute, writes[0].modifier, writes[0].data, next)
			writes = writes[1:]
			return
		}
		p.mapped = err == nil
		if err != nil {
			w.except(p, nil, err)
		}
		done()
	}
	next(nil, nil)
}

type laneWrite struct {
	attribute mad.Attribute
	modifier  mad.Modifier
	data      mad.Data
}

func (p *port) lanes() mad.VL { return mad.VL(max(1, p.info.OperationalVLs.Count())) }

// levelMaps returns the maps for packets that leave by a port. Levels past its lanes wrap around.
func (p *port) levelMaps() (writes []laneWrite) {
	var levels mad.SL2VL
	for level := range levels {
		levels[level] = mad.VL(level) % p.lanes()
	}
	switch d := p.owner; {
	case d.isSwitch() && d.info.OptimizedSL2VL:
		return []laneWrite{{mad.AttrSL2VL, mad.AllInputs | mad.SL2VLModifier(0, p.number), levels.Encode()}}
	case d.isSwitch():
		for in := range d.ports {
			writes = append(writes, laneWrite{mad.AttrSL2VL, mad.SL2VLModifier(events.Port(in), p.number), levels.Encode()})
		}
	case p.info.CapabilityMask&mad.IsSLMappingSupported != 0:
		return []laneWrite{{mad.AttrSL2VL, 0, levels.Encode()}}
	}
	return writes
}

// arbitration returns tables in which each lane has one slot of low priority, and none has any other.
func (p *port) arbitration() (writes []laneWrite) {
	var turns, none mad.VLArb
	for lane := range p.lanes() {
		turns[lane].VL, turns[lane].Weight = lane, laneWeight
	}
	table := func(first mad.Modifier, slots uint8, head mad.VLArb) {
		if p.owner.isSwitch() {
			first |= mad.Modifier(p.number)
		}
		if slots > 0 {
			writes = append(writes, laneWrite{mad.AttrVLArb, first, head.Encode()})
		}
		if int(slots) > len(head) {
			writes = append(writes, laneWrite{mad.AttrVLArb, first + mad.NextBlock, none.Encode()})
		}
	}
	table(mad.LowPriority, p.info.VLArbLowCap, turns)
	table(mad.HighPriority, p.info.VLArbHighCap, none)
	return writes
}
