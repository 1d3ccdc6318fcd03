package sa

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const mostSubscriptions = 32 // of one port

// A subscription is a wish for notices. It is not in the log: a new master tells hosts to register again.
type subscription struct {
	mad.InformInfo
	port    events.GUID
	address mad.Address
	trusted bool
	ended   bool
}

func (a *SA) subscribe(r *request) {
	record, _ := r.Query()
	asked := mad.DecodeInformInfo(record)
	s := &subscription{InformInfo: asked, port: r.asker.GUID, address: r.Peer, trusted: r.trusted}
	s.Subscribe, s.QPN, s.RespTimeValue = 1, r.Peer.QP, 0
	own := a.byPort[s.port]
	at := slices.IndexFunc(own, func(other *subscription) bool { return other.InformInfo == s.InformInfo })
	switch {
	case asked.Subscribe > 1 || asked.Subscribe == 0 && at < 0 || !reported(asked):
		a.answer(r, mad.Invalid)
		return
	case asked.Subscribe == 0:
		own[at].ended = true
		a.byPort[s.port], a.subscriptions = slices.Delete(own, at, at+1), nil
	case at >= 0:
		own[at].address, own[at].trusted = s.address, s.trusted
	case asked.GID != mad.GID{} && !asked.GID.IsGroup() && !r.sees(a.byGUID[asked.GID.GUID]):
		a.answer(r, mad.Invalid)
		return
	case len(own) == mostSubscriptions:
		a.answer(r, mad.NoResources)
		return
	default:
		if a.byPort == nil {
			a.byPort, a.known = map[events.GUID][]*subscription{}, a.census()
		}
		a.byPort[s.port], a.subscriptions = append(own, s), nil
	}
	a.answer(r, mad.OK, asked.Encode())
}

// reported says whether a subscription could ever be told anything.
func reported(asked mad.InformInfo) bool {
	return asked.IsGeneric == 1 && (asked.TrapNumber == mad.AnyTrap || mad.GIDInService <= asked.TrapNumber && asked.TrapNumber <= mad.GroupDeleted || relayed(asked.TrapNumber))
}

// relayed says whether a device's trap goes on to subscribers. Those about wrong keys do not, since they quote one.
func relayed(number events.TrapNumber) bool {
	return events.TrapLinkState <= number && number <= events.TrapSystemImage
}

// subscribed lists all subscriptions, in a slice that never changes.
func (a *SA) subscribed() []*subscription {
	if a.subscriptions == nil {
		for _, p := range a.ports {
			a.subscriptions = append(a.subscriptions, a.byPort[p.GUID]...)
		}
	}
	return a.subscriptions
}

func (a *SA) searchSubscriptions(r *request) mad.Status {
	pattern := r.Pattern(0)
	r.search = among(a.subscribed(), func(s *subscription) {
		info := s.InformInfo
		if !r.trusted {
			info.QPN = 0
		}
		if p := a.byGUID[s.port]; r.sees(p) {
			r.addIf(pattern, mad.InformInfoRecord(a.gid(p), info))
		}
	})
	return mad.OK
}

// wants says whether a notice is of the kind and the source that were subscribed to.
func (s *subscription) wants(n *notice) bool {
	covers := func(lid events.LID) bool { return s.LIDRangeBegin <= lid && lid <= max(s.LIDRangeBegin, s.LIDRangeEnd) }
	source := s.LIDRangeBegin == mad.AnyLID || covers(n.IssuerLID) || n.port != nil && covers(n.port.LID)
	if s.GID != (mad.GID{}) {
		source = s.GID == n.IssuerGID || s.GID == n.Subject
	}
	return source && !s.ended && (s.TrapNumber == mad.AnyTrap || s.TrapNumber == n.TrapNumber) &&
		(s.Type == mad.AnyType || s.Type == uint16(n.Type)) && (s.ProducerType == mad.AnyProducer || s.ProducerType == n.ProducerType)
}
