package sim

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Send sends a MAD as Linux does. A request with a timeout is sent again, with the same TID, until it is answered or
// has used its retries, and then comes back as its header. Any goroutine may call it.
func (m *SMPort) Send(packet *mad.Packet, timeout time.Duration) error {
	m.f.mu.Lock()
	defer m.f.mu.Unlock()
	m.f.time.catchUp()
	if err := m.agent.checkTID(packet); err != nil {
		return err
	}
	if timeout <= 0 || packet.IsAnswer() {
		m.transmit(packet)
		return nil
	}
	r := &request{Packet: *packet}
	m.agent.pending[transactionOf(packet)] = r
	m.try(r, timeout)
	return nil
}

func (m *SMPort) try(r *request, timeout time.Duration) {
	r.tries++
	m.transmit(&r.Packet)
	if !m.agent.awaits(r) {
		return
	}
	m.f.time.after(timeout, func() {
		switch {
		case !m.agent.awaits(r):
		case r.tries <= int(r.Retries):
			m.try(r, timeout)
		case m.f.conditions.Unmatched:
			m.agent.timeOut(r)
		default:
			m.push(m.agent.timeOut(r))
		}
	})
}

func (m *SMPort) transmit(packet *mad.Packet) {
	switch {
	case packet.Class() == mad.PerfMgt || packet.Class() == mad.NvidiaVendorClass:
		answerByLID(m, packet)
	case packet.Class() == mad.SubnAdm:
		m.deliverToHost(packet)
	case !packet.IsSMP():
	case packet.ExpectsAnswer():
		sendSMP(m, *packet)
	case packet.IsAnswer():
		m.answerManager(packet)
	case packet.Method() == mad.Trap:
		m.sendToManager(*packet)
	}
}

// toManager carries a MAD over cables to the manager's port.
func (m *SMPort) toManager(packet mad.Packet) {
	c := &m.f.conditions
	if c.happens(c.Loss) {
		return
	}
	if c.happens(c.Repeats) {
		m.arriveAfter(c.upTo(latest), packet)
	}
	late := c.delay()
	if late > 0 {
		m.arriveAfter(late, packet)
	} else {
		m.arrive(packet)
	}
}

func (m *SMPort) arriveAfter(d time.Duration, packet mad.Packet) {
	asker := m.agent
	m.f.time.after(d, func() {
		if m.agent == asker || !packet.IsAnswer() { // Linux gives each agent TIDs of its own
			m.arrive(packet)
		}
	})
}

func (m *SMPort) arrive(packet mad.Packet) {
	if m.agent.match(&packet) || m.f.conditions.Unmatched {
		m.push(packet)
	}
}

func (m *SMPort) push(packet mad.Packet) {
	m.agent.inbox = append(m.agent.inbox, packet)
	m.f.time.wake()
}

// deliverToHost carries the SA's MAD to a host, if the LFTs lead there.
func (m *SMPort) deliverToHost(packet *mad.Packet) {
	if packet.Method() != mad.Report && m.sendToManager(*packet) {
		return
	}
	p := followLFTs(m.origin, packet.Peer.LID)
	switch {
	case p == nil:
	case packet.IsAnswer():
		p.fromSA.edit().answers = append(p.fromSA.read().answers, *packet)
	default:
		p.fromSA.edit().reports = append(p.fromSA.read().reports, *packet)
	}
}

// Trap returns the one that the device at a LID sends about one of its ports.
func Trap(number events.TrapNumber, lid events.LID, port events.Port) mad.Packet {
	notice := mad.Notice{Generic: true, Number: number, Issuer: lid, LID: lid, Port: port}
	smp := mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice.Encode())
	return mad.Packet{MAD: smp, Peer: mad.Address{LID: lid}}
}

// Receive returns the next MAD that comes within wait, or the next request that has timed out.
func (m *SMPort) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	came, nextTask := m.take(packet)
	if came || wait <= 0 {
		return came, nil
	}
	for end := m.f.time.clock().Add(wait); !came && m.f.time.clock().Before(end); came, nextTask = m.take(packet) {
		if nextTask.IsZero() || nextTask.After(end) {
			nextTask = end
		}
		m.f.time.sleepUntil(nextTask)
	}
	return came, nil
}

func (m *SMPort) take(packet *mad.Packet) (came bool, nextTask time.Time) {
	m.f.mu.Lock()
	defer m.f.mu.Unlock()
	nextTask = m.f.time.catchUp()
	return m.agent.pop(packet), nextTask
}
