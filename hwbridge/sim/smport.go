package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// An SMPort is the port of a manager, and its transport. Each fabric has one at its origin.
type SMPort struct {
	f      *Fabric
	origin *port
	agent  *agent
}

func newSMPort(f *Fabric, id events.PortID) *SMPort {
	m := &SMPort{f: f, origin: f.port(id).addressed(), agent: newAgent()}
	m.origin.manager = m
	return m
}

// AddSMPort returns the port for another manager. It is closed until Reopen.
func (f *Fabric) AddSMPort(id events.PortID) *SMPort {
	f.mu.Lock()
	defer f.mu.Unlock()
	return newSMPort(f, id)
}

// Reopen gives the port to a manager that starts, or starts again. What devices have been sent, they keep.
func (m *SMPort) Reopen() { m.reset(true) }

// Close is the end of the port's manager.
func (m *SMPort) Close() { m.reset(false) }

func (m *SMPort) reset(open bool) {
	m.f.mu.Lock()
	defer m.f.mu.Unlock()
	m.agent = newAgent()
	if open != m.isOpen() {
		m.origin.info.CapabilityMask ^= mad.IsSM
		m.f.raise(m.origin, events.TrapLocalChange)
	}
}

func (m *SMPort) isOpen() bool { return m.origin.info.CapabilityMask&mad.IsSM != 0 }

// managerAt returns the manager that a port's packets for a LID come to, or nil.
func managerAt(from *port, lid events.LID) *SMPort {
	to := followLFTs(from, lid)
	if to == nil {
		return nil
	}
	return to.runningManager()
}

func (p *port) runningManager() *SMPort {
	m := p.addressed().manager
	if m == nil || !m.isOpen() {
		return nil
	}
	return m
}

// answerManager carries the answer to a request for this manager's SMInfo.
func (m *SMPort) answerManager(answer *mad.Packet) {
	reply := m.agent.owed[answer.TID()]
	if reply != nil {
		delete(m.agent.owed, answer.TID())
		reply(answer)
	}
}

// sendToManager carries a packet by the LFTs, if they lead to another manager, and says whether they do.
func (m *SMPort) sendToManager(packet mad.Packet) bool {
	other := managerAt(m.origin, packet.Peer.LID)
	if other == nil || other == m || packet.IsAnswer() && other.agent.pending[transactionOf(&packet)] == nil {
		return false
	}
	packet.Peer.LID = m.origin.info.LID
	other.toManager(packet)
	return true
}
