package sim

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// hosts is what the fabric's hosts have asked the subnet administrator, and been told.
type hosts struct {
	asked mad.Transaction
	heard map[*port][]mad.Packet
}

// Ask has an end port send a request to its manager, and says whether that arrived: it follows the tables.
// A request with no transaction is given one.
func (f *Fabric) Ask(from events.End, request mad.MAD) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.port(from)
	if f.asked++; request.Transaction() == 0 {
		request.SetTransaction(f.asked)
	}
	if p.info.LID == 0 || p.info.Manager == 0 || f.forward(p, p.info.Manager) != f.origin {
		return false
	}
	f.deliver(mad.Packet{MAD: request, Peer: mad.Address{LID: p.info.LID, QueuePair: mad.GeneralQueuePair, Level: p.info.ManagerLevel}})
	return true
}

// Heard returns the answers and reports that have reached a port since the last call. To answer a report, Ask.
func (f *Fabric) Heard(at events.End) []mad.Packet {
	f.mu.Lock()
	defer f.mu.Unlock()
	heard := f.heard[f.port(at)]
	delete(f.heard, f.port(at))
	return heard
}

// tell carries the administrator's packet to a host, if the tables lead there.
func (f *Fabric) tell(packet *mad.Packet) {
	if f.heard == nil {
		f.heard = map[*port][]mad.Packet{}
	}
	if p := f.forward(f.origin, packet.Peer.LID); p != nil {
		f.heard[p] = append(f.heard[p], *packet)
	}
}
