package sa

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

type memberQuery struct {
	mad.MemberRecord
	mad.ComponentMask
}

func (r *request) memberQuery() *memberQuery {
	record, by := r.Query()
	return &memberQuery{mad.DecodeMemberRecord(record), by}
}

func (q *memberQuery) meaningful() bool {
	return meaningful(q.Limits, q.Has(mad.MemberMTU), q.Has(mad.MemberRate))
}

// describe returns a group's record, with no member in it.
func (a *SA) describe(g *projector.Group) mad.MemberRecord {
	return mad.MemberRecord{
		Group: mad.GroupGID(g.MGID), MLID: g.MLID, QKey: g.QKey, Partition: g.Key, Scope: scopeOf(g.MGID),
		Level: a.State.GroupSL(g), TrafficClass: g.TrafficClass, FlowLabel: g.FlowLabel, HopLimit: g.HopLimit,
		Limits: mad.Exact(mtuCode(g.MTU), g.Rate, g.Life),
	}
}

func scopeOf(name events.MGID) uint8 { return name[1] & 0xf }

// agrees says whether a group has the keys and the header fields that the query names.
func (q *memberQuery) agrees(group mad.MemberRecord) bool {
	samePartition := q.Partition.Number() == group.Partition.Number() && (q.Partition|group.Partition)&events.Full != 0
	return (!q.Has(mad.MemberQKey) || q.QKey == group.QKey) &&
		(!q.Has(mad.MemberPartition) || samePartition) &&
		(!q.Has(mad.MemberClass) || q.TrafficClass == group.TrafficClass) &&
		(!q.Has(mad.MemberLevel) || q.Level == group.Level) &&
		(!q.Has(mad.MemberFlow) || q.FlowLabel == group.FlowLabel) &&
		(!q.Has(mad.MemberHops) || q.HopLimit == group.HopLimit)
}

// narrow is narrowed, for a query about groups.
func (q *memberQuery) narrow(offer mad.Limits) (mad.Limits, bool) {
	return narrowed(offer, q.Limits, q.Has(mad.MemberMTU), q.Has(mad.MemberRate), false)
}

// fits says whether a group, as it is, is what the query wants.
func (q *memberQuery) fits(group mad.MemberRecord) bool {
	limits, met := q.narrow(group.Limits)
	return met && limits == group.Limits && q.agrees(group)
}

func (a *SA) searchMembers(r *request) mad.Status {
	q := r.memberQuery()
	if !q.meaningful() {
		return mad.Invalid
	}
	names := []events.MGID{q.Group.MGID()}
	if !q.Has(mad.MemberGroup) {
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
	case q.Has(mad.MemberPort):
		members = only(a.byGUID[q.Port.GUID])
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
		if join := group.Members[p.PortID]; join != 0 && (!q.Has(mad.MemberJoin) || q.Join == join) {
			if r.trusted {
				record.Port, record.Join = a.gid(p), join
			}
			r.add(record.Encode())
		}
	}
}
