package sa

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const maxSubscriptions = 32 // of one port

// A subscription asks for Reports. It is not in the log: a new master tells hosts to register again.
type subscription struct {
	mad.InformInfo
	port    events.GUID
	address mad.Address
	trusted bool
	ended   bool
}

// subscriptions are those of all ports.
type subscriptions struct {
	byPort map[events.GUID][]*subscription
	sorted []*subscription // nil when it has to be made again
}

// set begins or ends a subscription.
func (all *subscriptions) set(s subnet, r *request, asked mad.InformInfo) mad.Status {
	sub := &subscription{InformInfo: asked, port: r.requester.GUID, address: r.Peer, trusted: r.trusted}
	sub.Subscribe, sub.QPN, sub.RespTimeValue = 1, r.Peer.QP, 0
	own := all.byPort[sub.port]
	at := slices.IndexFunc(own, func(other *subscription) bool { return other.InformInfo == sub.InformInfo })
	switch {
	case asked.Subscribe > 1 || asked.Subscribe == 0 && at < 0 || !reportable(asked):
		return mad.Invalid
	case asked.Subscribe == 0:
		own[at].ended = true
		all.byPort[sub.port], all.sorted = slices.Delete(own, at, at+1), nil
	case at >= 0:
		own[at].address, own[at].trusted = sub.address, sub.trusted
	case asked.GID != mad.GID{} && !asked.GID.IsGroup() && !r.sees(s.atGUID(asked.GID.GUID)):
		return mad.Invalid
	case len(own) == maxSubscriptions:
		return mad.NoResources
	default:
		all.byPort[sub.port], all.sorted = append(own, sub), nil
	}
	return mad.OK
}

// dropAbsent ends the subscriptions of the ports that have left the subnet.
func (all *subscriptions) dropAbsent(s subnet) {
	maps.DeleteFunc(all.byPort, func(guid events.GUID, _ []*subscription) bool { return s.atGUID(guid) == nil })
	all.sorted = nil
}

// list returns all subscriptions, in a slice that never changes.
func (all *subscriptions) list(s subnet) []*subscription {
	if all.sorted == nil {
		for _, p := range s.ports().all {
			all.sorted = append(all.sorted, all.byPort[p.GUID]...)
		}
	}
	return all.sorted
}

// reportable says whether a subscription could ever get a Report.
func reportable(asked mad.InformInfo) bool {
	number := asked.TrapNumber
	issuedBySA := mad.GIDInService <= number && number <= mad.GroupDeleted
	return asked.IsGeneric == 1 && (number == mad.AnyTrap || issuedBySA || forwarded(number))
}

// forwarded says whether a device's trap goes on to subscribers. Those about wrong keys do not: they quote one.
func forwarded(number events.TrapNumber) bool {
	return events.TrapLinkState <= number && number <= events.TrapSystemImage
}

func searchInformInfoRecords(s subnet, r *request, all []*subscription) {
	pattern := r.Pattern(0)
	r.search = among(all, func(sub *subscription) {
		info, p := sub.InformInfo, s.atGUID(sub.port)
		if !r.trusted {
			info.QPN = 0
		}
		if r.sees(p) {
			r.search.addIf(pattern, mad.InformInfoRecord(s.gid(p), info))
		}
	})
}

// wants says whether a notice is of the kind and the source that were subscribed to.
func (s *subscription) wants(n *notice) bool {
	first, last := s.LIDRangeBegin, max(s.LIDRangeBegin, s.LIDRangeEnd)
	covers := func(lid events.LID) bool { return first <= lid && lid <= last }
	source := first == mad.AnyLID || covers(n.IssuerLID) || n.port != nil && covers(n.port.LID)
	if s.GID != (mad.GID{}) {
		source = s.GID == n.IssuerGID || s.GID == n.Subject
	}
	return source && !s.ended &&
		(s.TrapNumber == mad.AnyTrap || s.TrapNumber == n.TrapNumber) &&
		(s.Type == mad.AnyType || s.Type == uint16(n.Type)) &&
		(s.ProducerType == mad.AnyProducer || s.ProducerType == n.ProducerType)
}
