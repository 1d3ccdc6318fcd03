package sa

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// eachSeen makes a search of the end ports that the asker may see: all, or the one whose LID begins the query's record.
func (a *SA) eachSeen(r *request, visit func(*port)) mad.Status {
	ports := a.ports
	if record, by := r.Query(); by.Has(mad.ByLID) {
		ports = only(a.atLID(record.LID()))
	}
	r.search = among(ports, func(p *port) {
		if r.sees(p) {
			visit(p)
		}
	})
	return mad.OK
}

// physical returns the ports that go by this one's address.
func (p *port) physical() []events.PortStatus {
	if p.node.IsSwitch() {
		return p.node.Ports
	}
	return []events.PortStatus{p.PortStatus}
}

func (a *SA) searchNodes(r *request) mad.Status {
	pattern := r.Pattern(mad.ByLID)
	return a.eachSeen(r, func(p *port) {
		n := p.node
		r.addIf(pattern, mad.NodeRecord(p.LID, mad.NodeInfo{
			Type: mad.TypeOf(n.Kind), PortCount: n.PortCount, SystemImageGUID: n.System, GUID: n.GUID, PortGUID: p.GUID,
			PartitionCap: uint16(n.Keys), Device: n.Device, Revision: n.Revision, LocalPort: p.Port, Vendor: n.Vendor,
		}, n.Description))
	})
}

func (a *SA) searchPorts(r *request) mad.Status {
	pattern := r.Pattern(mad.ByLID)
	return a.eachSeen(r, func(p *port) {
		for _, status := range p.physical() {
			if info, known := a.PortInfo(status.PortID); known {
				r.addIf(pattern, mad.PortInfoRecord(&r.MAD, p.LID, status.Port, info))
			}
		}
	})
}

func (a *SA) searchLinks(r *request) mad.Status {
	record, by := r.Query()
	pattern, wanted := r.Pattern(mad.ByLID|mad.LinkToLID), a.atLID(record.FarLID())
	if by.Has(mad.LinkToLID) && wanted == nil {
		return mad.OK
	}
	return a.eachSeen(r, func(p *port) {
		for _, near := range p.physical() {
			if far := a.holding(near.Peer); r.sees(far) && (!by.Has(mad.LinkToLID) || far.GUID == wanted.GUID) {
				r.addIf(pattern, mad.LinkRecord(p.LID, near.Port, near.Peer.Port, far.LID))
			}
		}
	})
}

func (a *SA) searchManagers(r *request) mad.Status {
	record, by := r.Query()
	pattern := r.Pattern(mad.ByLID)
	r.search = among(a.Managers(), func(info mad.SMInfo) {
		if !r.trusted {
			info.SMKey = 0 // before matching, or a query could test a guess
		}
		if p := a.byGUID[info.GUID]; r.sees(p) && (!by.Has(mad.ByLID) || p == a.atLID(record.LID())) {
			r.addIf(pattern, mad.SMInfoRecord(p.LID, info))
		}
	})
	return mad.OK
}
