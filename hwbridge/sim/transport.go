package sim

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Send delivers a MAD, and queues its answer or its loss. Any goroutine may call it.
func (f *Fabric) Send(packet *mad.Packet, _ time.Duration) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case packet.Class() == mad.PerfMgt:
		f.answerCounters(packet)
	case packet.Class() == mad.SubnAdm:
		f.deliverToHost(packet)
	case packet.Class() == mad.SubnDirectedRoute && packet.ExpectsAnswer():
		f.answerSMP(*packet)
	}
	return nil
}

func (f *Fabric) answerSMP(packet mad.Packet) {
	status, answers := mad.OK, false
	entry := followDRPath(f.origin, packet.DRPath())
	if entry != nil {
		status, answers = serveSMP(entry, &packet.MAD, &f.writes)
	}
	if answers {
		packet.Answer(status)
	} else {
		packet.Lost = true
	}
	f.inbox.push(packet)
}

// answerCounters plays the PMAs. Their MADs follow the LFTs both ways.
func (f *Fabric) answerCounters(request *mad.Packet) {
	if request.Method() == mad.Set {
		f.writes.Sets++
	}
	answer, at := *request, followLFTs(f.origin, request.Peer.LID)
	number := mad.DecodePortCounters(request.Data()).Port
	reachable := at != nil && followLFTs(at, f.origin.info.LID) == f.origin
	switch {
	case !reachable || at.node.fault == Unresponsive || request.Peer.QP != mad.GSIQueuePair:
		answer.Lost = true
	case request.Method() != mad.Get || request.Attribute() != mad.AttrPortCounters:
		answer.Answer(mad.Unsupported)
	case int(number) >= len(at.node.ports) || at.node.ports[number].addressed() != at:
		answer.Answer(mad.BadValue)
	default:
		*answer.Data() = mad.PortCounters{Port: number, Errors: at.node.ports[number].counters}.Encode()
		answer.Answer(mad.OK)
	}
	f.inbox.push(answer)
}

// deliverToHost carries the SA's MAD to a host, if the LFTs lead there.
func (f *Fabric) deliverToHost(packet *mad.Packet) {
	p := followLFTs(f.origin, packet.Peer.LID)
	switch {
	case p == nil:
	case packet.IsAnswer():
		p.answers = append(p.answers, *packet)
	default:
		p.reports = append(p.reports, *packet)
	}
}

// raise sends a trap. It follows the LFTs and is sent once, so a broken way loses it.
func (f *Fabric) raise(from *port, number events.TrapNumber) {
	lid, manager := from.info.LID, from.info.MasterSMLID
	if lid == 0 || manager == 0 || from.node.fault == Unresponsive || followLFTs(from, manager) != f.origin {
		return
	}
	f.inbox.push(Trap(number, lid, 0))
}

// Trap returns the one that the device at a LID sends about one of its ports.
func Trap(number events.TrapNumber, lid events.LID, port events.Port) mad.Packet {
	notice := mad.Notice{Generic: true, Number: number, Issuer: lid, LID: lid, Port: port}
	smp := mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice.Encode())
	return mad.Packet{MAD: smp, Peer: mad.Address{LID: lid}}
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
	case <-f.inbox.arrived:
	case <-time.After(wait):
	}
	return f.take(packet), nil
}

func (f *Fabric) take(packet *mad.Packet) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.inbox.pop(packet)
}

// An inbox is the MADs that wait at the manager's port.
type inbox struct {
	packets []mad.Packet
	arrived chan struct{}
}

func (in *inbox) push(packet mad.Packet) {
	in.packets = append(in.packets, packet)
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

func (in *inbox) pop(packet *mad.Packet) bool {
	if len(in.packets) == 0 {
		return false
	}
	// A short inbox keeps its memory. A storm is too long to move up for each packet.
	*packet = in.packets[0]
	if len(in.packets) <= 64 {
		in.packets = in.packets[:copy(in.packets, in.packets[1:])]
	} else {
		in.packets = in.packets[1:]
	}
	return true
}
