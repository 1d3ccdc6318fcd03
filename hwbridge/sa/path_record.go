package sa

import (
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// maxPaths is the highest NumbPath, and so what a query that names none gets.
const maxPaths = 127

// A pathQuery is a Get or GetTable of PathRecord.
type pathQuery struct {
	mad.PathRecord
	mad.ComponentMask
	subnet  subnet
	request *request
}

func searchPathRecords(s subnet, r *request) mad.Status {
	record, by := r.Query()
	q := &pathQuery{mad.DecodePathRecord(record), by, s, r}
	switch {
	case !validLimits(q.Limits, q.Has(mad.PathMTU), q.Has(mad.PathRate)):
		return mad.Invalid
	case by&mad.PathServiceID != 0 && !q.Has(mad.PathServiceID):
		return mad.TooFewComponents
	case q.Has(mad.PathDGID) && q.DGID.IsGroup():
		q.addMulticastPath()
		return mad.OK
	case r.Method() == mad.Get:
		q.NumbPath = 1
	case !q.Has(mad.PathNumbPath):
		q.NumbPath = maxPaths
	}
	sources, status := q.sources()
	if status != mad.OK {
		return status
	}
	targets, status := matchingPorts(s, q.Has(mad.PathDGID), q.DGID, q.Has(mad.PathDLID), q.DLID)
	r.search.visit = func(pair int) { q.addPaths(sources[pair/len(targets)], targets[pair%len(targets)]) }
	r.search.size = len(sources) * len(targets)
	if r.search.size > maxRecords {
		return tooMany(r)
	}
	return status
}

func (q *pathQuery) sources() ([]*port, mad.Status) {
	return matchingPorts(q.subnet, q.Has(mad.PathSGID), q.SGID, q.Has(mad.PathSLID), q.SLID)
}

// matchingPorts returns the ports that fit the source or the destination of a query.
func matchingPorts(s subnet, byGID bool, gid mad.GID, byLID bool, lid events.LID) ([]*port, mad.Status) {
	named, addressed := s.atGUID(gid.GUID), s.atLID(lid)
	switch {
	case !byGID && !byLID:
		return s.ports().all, mad.OK
	case !byGID:
		return only(addressed), mad.OK
	case gid.Prefix != s.prefix && gid.Prefix != mad.SubnetPrefix:
		return nil, mad.InvalidGID
	case byLID && (named == nil || addressed == nil):
		return nil, mad.OK
	case byLID && named != addressed:
		return nil, mad.Invalid
	}
	return only(named), mad.OK
}

func (q *pathQuery) addPaths(from, to *port) {
	s, search := q.subnet, &q.request.search
	path, allowed := q.template(from, to)
	if !allowed || !q.request.sees(from) || !q.request.sees(to) {
		return
	}
	life := uint8(mad.SubnetTimeout)
	if from == to {
		life = 0
	}
	wanted := len(search.found) + int(q.NumbPath)
	slids, dlids := lidsOf(from, q.Has(mad.PathSLID), q.SLID), lidsOf(to, q.Has(mad.PathDLID), q.DLID)
	for pair := range lidPairs(slids, dlids) {
		if len(search.found) == wanted {
			return
		}
		least := portCapacity(s, from).and(portCapacity(s, to))
		if !followLFTs(s, from, to, pair.dlid, &least) || !followLFTs(s, to, from, pair.slid, &least) {
			search.unroutable = true
			continue
		}
		path.SLID, path.DLID, path.Preference = pair.slid, pair.dlid, pair.preference
		offer := least.limits(life)
		path.Limits, allowed = narrowed(offer, q.Limits, q.Has(mad.PathMTU), q.Has(mad.PathRate), q.Has(mad.PathLife))
		if allowed {
			search.add(path.Encode())
		}
	}
}

// template returns what all paths between two ports have in common, and whether the query and the PKeys allow any.
func (q *pathQuery) template(from, to *port) (mad.PathRecord, bool) {
	s := q.subnet
	path := mad.PathRecord{
		SGID: s.gid(from), DGID: s.gid(to), Reversible: true,
		SL: s.sls.Between(from.switchGUID(), to.switchGUID()), PKey: from.pkeys.KeyTo(to.pkeys),
	}
	if q.Has(mad.PathServiceID) {
		path.ServiceID = q.ServiceID
	}
	if q.Has(mad.PathTClass) {
		path.TrafficClass = q.TrafficClass
	}
	if q.Has(mad.PathPKey) {
		path.PKey = q.PKey
	}
	if q.Has(mad.PathSL) && len(s.sls) == 0 { // routes that need one VL are safe on any
		path.SL = q.SL
	}
	shared := path.PKey.Number() != 0 && from.pkeys.Reaches(to.pkeys, path.PKey)
	return path, shared && (!q.Has(mad.PathSL) || q.SL == path.SL)
}

type lidRange struct{ first, count events.LID }

// lidsOf returns the LID that a query names, or else all of the port's.
func lidsOf(p *port, named bool, lid events.LID) lidRange {
	if named {
		return lidRange{lid, 1}
	}
	return lidRange{p.LID, events.LID(p.lidCount())}
}

type lidPair struct {
	slid, dlid events.LID
	preference uint8
}

// lidPairs yields first the pairs that share no LID, and then the rest. It gives up after maxPaths.
func lidPairs(from, to lidRange) iter.Seq[lidPair] {
	const overlapping = 2
	return func(yield func(lidPair) bool) {
		for i := range min(from.count, to.count) {
			if !yield(lidPair{from.first + i, to.first + i, 0}) {
				return
			}
		}
		for n := range min(from.count*to.count, maxPaths) {
			i, j := n/to.count, n%to.count
			if i != j && !yield(lidPair{from.first + i, to.first + j, overlapping}) {
				return
			}
		}
	}
}

// followLFTs says whether packets for a DLID arrive, and narrows least to the links on the way.
func followLFTs(s subnet, from, to *port, dlid events.LID, least *capacity) bool {
	if from.PortID == to.PortID {
		return true
	}
	links, forwarding := 0, fabric.Forwarding{Node: s.node, Entry: s.outPort}
	last, outcome := forwarding.Trace(from.PortID, dlid, func(hop fabric.Hop) {
		exit := hop.Exit()
		if exit != nil {
			*least = least.and(linkCapacity(exit))
			links++
		}
	})
	return outcome == fabric.Delivered && last == to.PortID && links <= mad.MaxHops+1
}

// addMulticastPath finds the one path to a group. A source that the query names must be a member.
func (q *pathQuery) addMulticastPath() {
	g := q.subnet.groups[q.DGID.MGID()]
	if !q.request.seesGroup(g) {
		return
	}
	sources, _ := q.sources()
	namesSource := q.Has(mad.PathSGID) || q.Has(mad.PathSLID)
	switch {
	case namesSource && (len(sources) == 0 || g.joinState(sources[0].PortID) == 0):
	case q.Has(mad.PathDLID) && q.DLID != events.LID(g.mlid):
	case q.Has(mad.PathPKey) && q.PKey != g.Key:
	case q.Has(mad.PathSL) && q.SL != g.sl:
	case q.Has(mad.PathTClass) && q.TrafficClass != g.TrafficClass:
	default:
		path := q.PathRecord
		path.DLID, path.PKey, path.SL, path.Limits = events.LID(g.mlid), g.Key, g.sl, groupRecord(g).Limits
		path.TrafficClass, path.FlowLabel, path.HopLimit = g.TrafficClass, g.FlowLabel, g.HopLimit
		path.Reversible, path.NumbPath = false, 1
		q.request.search.add(path.Encode())
	}
}
