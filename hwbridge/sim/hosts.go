package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// hosts is what the fabric's hosts have asked the subnet administrator, and been told.
type hosts struct {
	asked            mad.TID
	answers, reports map[events.PortID][]mad.Packet
}

// Ask has an end port send a request to its manager, and says whether that arrived: it follows the tables.
// A request with no transaction is given one.
func (f *Fabric) Ask(from events.PortID, request mad.MAD) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(from)
	f.asked++
	if request.TID() == 0 {
		request.SetTID(f.asked)
	}
	if p.info.LID == 0 || p.info.MasterSMLID == 0 || f.forward(p, p.info.MasterSMLID) != f.origin {
		return false
	}
	f.deliver(mad.Packet{MAD: request, Peer: mad.Address{LID: p.info.LID, QP: mad.GSIQueuePair, SL: p.info.MasterSMSL}})
	return true
}

// NextAnswer takes the oldest answer that has reached a port, or returns nil.
func (f *Fabric) NextAnswer(at events.PortID) *mad.Packet {
	f.mu.Lock()
	defer f.mu.Unlock()
	waiting := f.answers[at]
	if len(waiting) == 0 {
		return nil
	}
	f.answers[at] = waiting[1:]
	return &waiting[0]
}

// Reports takes those that have reached a port. The port answers one by Ask.
func (f *Fabric) Reports(at events.PortID) []mad.Packet {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer delete(f.reports, at)
	return f.reports[at]
}

// tell carries the administrator's packet to a host, if the tables lead there.
func (f *Fabric) tell(packet *mad.Packet) {
	if f.answers == nil {
		f.answers, f.reports = map[events.PortID][]mad.Packet{}, map[events.PortID][]mad.Packet{}
	}
	heard := f.reports
	if packet.IsAnswer() {
		heard = f.answers
	}
	if p := f.forward(f.origin, packet.Peer.LID); p != nil {
		heard[p.spec.PortID] = append(heard[p.spec.PortID], *packet)
	}
}
