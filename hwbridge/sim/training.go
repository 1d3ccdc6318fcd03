package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A training is a link on its way up. Both its ports point to it, until it is up or its cable is cut.
type training struct{ a, b *port }

// connect starts a link, and says whether that is up at once. If not, its ports poll until they hear each other,
// then train, and in the end raise their traps.
func connect(f *Fabric, a, b *port) (up bool) {
	if a.disabled() || b.disabled() {
		return false
	}
	most := f.conditions.Training
	if most == 0 {
		plug(a, b)
		return true
	}
	t, takes := &training{a, b}, most/2+f.conditions.upTo(most-most/2)
	a.training, b.training = t, t
	f.time.after(takes/10, func() {
		if a.training == t {
			a.info.PhysicalState, b.info.PhysicalState = mad.Training, mad.Training
		}
	})
	f.time.after(takes, func() {
		if a.training == t {
			plug(a, b)
			f.raiseAt(a, b)
		}
	})
	return false
}

func plug(a, b *port) {
	a.peer, b.peer = b, a
	for _, p := range []*port{a, b} {
		p.training = nil
		p.node.touch()
		p.info.State, p.info.PhysicalState, p.node.info.PortStateChange = mad.Init, mad.LinkUp, true
	}
}

// farEnd returns the port with which one has a link or is training, or nil.
func (p *port) farEnd() *port {
	switch {
	case p.training == nil:
		return p.peer
	case p.training.a == p:
		return p.training.b
	}
	return p.training.a
}

// unplug ends a link or its training, and says whether it was up.
func unplug(a *port) (wasUp bool) {
	if a.farEnd() == nil {
		return false
	}
	wasUp = a.peer != nil
	for _, p := range []*port{a, a.farEnd()} {
		p.peer, p.training, p.info.State, p.info.PhysicalState = nil, nil, mad.Down, mad.Polling
		if wasUp {
			p.node.touch()
			p.node.info.PortStateChange = true
			p.counters.edit().add(events.LinkDowns, 1)
		}
	}
	return wasUp
}

// mayTakePhysicalState allows a Set no more than to disable a port that can have a cable, or to have it poll.
func mayTakePhysicalState(p *port, want mad.PortInfo) bool {
	known := want.PhysicalState == mad.Disabled || want.PhysicalState == mad.Polling
	return want.PhysicalState == 0 || known && p.spec.Port != 0 && want.State <= mad.Down
}

// setPhysicalState ends a port's link, which trains again unless either port is disabled. Only the far port sends a
// trap for its fall.
func setPhysicalState(f *Fabric, p *port, state uint8) {
	far := p.farEnd()
	if unplug(p) {
		f.raiseAt(far)
	}
	p.info.PhysicalState = state
	far = cabledTo(f, p)
	if far != nil && connect(f, p, far) {
		f.raiseAt(p, far)
	}
}

// cabledTo returns the port at the other end of a cable that is not cut, or nil.
func cabledTo(f *Fabric, p *port) *port {
	if !p.spec.Cabled() || f.cuts[fabric.CableAt(p.spec)] {
		return nil
	}
	return f.port(p.spec.Peer)
}
