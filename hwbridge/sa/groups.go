package sa

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

type memberQuery struct {
	mad.MCMemberRecord
	mad.ComponentMask
}

func (r *request) memberQuery() *memberQuery {
	record, by := r.Query()
	return &memberQuery{mad.DecodeMCMemberRecord(record), by}
}

func (q *memberQuery) meaningful() bool {
	return meaningful(q.Limits, q.Has(mad.MemberMTU), q.Has(mad.MemberRate))
}

// describe returns a group's record, with no member in it.
func (a *SA) describe(g *projector.Group) mad.MCMemberRecord {
	return mad.MCMemberRecord{
		MGID: mad.GroupGID(g.MGID), MLID: g.MLID, QKey: g.QKey, PKey: g.Key, Scope: scopeOf(g.MGID),
		SL: projector.GroupSL(a.State, g), TrafficClass: g.TrafficClass, FlowLabel: g.FlowLabel, HopLimit: g.HopLimit,
		Limits: mad.Exact(mtuCode(g.MTU), g.Rate, g.Life),
	}
}

func scopeOf(name events.MGID) uint8 { return name[1] & 0xf }

// agrees says whether a group has the keys and the header fields that the query names.
func (q *memberQuery) agrees(group mad.MCMemberRecord) bool {
	samePartition := q.PKey.Number() == group.PKey.Number() && (q.PKey|group.PKey)&events.Full != 0
	return (!q.Has(mad.MemberQKey) || q.QKey == group.QKey) &&
		(!q.Has(mad.MemberPKey) || samePartition) &&
		(!q.Has(mad.MemberTClass) || q.TrafficClass == group.TrafficClass) &&
		(!q.Has(mad.MemberSL) || q.SL == group.SL) &&
		(!q.Has(mad.MemberFlowLabel) || q.FlowLabel == group.FlowLabel) &&
		(!q.Has(mad.MemberHopLimit) || q.HopLimit == group.HopLimit)
}

// narrow is narrowed, for a query about groups.
func (q *memberQuery) narrow(offer mad.Limits) (mad.Limits, bool) {
	return narrowed(offer, q.Limits, q.Has(mad.MemberMTU), q.Has(mad.MemberRate), false)
}

// fits says whether a group, as it is, is what the query wants.
func (q *memberQuery) fits(group mad.MCMemberRecord) bool {
	limits, met := q.narrow(group.Limits)
	return met && limits == group.Limits && q.agrees(group)
}

func (a *SA) searchMembers(r *request) mad.Status {
	q := r.memberQuery()
	if !q.meaningful() {
		return mad.Invalid
	}
	names := []events.MGID{q.MGID.MGID()}
	if !q.Has(mad.MemberMGID) {
		names = slices.SortedFunc(maps.Keys(a.State.Multicast.Groups), events.MGID.Compare)
	}
	r.search = among(names, func(name events.MGID) {
		if group := a.State.Multicast.Groups[name]; r.seesGroup(group) {
			a.listMembers(r, q, group)
		}
	})
	return mad.OK
}

// listMembers gives a trusted asker a record for each member. Any other learns only of the group.
func (a *SA) listMembers(r *request, q *memberQuery, group *projector.Group) {
	record := a.describe(group)
	if !q.fits(record) || q.Has(mad.MemberMLID) && q.MLID != record.MLID || q.Has(mad.MemberScope) && q.Scope != record.Scope {
		return
	}
	var members []*port
	switch {
	case q.Has(mad.MemberPortGID):
		members = only(a.byGUID[q.PortGID.GUID])
	case !r.trusted:
		r.add(record.Encode())
	default:
		for _, end := range slices.SortedFunc(maps.Keys(group.Members), events.PortID.Compare) {
			members = append(members, a.holding(end))
		}
	}
	for _, p := range members {
		if !r.sees(p) {
			continue
		}
		if join := group.Members[p.PortID]; join != 0 && (!q.Has(mad.MemberJoinState) || q.JoinState == join) {
			if r.trusted {
				record.PortGID, record.JoinState = a.gid(p), join
			}
			r.add(record.Encode())
		}
	}
}
