package sa

import (
	"cmp"
	"encoding/binary"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// A batch judges joins and leaves by the log and by those that it has granted already.
type batch struct {
	*SA
	event   events.Memberships
	created map[events.MGID]*projector.Group
	joins   map[seat]events.JoinState
}

// A seat is a port's place in a group.
type seat struct {
	group events.MGID
	port  events.GUID
}

// A verdict is what a request comes to.
type verdict struct {
	group   *projector.Group
	isNew   bool
	port    *port
	was, is events.JoinState
}

func (b *batch) group(name events.MGID) *projector.Group {
	return cmp.Or(b.State.Multicast.Groups[name], b.created[name])
}

func (b *batch) judge(r *request, q *memberQuery) (v verdict, status mad.Status) {
	v.group, v.port = b.group(q.MGID.MGID()), b.byGUID[q.PortGID.GUID]
	switch {
	case !q.Has(mad.ToJoin):
		return v, mad.TooFewComponents
	case q.PortGID.Prefix != b.Prefix:
		return v, mad.InvalidGID
	case !q.meaningful() || q.JoinState == 0 || !r.sees(v.port):
		return v, mad.Invalid
	case v.group == nil && r.Method() == mad.Set:
		v.group, status = b.create(q, v.port)
		if status != mad.OK {
			return v, status
		}
		v.isNew = true
	case v.group == nil:
		return v, mad.Invalid
	}
	if why := b.objection(q, v); why != "" && r.Method() == mad.Set {
		b.Refused(v.port.PortID, v.group.MGID, why)
		return v, mad.Invalid
	}
	var known bool
	v.was, known = b.joins[seat{v.group.MGID, v.port.GUID}]
	if !known {
		v.was = v.group.Members[v.port.PortID]
	}
	allowed := v.was&q.JoinState == q.JoinState
	v.is = v.was &^ q.JoinState
	if r.Method() == mad.Set {
		v.is, allowed = v.was|q.JoinState, true
	}
	// One port may enrol another, but not alter what that one may have chosen itself.
	meddles := v.port.GUID != r.asker.GUID && !r.trusted && v.was != 0 && v.was != v.is
	if !allowed || meddles {
		return v, mad.Invalid
	}
	return v, mad.OK
}

// asKnownTo describes a group for judging a join. Where the router has moved multicast to a level of its own, the
// level that the group was made with still fits, or the very request that created it could not join it.
func (a *SA) asKnownTo(q *memberQuery, group *projector.Group) mad.MCMemberRecord {
	record := a.describe(group)
	if q.SL == group.Level {
		record.SL = group.Level
	}
	return record
}

// objection says why a port may not join a group, or nothing if it may.
func (a *SA) objection(q *memberQuery, v verdict) string {
	switch {
	case !v.port.keys.Has(v.group.Key):
		return "the port is not in the group's partition"
	case !a.capacity(v.port).carries(v.group.Group):
		return "the port's link is too slow for the group's rate, or its MTU too small"
	case !v.isNew && !q.fits(a.asKnownTo(q, v.group)):
		return "the port asks for another MTU, rate or key than the group has"
	}
	return ""
}

// create returns the group that a first join describes. What it leaves open is the most that its port can take.
func (b *batch) create(q *memberQuery, founder *port) (*projector.Group, mad.Status) {
	name := q.MGID.MGID()
	limits, possible := q.narrow(b.capacity(founder).limits(q.Life))
	switch {
	case !q.JoinState.Holds():
		return nil, mad.Invalid
	case !q.Has(mad.ToCreate):
		return nil, mad.TooFewComponents
	case !possible || q.PKey.Number() == 0 || name != events.MGID{} && !b.mayName(q):
		return nil, mad.Invalid
	case len(b.State.Multicast.Groups)+len(b.created) >= b.State.Multicast.MaxGroups():
		return nil, mad.NoResources
	case name == events.MGID{}:
		name = b.inventName(q)
	}
	return &projector.Group{Group: events.Group{
		MGID: name, Key: q.PKey, QKey: q.QKey, MTU: limits.MTU.Bytes(), Rate: limits.Rate, Life: limits.Life,
		Level: q.SL, TrafficClass: q.TrafficClass, FlowLabel: q.FlowLabel, HopLimit: q.HopLimit,
	}}, mad.OK
}

const (
	invented  = 0xa01b // the second pair of bytes in a group's name says what it is for
	linkLocal = 2      // a scope
)

// mayName says whether a host may create a group of this name. One of IPoIB must agree with its broadcast group.
func (b *batch) mayName(q *memberQuery) bool {
	name := q.MGID.MGID()
	switch broadcast, forIP := projector.BroadcastOf(name); {
	case !q.MGID.IsGroup():
		return false
	case forIP:
		return name == broadcast || b.group(broadcast) != nil && q.agrees(b.asKnownTo(q, b.group(broadcast)))
	default:
		const reservedFlags = 0xe0
		return name[1]&reservedFlags == 0 && (binary.BigEndian.Uint16(name[2:]) != invented || scopeOf(name) != linkLocal)
	}
}

// inventName makes one from the subnet's prefix and the place in the log, so that none comes twice.
func (b *batch) inventName(q *memberQuery) events.MGID {
	scope := events.Prefix(linkLocal)
	if q.Has(mad.MemberScope) {
		scope = events.Prefix(q.Scope)
	}
	name := mad.GID{Prefix: (0xff10|scope)<<48 | invented<<32 | b.Prefix>>32, GUID: events.GUID(b.State.Seq)<<16 + events.GUID(len(b.created))}
	for b.group(name.MGID()) != nil {
		name.GUID++
	}
	return name.MGID()
}

func (b *batch) record(v verdict) {
	name := v.group.MGID
	if v.isNew {
		b.created[name], b.event.Created = v.group, append(b.event.Created, v.group.Group)
	}
	if v.is != v.was {
		b.joins[seat{name, v.port.GUID}] = v.is
		b.event.Changes = append(b.event.Changes, events.Membership{MGID: name, PortID: v.port.PortID, Join: v.is})
	}
}
