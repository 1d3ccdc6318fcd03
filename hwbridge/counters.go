package hwbridge

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	mostCounting = 4   // requests in flight
	mostReported = 256 // ports in one event; the others keep their rises for the next
)

// counters is a round of readings of every port's error counters. Nothing waits for an answer, and one that is lost
// is not asked for again, since the next round makes up for it.
type counters struct {
	due      time.Time
	switches []*device // still to be read
	ports    []*port   // still to be read, of the switch in hand and of its hosts
	flying   []counting
	sent     mad.TID

	risen []*port // in this round, and due to be reported
	full  []*port // found with a counter at its top already

	asked, answered int  // since the start
	told            bool // how the first round went
}

type counting struct {
	port    *port
	id      mad.TID
	overdue time.Time
}

// count asks a few ports for their error counters, and reports those that rose. An answer wakes the bridge, so
// there is never more to do at once.
func (b *Bridge) count() (more bool, err error) {
	c, now := &b.counters, b.Now()
	if b.CounterInterval <= 0 || b.healing() || !b.rules() && !b.Observe {
		return false, nil
	}
	c.flying = slices.DeleteFunc(c.flying, func(asked counting) bool { return !now.Before(asked.overdue) })
	if len(c.switches)+len(c.ports)+len(c.flying) == 0 {
		if err := b.reportCounters(); err != nil || now.Before(c.due) {
			return false, err
		}
		c.due, c.switches = now.Add(b.CounterInterval), slices.Clone(b.view.switches)
	}
	for len(c.flying) < mostCounting && len(c.switches)+len(c.ports) > 0 {
		if len(c.ports) == 0 {
			c.ports, c.switches = c.switches[0].countable(), c.switches[1:]
			continue
		}
		b.askCounters(c.ports[0], now)
		c.ports = c.ports[1:]
	}
	return false, nil
}

// countable returns a switch's cabled ports, and those of its hosts.
func (d *device) countable() (ports []*port) {
	for i := range d.ports {
		if p := &d.ports[i]; p.peer != nil && p.peer.owner.isSwitch() {
			ports = append(ports, p)
		} else if p.peer != nil {
			ports = append(ports, p, p.peer)
		}
	}
	return ports
}

func (b *Bridge) askCounters(p *port, now time.Time) {
	c, own := &b.counters, p.addressed()
	if p.state() != events.Active || b.view.atLID[own.info.LID] != own {
		return
	}
	packet := mad.AskCounters(own.info.LID, b.State.SL(b.view.origin.end(), own.end()), p.number)
	c.sent++
	c.asked++
	packet.SetTID(c.sent)
	c.flying = append(c.flying, counting{p, c.sent, now.Add(answerPatience * 3 / 2)})
	_ = b.Transport.Send(&packet, answerPatience) // then it counts as lost
}

// takeCounters takes any packet of the performance class.
func (b *Bridge) takeCounters(packet *mad.Packet) {
	c := &b.counters
	at := slices.IndexFunc(c.flying, func(asked counting) bool { return asked.id == packet.TID() })
	if at < 0 || !packet.Lost && !packet.IsAnswer() {
		return
	}
	p, read := c.flying[at].port, mad.DecodePortCounters(packet.Data())
	c.flying = slices.Delete(c.flying, at, at+1)
	if packet.Lost || packet.Status() != mad.OK || packet.Attribute() != mad.AttrPortCounters || read.Port != p.number || p.state() != events.Active {
		return
	}
	c.answered++
	if p.errors == nil {
		p.errors = newErrorTally(read, b.Now())
		if p.errors.blind() {
			c.full = append(c.full, p)
		}
	} else if p.errors.add(read, b.Now()) {
		c.risen = append(c.risen, p)
	}
}

func (b *Bridge) reportCounters() error {
	c, body := &b.counters, new(events.Counters)
	if !c.told && c.asked > 0 {
		c.told = true
		b.Logger.Info("error counters were first read", "ports", c.asked, "answered", c.answered)
	}
	if len(c.full) > 0 {
		b.Logger.Warn("some error counters are at their top, and show nothing until they are reset, as by `perfquery -R`",
			"ports", len(c.full), "first", c.full[0].name())
	}
	for _, p := range c.risen {
		if p.errors != nil && len(body.Ports) < mostReported {
			body.Ports = append(body.Ports, p.errors.report(p.end()))
		}
	}
	c.risen, c.full = nil, nil
	if len(body.Ports) == 0 {
		return nil
	}
	slices.SortFunc(body.Ports, func(a, b events.PortErrors) int { return a.Compare(b.PortID) })
	return b.publish(0, body)
}
