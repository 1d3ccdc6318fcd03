package verify

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// portVLs is what an output port may do with each SL, under any of the maps that it may hold.
type portVLs struct {
	onVL    [SLCount]uint32 // by VL: the SLs that may leave on it
	passes  slSet           // on some VL
	drops   slSet
	withSL0 slSet // on a VL that SL 0 may take
}

func (p *portVLs) add(maps fabric.SL2VLs, port events.PortID) {
	sl2vl, mapped := maps[port]
	for sl := range events.SL(SLCount) {
		vl := events.VL(sl)
		if mapped {
			vl = sl2vl[sl]
		}
		if mapped && vl >= events.DropVL {
			p.drops |= slBit(sl)
		} else {
			p.onVL[vl] |= uint32(slBit(sl))
			p.passes |= slBit(sl)
		}
	}
	for _, sls := range p.onVL {
		if slSet(sls)&slBit(0) != 0 {
			p.withSL0 |= slSet(sls)
		}
	}
}

// droppedAt returns the SLs that a port's map drops.
func droppedAt(maps fabric.SL2VLs, port events.PortID) (dropped slSet) {
	for sl, vl := range maps[port] {
		if vl >= events.DropVL {
			dropped |= slBit(events.SL(sl))
		}
	}
	return dropped
}

// vlMaps is the SL2VL maps in dense form. With nil, SL n is VL n.
type vlMaps struct {
	maps      fabric.SL2VLs // the first of the alternatives
	all       []fabric.SL2VLs
	byChannel []*portVLs // ports that do alike share one
	drops     slSet      // at any port, of hosts too
}

// newVLMaps returns the maps of ports that may each hold their map from any of the alternatives.
func newVLMaps(w *wiring, alternatives ...fabric.SL2VLs) *vlMaps {
	if !slices.ContainsFunc(alternatives, func(maps fabric.SL2VLs) bool { return len(maps) > 0 }) {
		return nil
	}
	m := &vlMaps{maps: alternatives[0], all: alternatives, byChannel: make([]*portVLs, len(w.far))}
	distinct := map[portVLs]*portVLs{}
	for c := range channel(len(w.far)) {
		var vls portVLs
		for _, maps := range alternatives {
			vls.add(maps, w.portID(c))
		}
		if distinct[vls] == nil {
			distinct[vls] = new(vls)
		}
		m.byChannel[c] = distinct[vls]
	}
	for port := range m.maps {
		m.drops |= droppedAt(m.maps, port)
	}
	return m
}

func (m *vlMaps) given() fabric.SL2VLs {
	if m == nil {
		return nil
	}
	return m.maps
}

func (m *vlMaps) alternatives() []fabric.SL2VLs {
	if m == nil {
		return []fabric.SL2VLs{nil}
	}
	return slices.Clip(m.all)
}

// LoopIn returns the output ports of the credit loop that an error tells of, and the VL at the first, or nil.
func LoopIn(err error) ([]events.PortID, events.VL) {
	loop, found := errors.AsType[*creditLoop](err)
	if !found {
		return nil, 0
	}
	return loop.ports, loop.vls[0]
}

func (m *vlMaps) vlOfSL0(port events.PortID) events.VL { return m.given()[port][0] }

// mayDrop says whether any port drops an SL that is in use.
func (m *vlMaps) mayDrop(sls PathSLs) bool {
	if m == nil || m.drops == 0 {
		return false
	}
	used := slBit(0)
	for _, row := range sls {
		for _, set := range row {
			used |= set
		}
	}
	return used&m.drops != 0
}

// droppedOnPath returns the SLs that any port drops on a path that arrives.
func droppedOnPath(w *wiring, routes fabric.Routes, from fabric.Switch, lid events.LID) (dropped slSet) {
	for s := from; s != fabric.NoSwitch; s = w.next(s, routes[s][lid]) {
		dropped |= w.vls.byChannel[w.channel(s, routes[s][lid])].drops
	}
	return dropped
}

// sharingWithSL0 returns the SLs that have the VL of SL 0 on all links between switches, and on any.
func sharingWithSL0(w *wiring) (always, ever slSet) {
	if w.vls == nil {
		return slBit(0), slBit(0)
	}
	always = ^always
	for c, far := range w.far {
		if far != fabric.NoSwitch {
			always &= w.vls.byChannel[c].withSL0
			ever |= w.vls.byChannel[c].withSL0
		}
	}
	return always, ever
}

// countVLs counts those that traffic on these SLs takes. With maps, only links between switches count.
func (t *turns) countVLs(used slSet) int {
	if t.vls == nil || used == 0 {
		return bits.OnesCount16(uint16(used))
	}
	var taken uint16
	for c, marks := range t.marks {
		var sls uint32
		for _, mark := range marks {
			sls |= mark
		}
		for vl, on := range t.vls.byChannel[c].onVL {
			if on&sls != 0 {
				taken |= 1 << vl
			}
		}
	}
	return max(1, bits.OnesCount16(taken))
}
