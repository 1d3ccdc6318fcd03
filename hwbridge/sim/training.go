package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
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
