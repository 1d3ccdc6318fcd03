package sa

import (
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// mostPaths is the most that a query can ask for between two ports, and so what one that names no number gets.
const mostPaths = 127

type pathQuery struct {
	mad.PathRecord
	mad.ComponentMask
}

func (a *SA) searchPaths(r *request) mad.Status {
	record, by := r.Query()
	q := &pathQuery{mad.DecodePathRecord(record), by}
	switch {
	case !meaningful(q.Limits, q.Has(mad.PathMTU), q.Has(mad.PathRate)):
		return mad.Invalid
	case by&mad.PathServiceID != 0 && !q.Has(mad.PathServiceID):
		return mad.TooFewComponents
	case q.Has(mad.PathDGID) && q.DGID.IsGroup():
		a.pathToGroup(r, q)
		return mad.OK
	case r.Method() == mad.Get:
		q.NumbPath = 1
	case !q.Has(mad.PathNumbPath):
		q.NumbPath = mostPaths
	}
	sources, status := a.pick(q.Has(mad.PathSGID), q.SGID, q.Has(mad.PathSLID), q.SLID)
	if status != mad.OK {
		return status
	}
	targets, status := a.pick(q.Has(mad.PathDGID), q.DGID, q.Has(mad.PathDLID), q.DLID)
	r.visit = func(pair int) { a.pathsBetween(r, q, sources[pair/len(targets)], targets[pair%len(targets)]) }
	r.size = len(sources) * len(targets)
	if r.size > mostRecords {
		return r.tooMany()
	}
	return status
}

// pick returns the ports that one end of a query fits.
func (a *SA) pick(byGID bool, gid mad.GID, byLID bool, lid events.LID) ([]*port, mad.Status) {
	named, addressed := a.byGUID[gid.GUID], a.atLID(lid)
	switch {
	case !byGID && !byLID:
		return a.ports, mad.OK
	case !byGID:
		return only(addressed), mad.OK
	case gid.Prefix != a.Prefix && gid.Prefix != mad.SubnetPrefix:
		return nil, mad.InvalidGID
	case byLID && (named == nil || addressed == nil):
		return nil, mad.OK
	case byLID && named != addressed:
		return nil, mad.Invalid
	}
	return only(named), mad.OK
}

func (a *SA) pathsBetween(r *request, q *pathQuery, from, to *port) {
	path, allowed := a.terms(q, from, to)
	if !allowed || !r.sees(from) || !r.sees(to) {
		return
	}
	life := uint8(mad.SubnetTimeout)
	if from == to {
		life = 0
	}
	wanted := len(r.found) + int(q.NumbPath)
	for lids := range lidPairs(from.span(q.Has(mad.PathSLID), q.SLID), to.span(q.Has(mad.PathDLID), q.DLID)) {
		if len(r.found) == wanted {
			return
		}
		least := a.capacity(from).and(a.capacity(to))
		if !a.walk(from, to, lids.to, &least) || !a.walk(to, from, lids.from, &least) {
			r.broken = true
			continue
		}
		path.SLID, path.DLID, path.Preference = lids.from, lids.to, lids.preference
		path.Limits, allowed = narrowed(least.limits(life), q.Limits, q.Has(mad.PathMTU), q.Has(mad.PathRate), q.Has(mad.PathLife))
		if allowed {
			r.add(path.Encode())
		}
	}
}

// terms returns what all paths between two ports have in common, and whether the query and the partitions allow any.
func (a *SA) terms(q *pathQuery, from, to *port) (mad.PathRecord, bool) {
	path := mad.PathRecord{SGID: a.gid(from), DGID: a.gid(to), Reversible: true, SL: a.State.SL(from.PortID, to.PortID)}
	path.PKey = from.keys.KeyTo(to.keys)
	if q.Has(mad.PathServiceID) {
		path.ServiceID = q.ServiceID
	}
	if q.Has(mad.PathTClass) {
		path.TrafficClass = q.TrafficClass
	}
	if q.Has(mad.PathPKey) {
		path.PKey = q.PKey
	}
	if q.Has(mad.PathSL) && len(a.State.SLs) == 0 { // routes that need one lane are safe on any
		path.SL = q.SL
	}
	shared := path.PKey.Number() != 0 && from.keys.Reaches(to.keys, path.PKey)
	return path, shared && (!q.Has(mad.PathSL) || q.SL == path.SL)
}

// A span is LIDs in a row.
type span struct{ first, count events.LID }

func (p *port) span(named bool, lid events.LID) span {
	if named {
		return span{lid, 1}
	}
	return span{p.LID, events.LID(p.lids())}
}

type lidPair struct {
	from, to   events.LID
	preference uint8
}

// lidPairs yields first the pairs that share no LID, and then the rest. It gives up after mostPaths.
func lidPairs(from, to span) iter.Seq[lidPair] {
	const overlapping = 2
	return func(yield func(lidPair) bool) {
		apart := min(from.count, to.count)
		for i := range apart {
			if !yield(lidPair{from.first + i, to.first + i, 0}) {
				return
			}
		}
		for n := range min(from.count*to.count, mostPaths) {
			if i, j := n/to.count, n%to.count; i != j && !yield(lidPair{from.first + i, to.first + j, overlapping}) {
				return
			}
		}
	}
}

// walk follows the tables to one of a port's LIDs, and narrows least to the links on the way.
func (a *SA) walk(from, to *port, lid events.LID, least *capacity) bool {
	at := from.PortID
	for hop := 0; at != to.PortID && hop <= mad.MaxHops; hop++ {
		node := a.State.Topology.Nodes[at.Node]
		if node == nil || !node.IsSwitch() && hop > 0 {
			return false
		}
		if node.IsSwitch() {
			at.Port = a.State.LFTs[at.Node].Port(lid)
		}
		if at == to.PortID {
			return true
		}
		if int(at.Port) >= len(node.Ports) || node.Ports[at.Port].State != events.Active {
			return false
		}
		out := &node.Ports[at.Port]
		*least, at = least.and(capacityOf(out)), out.Peer
	}
	return at == to.PortID
}

// pathToGroup finds the one path to a multicast group. A source that the query names must be a member.
func (a *SA) pathToGroup(r *request, q *pathQuery) {
	group := a.State.Multicast.Groups[q.DGID.MGID()]
	if !r.seesGroup(group) {
		return
	}
	g := a.describe(group)
	sources, _ := a.pick(q.Has(mad.PathSGID), q.SGID, q.Has(mad.PathSLID), q.SLID)
	if q.ComponentMask&(mad.PathSGID|mad.PathSLID) != 0 && (len(sources) == 0 || group.Members[sources[0].PortID] == 0) ||
		q.Has(mad.PathDLID) && q.DLID != events.LID(g.MLID) || q.Has(mad.PathPKey) && q.PKey != g.PKey ||
		q.Has(mad.PathSL) && q.SL != g.SL || q.Has(mad.PathTClass) && q.TrafficClass != g.TrafficClass {
		return
	}
	path := q.PathRecord
	path.DLID, path.PKey, path.SL, path.Limits = events.LID(g.MLID), g.PKey, g.SL, g.Limits
	path.TrafficClass, path.FlowLabel, path.HopLimit, path.Reversible, path.NumbPath = g.TrafficClass, g.FlowLabel, g.HopLimit, false, 1
	r.add(path.Encode())
}
