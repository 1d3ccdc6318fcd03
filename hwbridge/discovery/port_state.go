package discovery

import "github.com/fabricctl/fabricctl/events"

// AfterPortWrites returns a sweep of ports that were disabled, enabled or reset. They send no trap for that.
func (d *Discoverer) AfterPortWrites(writes []events.PortWrite) *Sweep {
	s := newSweep(d)
	s.urgent = true
	for _, write := range writes {
		p := &d.Subnet.Nodes[write.Node].Ports[write.Port]
		if !p.IsUp() {
			s.unlink(p)
		}
		s.recheckPathTo(p.Node)
		s.queue.add(p.Node, Ports)
	}
	return s
}
