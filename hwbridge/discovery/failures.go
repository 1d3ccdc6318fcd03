package discovery

import (
	"maps"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// A port that responds but does not take its Sets would fail every plan. After some failures it counts as
// unresponsive for a while, so that the rest of the fabric converges. Port 0 stands for its whole switch.
const (
	maxFailures = 3
	excludedFor = time.Minute
)

type failures map[events.PortID]failure

type failure struct {
	count int
	until time.Time
}

// add counts a failure, and says whether the port is now excluded.
func (f failures) add(p *subnet.Port, now time.Time) bool {
	record := f[p.ID()]
	record.count++
	if record.count >= maxFailures {
		record.until = now.Add(excludedFor)
	}
	f[p.ID()] = record
	return record.count >= maxFailures
}

// persist says whether a switch port goes on failing though its cable is out of use, which leaves only its switch.
func (f failures) persist(p *subnet.Port) bool {
	return p.Node.IsSwitch() && p.Peer == nil && f[p.ID()].count >= 2*maxFailures
}

// exclude says whether the cable between two ports must stay out of use.
func (f failures) exclude(a, b *subnet.Port, now time.Time) bool {
	for _, p := range []*subnet.Port{a, b, a.EndPort(), b.EndPort()} {
		if now.Before(f[p.ID()].until) {
			return true
		}
	}
	return false
}

// AfterFailure returns a sweep of the ports whose Sets failed. It leaves out those that keep failing.
func (d *Discoverer) AfterFailure(failed []*subnet.Port) *Sweep {
	s := newSweep(d)
	s.urgent = true
	for _, p := range failed {
		n := p.Node
		if !n.IsSwitch() && p.Peer != nil {
			n = p.Peer.Node
		}
		s.recheckPathTo(n)
		s.queue.add(n, Heavy)
		excluded := d.failures.add(p, d.Now())
		if d.failures.persist(p) {
			p = &p.Node.Ports[0]
			d.failures[p.ID()] = failure{maxFailures, d.Now().Add(excludedFor)}
		}
		switch {
		case excluded && p.Number == 0:
			s.unlinkAll(p.Node)
		case excluded:
			s.unlink(p)
		}
	}
	return s
}

// ForgetFailures is for when a plan has gone through. Ports that are excluded stay so.
func (d *Discoverer) ForgetFailures() {
	now := d.Now()
	maps.DeleteFunc(d.failures, func(_ events.PortID, record failure) bool { return !now.Before(record.until) })
}
