package sim

import (
	"fmt"
	"syscall"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// An agent is the manager's open port, as Linux's ib_umad and ib_mad keep it.
type agent struct {
	inbox   []mad.Packet
	pending map[transaction]*request
	owed    map[mad.TID]func(*mad.Packet) // the way back for each answer to another manager
}

// A transaction is what Linux matches an answer by.
type transaction struct {
	class mad.Class
	tid   mad.TID
}

func transactionOf(packet *mad.Packet) transaction { return transaction{packet.Class(), packet.TID()} }

// A request waits for an answer to any of its tries.
type request struct {
	mad.Packet
	tries int
}

// headerSize is as much of a request as comes back with its timeout.
const headerSize = 24

func newAgent() *agent {
	return &agent{pending: map[transaction]*request{}, owed: map[mad.TID]func(*mad.Packet){}}
}

func (a *agent) checkTID(packet *mad.Packet) error {
	if !packet.IsAnswer() && a.pending[transactionOf(packet)] != nil {
		return fmt.Errorf("TID %#x is in flight: %w", packet.TID(), syscall.EINVAL)
	}
	return nil
}

func (a *agent) awaits(r *request) bool { return a.pending[transactionOf(&r.Packet)] == r }

// match ends the request that a MAD answers. It returns false for an answer that none waits for.
func (a *agent) match(packet *mad.Packet) bool {
	if !packet.IsAnswer() {
		return true
	}
	awaited := a.pending[transactionOf(packet)] != nil
	delete(a.pending, transactionOf(packet))
	return awaited
}

// timeOut ends a request, and returns what the manager is told.
func (a *agent) timeOut(r *request) mad.Packet {
	delete(a.pending, transactionOf(&r.Packet))
	lost := mad.Packet{Peer: r.Peer, Lost: true}
	copy(lost.MAD[:headerSize], r.MAD[:])
	return lost
}

func (a *agent) pop(packet *mad.Packet) bool {
	if len(a.inbox) == 0 {
		return false
	}
	// A short inbox keeps its memory. A storm is too long to move up for each packet.
	*packet = a.inbox[0]
	if len(a.inbox) <= 64 {
		a.inbox = a.inbox[:copy(a.inbox, a.inbox[1:])]
	} else {
		a.inbox = a.inbox[1:]
	}
	return true
}
