package hwbridge

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// laneWeight is a lane's turn at a link, in units of 64 bytes: one packet of the largest size.
const laneWeight = 64

// setLanes makes level n travel on lane n, gives the lanes equal turns, and tells each end port on which level
// to reach the manager.
func (w *wave) setLanes() error {
	unmapped := w.ports(func(p *port) bool { return p.peer != nil && !p.mapped && w.State.Routing.MapsLanes() })
	if err := each(w.exchange, unmapped, w.mapLanes); err != nil || len(w.failed) > 0 {
		return err
	}
	level := func(p *port) events.Level { return w.State.PlannedLevel(p.end(), w.view.origin.end()) }
	moved := w.State.Routing.GroupLevel != w.State.Multicast.Level // hosts learn multicast's level only as they join
	rejoins := func(p *port) bool { return moved && p.canReregister() && p.info.State == mad.Active }
	mistaken := w.ports(func(p *port) bool { return p.hasAddress() && (p.info.ManagerLevel != level(p) || rejoins(p)) })
	return w.setPorts(mistaken, func(p *port) mad.PortInfo {
		want := p.info.AsIs()
		want.ManagerLevel, want.Reregister = level(p), rejoins(p)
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
		if p.mapped = err == nil; err != nil {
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

func (p *port) lanes() mad.Lane { return mad.Lane(max(1, p.info.Lanes.Count())) }

// levelMaps returns the maps for packets that leave by a port. Levels past its lanes wrap around.
func (p *port) levelMaps() (writes []laneWrite) {
	var levels mad.LevelMap
	for level := range levels {
		levels[level] = mad.Lane(level) % p.lanes()
	}
	switch d := p.owner; {
	case d.isSwitch() && d.info.MapsAll:
		return []laneWrite{{mad.AttrLevelMap, mad.AllInputs | mad.Through(0, p.number), levels.Encode()}}
	case d.isSwitch():
		for in := range d.ports {
			writes = append(writes, laneWrite{mad.AttrLevelMap, mad.Through(events.Port(in), p.number), levels.Encode()})
		}
	case p.info.Capabilities&mad.LevelMapping != 0:
		return []laneWrite{{mad.AttrLevelMap, 0, levels.Encode()}}
	}
	return writes
}

// arbitration returns tables in which each lane has one slot of low priority, and none has any other.
func (p *port) arbitration() (writes []laneWrite) {
	var turns, none mad.Arbitration
	for lane := range p.lanes() {
		turns[lane].Lane, turns[lane].Weight = lane, laneWeight
	}
	table := func(first mad.Modifier, slots uint8, head mad.Arbitration) {
		if p.owner.isSwitch() {
			first |= mad.Modifier(p.number)
		}
		if slots > 0 {
			writes = append(writes, laneWrite{mad.AttrArbitration, first, head.Encode()})
		}
		if int(slots) > len(head) {
			writes = append(writes, laneWrite{mad.AttrArbitration, first + mad.NextBlock, none.Encode()})
		}
	}
	table(mad.LowPriority, p.info.LowSlots, turns)
	table(mad.HighPriority, p.info.HighSlots, none)
	return writes
}
