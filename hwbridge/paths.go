package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// findPaths gives each switch that can be reached a shortest directed path. Hosts do not forward.
func (v *view) findPaths() {
	v.tangled = false
	for _, d := range v.switches {
		d.reached = false
	}
	var queue []*device
	cross := func(p *port) {
		if far := p.peer; far != nil && far.owner.isSwitch() && !far.owner.reached && p.canLead() {
			far.owner.reachBy(far)
			queue = append(queue, far.owner)
		}
	}
	if home := v.origin.owner; home.isSwitch() {
		home.reached, queue = true, append(queue, home)
	} else {
		cross(v.origin)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for i := range queue[0].ports {
			cross(&queue[0].ports[i])
		}
	}
}

func (d *device) reachBy(entry *port) { d.reached, d.entry, d.path = true, entry, entry.peer.onward() }

// pathTo returns the way to a port's management agent, if there is one. A host answers for the port
// by which the request came in.
func (v *view) pathTo(p *port) (mad.DRPath, bool) {
	switch {
	case p == v.origin:
		return nil, true
	case p.owner.isSwitch():
		return p.owner.path, p.owner.reached
	case p.peer != nil && (p.peer == v.origin || p.peer.owner.reached) && p.peer.canLead():
		return p.peer.onward(), true
	}
	return nil, false
}

// onward returns the path that ends by leaving through this port, which is a switch's or the manager's own.
func (p *port) onward() mad.DRPath { return p.owner.path.Then(p.number) }

func (p *port) canLead() bool { return len(p.owner.path) < mad.MaxHops }
