package sim

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Send delivers a directed request and queues its answer, or its loss. Hosts hear the administrator.
func (f *Fabric) Send(packet *mad.Packet, _ time.Duration) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if packet.Class() == mad.PerfMgt {
		f.answerCounters(packet)
	}
	if packet.Class() == mad.SubnAdm {
		f.tell(packet)
	}
	if packet.Class() != mad.SubnDirectedRoute || !packet.ExpectsAnswer() {
		return nil
	}
	answer := *packet
	if entry := f.walk(packet.DRPath()); entry == nil {
		answer.Lost = true
	} else if status, answers := f.handle(entry, &answer.MAD); answers {
		answer.Answer(status)
	} else {
		answer.Lost = true
	}
	f.deliver(answer)
	return nil
}

// Receive returns the next answer or trap.
func (f *Fabric) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	if f.take(packet) {
		return true, nil
	}
	if wait <= 0 {
		return false, nil
	}
	select {
	case <-f.arrived:
	case <-time.After(wait):
	}
	return f.take(packet), nil
}

func (f *Fabric) take(packet *mad.Packet) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.inbox) == 0 {
		return false
	}
	// A short inbox keeps its memory. A storm is too long to move up for each packet.
	*packet = f.inbox[0]
	if len(f.inbox) <= 64 {
		f.inbox = f.inbox[:copy(f.inbox, f.inbox[1:])]
	} else {
		f.inbox = f.inbox[1:]
	}
	return true
}

func (f *Fabric) deliver(packet mad.Packet) {
	f.inbox = append(f.inbox, packet)
	select {
	case f.arrived <- struct{}{}:
	default:
	}
}

// walk returns the port at which a directed packet arrives, or nil if it is dropped on the way.
func (f *Fabric) walk(path mad.DRPath) *port {
	at := f.origin
	for hop, out := range path {
		n := at.node
		leaves := n.IsSwitch() || hop == 0 && out == at.spec.Port
		if !leaves || n.fault == Unresponsive || int(out) >= len(n.ports) || n.ports[out].peer == nil {
			return nil
		}
		at = n.ports[out].peer
	}
	return at
}

// raise sends a trap. It follows the tables and is sent once, so a broken way loses it.
func (f *Fabric) raise(from *port, number events.TrapNumber) {
	lid, manager := from.info.LID, from.info.MasterSMLID
	if lid == 0 || manager == 0 || from.node.fault == Unresponsive || f.forward(from, manager) != f.origin {
		return
	}
	notice := mad.Notice{Generic: true, Number: number, Issuer: lid, LID: lid}
	f.deliver(mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice.Encode()), Peer: mad.Address{LID: lid}})
}

// forward returns the port that takes a packet for a LID, or nil.
func (f *Fabric) forward(at *port, lid events.LID) *port {
	for hop := range mad.MaxHops {
		if own := at.addressed(); own.info.LID>>own.info.LMC == lid>>own.info.LMC {
			return own
		}
		out := at
		if n := at.node; n.IsSwitch() && int(n.entry(lid)) < len(n.ports) {
			out = &n.ports[n.entry(lid)]
		} else if n.IsSwitch() || hop > 0 {
			return nil
		}
		if out.peer == nil || out.info.State != mad.Active {
			return nil
		}
		at = out.peer
	}
	return nil
}

// leftover is in every entry that was never written: hardware promises nothing about those.
const leftover events.Port = 1

func (n *node) entry(lid events.LID) events.Port {
	if lid > n.info.LinearFDBTop {
		return events.NoRoute
	}
	return n.stored(lid)
}

func (n *node) stored(lid events.LID) events.Port {
	if int(lid) >= len(n.table) {
		return leftover
	}
	return n.table[lid]
}
