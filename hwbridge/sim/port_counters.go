package sim

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// portCounters are 64 bits wide. A PMA that has only narrow ones shows each as far as it goes.
type portCounters struct {
	totals mad.Counters
	flow   portFlow  // what the traffic model has the port do
	since  time.Time // up to when the totals have that
}

// A portFlow is in bytes a second. The wait is what the port could have sent meanwhile.
type portFlow struct{ xmit, rcv, wait float64 }

func (c *portCounters) add(name events.Counter, errors uint16) {
	for _, counter := range mad.ErrorCounters {
		if counter.Name == name {
			c.totals[counter.Counter] += uint64(errors)
		}
	}
}

// countTraffic brings a port's totals up to now.
func countTraffic(p *port, now time.Time) {
	const bytesPerWord, bytesPerPacket = 4, 4096
	c := p.counters.value
	if c == nil {
		return
	}
	seconds := now.Sub(c.since).Seconds()
	c.since = now
	if c.flow == (portFlow{}) || p.peer == nil {
		return
	}
	count := func(rate float64, unit int, counters ...mad.Counter) {
		for _, counter := range counters {
			c.totals[counter] += uint64(rate * seconds / float64(unit))
		}
	}
	count(c.flow.xmit, bytesPerWord, mad.PortXmitData)
	count(c.flow.rcv, bytesPerWord, mad.PortRcvData)
	count(c.flow.xmit, bytesPerPacket, mad.PortXmitPkts, mad.PortUnicastXmitPkts)
	count(c.flow.rcv, bytesPerPacket, mad.PortRcvPkts, mad.PortUnicastRcvPkts)
	_, bytesPerTick := tickOf(p)
	count(c.flow.wait, bytesPerTick, mad.PortXmitWait)
}

// tickOf returns the unit of PortXmitWait, as Nvidia documents it for its switches.
func tickOf(p *port) (tick mad.Tick, bytes int) {
	if p.node.IsSwitch() && p.node.Device >= mad.Quantum {
		return 7, 8
	}
	return 31, 32 * int(max(1, linkOf(p).Width))
}

func linkOf(p *port) (link events.LinkMode) {
	link.Width, link.Speed = p.info.Link(p.addressed().info.CapabilityMask)
	if p.spec.Speed == "FDR10" {
		link.Speed = p.spec.Speed
	}
	return link
}

// answerByLID plays the PMAs and the agents of the vendor's class. Their MADs follow the LFTs both ways.
func answerByLID(m *SMPort, request *mad.Packet) {
	if request.Method() == mad.Set {
		m.f.writes.Sets++
	}
	answer, at := *request, followLFTs(m.origin, request.Peer.LID)
	reachable := at != nil && followLFTs(at, m.origin.info.LID) == m.origin
	if !reachable || at.node.fault == Unresponsive || request.Peer.QP != mad.GSIQueuePair {
		return
	}
	answer.Answer(serveByLID(m.f, at, &answer.MAD))
	if delay := at.node.sma.delay; delay > 0 {
		m.arriveAfter(delay, answer)
	} else {
		m.toManager(answer)
	}
}

func serveByLID(f *Fabric, at *port, request *mad.MAD) mad.Status {
	switch {
	case request.Method() != mad.Get:
		return mad.Unsupported
	case request.Class() == mad.NvidiaVendorClass:
		return serveVendorClass(at.node, request)
	}
	f.traffic.follow(f)
	return servePMA(at, request, f.time.now())
}

func servePMA(agent *port, m *mad.MAD, now time.Time) mad.Status {
	n, pma := agent.node, mad.IsExtendedWidthSupported|mad.PortCountersXmitWaitSupported
	if !n.narrowCounters {
		pma |= mad.IsQP1DropSupported | mad.IsAdditionalPortCountersExtendedSupported
	}
	if m.Attribute() == mad.AttrClassPortInfo {
		*m.Data() = pma.Encode()
		return mad.OK
	}
	if int(m.PortSelect()) >= len(n.ports) || n.ports[m.PortSelect()].addressed() != agent {
		return mad.BadValue
	}
	switch p := &n.ports[m.PortSelect()]; m.Attribute() {
	case mad.AttrPortSamplesControl:
		tick, _ := tickOf(p)
		m.SetTick(tick)
	case mad.AttrPortCounters, mad.AttrPortCountersExtended:
		countTraffic(p, now)
		m.WriteCounters(pma, new(p.counters.read().totals))
	default:
		return mad.Unsupported
	}
	return mad.OK
}

// AddErrors makes a port count errors.
func (p Port) AddErrors(counter events.Counter, errors uint16) {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	p.counters.edit().add(counter, errors)
}

// ResetCounters does to a port what another tool may.
func (p Port) ResetCounters() {
	p.f.mu.Lock()
	defer p.f.mu.Unlock()
	counters := p.counters.edit()
	counters.totals, counters.since = mad.Counters{}, p.f.time.now()
}

// NarrowCounters makes a node one of the older ones, which have 64 bits only for data and packets.
func (n Node) NarrowCounters() {
	n.f.mu.Lock()
	defer n.f.mu.Unlock()
	n.narrowCounters = true
}
