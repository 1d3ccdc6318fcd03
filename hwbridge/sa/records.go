package sa

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// searchVisiblePorts visits the end ports that the requester may see: all, or the one whose LID the query names.
func searchVisiblePorts(s subnet, r *request, visit func(*port)) {
	record, by := r.Query()
	ports := s.ports().all
	if by.Has(mad.ByLID) {
		ports = only(s.atLID(record.LID()))
	}
	r.search = among(ports, func(p *port) {
		if r.sees(p) {
			visit(p)
		}
	})
}

func searchNodeRecords(s subnet, r *request) {
	pattern := r.Pattern(mad.ByLID)
	searchVisiblePorts(s, r, func(p *port) {
		n := p.node
		info := mad.NodeInfo{
			Type: mad.TypeOf(n.Kind), PortCount: n.PortCount, LocalPort: p.Port, PartitionCap: uint16(n.Keys),
			SystemImageGUID: n.System, GUID: n.GUID, PortGUID: p.GUID,
			Vendor: n.Vendor, Device: n.Device, Revision: n.Revision,
		}
		r.search.addIf(pattern, mad.NodeRecord(p.LID, info, n.Description))
	})
}

func searchPortInfoRecords(s subnet, r *request) {
	pattern := r.Pattern(mad.ByLID)
	searchVisiblePorts(s, r, func(p *port) {
		for _, status := range p.physical() {
			info, known := s.portInfo(status.PortID)
			if known {
				r.search.addIf(pattern, mad.PortInfoRecord(&r.MAD, p.LID, status.Port, info))
			}
		}
	})
}

func searchLinkRecords(s subnet, r *request) {
	record, by := r.Query()
	pattern, wanted := r.Pattern(mad.ByLID|mad.LinkToLID), s.atLID(record.FarLID())
	if by.Has(mad.LinkToLID) && wanted == nil {
		return
	}
	searchVisiblePorts(s, r, func(p *port) {
		for _, near := range p.physical() {
			far := s.endPort(near.Peer)
			if r.sees(far) && (!by.Has(mad.LinkToLID) || far.GUID == wanted.GUID) {
				r.search.addIf(pattern, mad.LinkRecord(p.LID, near.Port, near.Peer.Port, far.LID))
			}
		}
	})
}

func searchSMInfoRecords(s subnet, r *request) {
	record, by := r.Query()
	pattern := r.Pattern(mad.ByLID)
	r.search = among(s.sms, func(info mad.SMInfo) {
		if !r.trusted {
			info.SMKey = 0 // before matching, or a query could test a guess
		}
		p := s.atGUID(info.GUID)
		if r.sees(p) && (!by.Has(mad.ByLID) || p == s.atLID(record.LID())) {
			r.search.addIf(pattern, mad.SMInfoRecord(p.LID, info))
		}
	})
}
