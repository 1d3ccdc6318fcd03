package sim

import (
	"encoding/binary"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// An smaQueue is the SMPs that a device holds. It serves them in the order that they came.
type smaQueue struct {
	delay time.Duration
	held  int
	free  time.Time // when it will have served them all
	boots int
}

// entryOf returns the port by which an SMP reaches its device, or nil. A LID-routed one needs LFTs both ways.
func entryOf(m *SMPort, smp *mad.Packet) *port {
	if smp.Class() == mad.SubnDirectedRoute {
		return followDRPath(m.origin, smp.DRPath())
	}
	entry := followLFTs(m.origin, smp.Peer.LID)
	if entry == nil || followLFTs(entry, m.origin.info.LID) != m.origin {
		return nil
	}
	return entry
}

// sendSMP takes an SMP to its device. VL15 has no flow control, so one that finds the buffer full is dropped.
func sendSMP(m *SMPort, smp mad.Packet) {
	entry := entryOf(m, &smp)
	c, local := &m.f.conditions, isLocal(&smp)
	if entry == nil || !local && c.happens(c.Loss) {
		return
	}
	queue := &entry.node.sma
	delay, takes := queue.delay, time.Duration(0)
	if !local {
		delay, takes = delay+c.delay(), c.SMATime
	}
	switch {
	case delay+takes == 0 && (local || queue.held == 0):
		answerSMP(m, m.agent, entry, &smp)
	case local || c.VL15Buffer == 0 || queue.held < c.VL15Buffer:
		holdSMP(m, entry, smp, delay, takes)
	}
}

func isLocal(smp *mad.Packet) bool {
	return smp.Class() == mad.SubnDirectedRoute && len(smp.DRPath()) == 0
}

func holdSMP(m *SMPort, entry *port, smp mad.Packet, delay, takes time.Duration) {
	queue, asker, begins := &entry.node.sma, m.agent, m.f.time.now().Add(delay)
	if queue.free.After(begins) {
		begins = queue.free
	}
	queue.held, queue.free = queue.held+1, begins.Add(takes)
	boots := queue.boots
	m.f.time.at(queue.free, func() {
		if queue.boots == boots {
			queue.held--
			answerSMP(m, asker, entry, &smp)
		}
	})
}

// answerSMP serves an SMP. The answer goes back the way that it came, if that is still whole.
func answerSMP(m *SMPort, asker *agent, entry *port, smp *mad.Packet) {
	other := entry.runningManager()
	if smp.Attribute() == mad.AttrSMInfo && other != nil && other != m && entry.node.fault == Healthy {
		passOnSMP(m, asker, entry, *smp)
		return
	}
	set := smp.Method() == mad.Set
	status, answers := serveSMP(entry, &smp.MAD, &m.f.writes, m.f.conditions.StrictOrder)
	if answers && asker == m.agent && entryOf(m, smp) == entry {
		smp.Answer(status)
		if isLocal(smp) {
			m.arrive(*smp)
		} else {
			m.toManager(*smp)
		}
	}
	if afterSet := m.f.conditions.AfterSet; set && afterSet != nil {
		m.f.mu.Unlock()
		defer m.f.mu.Lock()
		afterSet()
	}
}

// passOnSMP gives another manager a request for its SMInfo, which an SMA leaves to the SM.
func passOnSMP(m *SMPort, asker *agent, entry *port, smp mad.Packet) {
	other := entry.runningManager()
	other.agent.owed[smp.TID()] = func(answer *mad.Packet) {
		if asker == m.agent && entryOf(m, &smp) == entry {
			m.toManager(*answer)
		}
	}
	other.push(smp)
}

// serveSMP plays a device's SMA: it rewrites the request's data, and says whether it answers.
func serveSMP(entry *port, request *mad.MAD, writes *Writes, strict bool) (_ mad.Status, answers bool) {
	n, data, set := entry.node, request.Data(), request.Method() == mad.Set
	if set && request.Attribute() != mad.AttrSMInfo {
		writes.Sets++
	}
	if n.fault == Unresponsive || entry.addressed().info.CheckKey(request) == mad.KeyFailed {
		return 0, false
	}
	if set && n.fault == RejectsSets && request.Attribute() != mad.AttrSwitchInfo {
		return mad.BadValue, true
	}
	if set && strict && outOfOrder(entry, request) {
		return mad.BadValue, true
	}
	if set && n.fault == IgnoresSets && request.Attribute() != mad.AttrSMInfo {
		set = false
		if request.Attribute() == mad.AttrSwitchInfo && mad.DecodeSwitchInfo(data).PortStateChange {
			n.info.PortStateChange = false
		}
	}
	switch attribute := request.Attribute(); {
	case attribute == mad.AttrSMInfo:
		return serveSMInfo(entry.addressed(), set, request.Modifier(), data)
	case attribute == mad.AttrPortInfo:
		return servePortInfo(entry, set, request.Modifier(), request.MKey(), data), true
	case attribute == mad.AttrSwitchInfo && n.IsSwitch():
		return serveSwitchInfo(n, set, data), true
	case attribute == mad.AttrLFT && n.IsSwitch():
		if set {
			writes.Blocks++
		}
		return serveLFT(n, set, request.Modifier(), data), true
	case attribute == mad.AttrMFT && n.IsSwitch():
		return serveMFT(n, set, request.Modifier(), data), true
	case attribute == mad.AttrPKeyTable:
		return servePKeyTable(entry, set, request.Modifier(), data), true
	case attribute == mad.AttrSL2VL:
		return serveSL2VL(entry, set, request.Modifier(), data), true
	case attribute == mad.AttrVLArb:
		return serveVLArb(entry, set, request.Modifier(), data), true
	case set:
		return mad.Unsupported, true
	case attribute == mad.AttrGUIDInfo && request.Modifier() == 0:
		*data = mad.Data{}
		binary.BigEndian.PutUint64(data[:], uint64(entry.guid()))
	case attribute == mad.AttrNodeInfo:
		*data = nodeInfo(entry).Encode()
	case attribute == mad.AttrNodeDescription:
		*data = mad.EncodeDescription(n.Description)
	default:
		return serveVendorAttribute(entry, attribute, request.Modifier(), data), true
	}
	return mad.OK, true
}

func serveSwitchInfo(n *node, set bool, data *mad.Data) mad.Status {
	if set {
		want := mad.DecodeSwitchInfo(data)
		if uint16(want.LinearFDBTop) >= n.info.LinearFDBCap {
			return mad.BadValue
		}
		n.touch()
		n.info.MulticastFDBTop = want.MulticastFDBTop
		n.info.LinearFDBTop, n.info.LifeTimeValue = want.LinearFDBTop, want.LifeTimeValue
		n.info.PortStateChange = n.info.PortStateChange && !want.PortStateChange
	}
	*data = n.info.Encode()
	return mad.OK
}
