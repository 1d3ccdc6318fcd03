package sa

import (
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// maxPaths is the highest NumbPath, and so what a query that names none gets.
const maxPaths = 127

// A pathQuery is one for PathRecords or MultiPathRecords. Paths are made to fit it, so no pattern sifts them.
type pathQuery struct {
	mad.PathRecord
	mad.ComponentMask
	query *query
}

func searchPathRecords(r *query) mad.Status {
	record, by := r.Query()
	q := &pathQuery{mad.DecodePathRecord(record), by, r}
	status := q.check()
	if status != mad.OK {
		return status
	}
	if q.Has(mad.PathDGID) && q.DGID.IsGroup() {
		q.addMulticastPath()
		return mad.OK
	}
	sources, status := q.sources()
	if status != mad.OK {
		return status
	}
	targets, status := matchingPorts(r.subnet, q.Has(mad.PathDGID), q.DGID, q.Has(mad.PathDLID), q.DLID)
	r.visit = func(pair int) { q.addPaths(sources[pair/len(targets)], targets[pair%len(targets)], q.wanted()) }
	r.size = len(sources) * len(targets)
	if r.size > maxRecords {
		return tooMany(r)
	}
	return status
}

func (q *pathQuery) check() mad.Status {
	switch {
	case !validLimits(q.Limits, q.Has(mad.PathMTU), q.Has(mad.PathRate)):
		return mad.Invalid
	case q.ComponentMask&mad.PathServiceID != 0 && !q.Has(mad.PathServiceID):
		return mad.TooFewComponents
	}
	return mad.OK
}

// wanted returns how many paths the query asks for.
func (q *pathQuery) wanted() int {
	switch {
	case q.query.Method() == mad.Get:
		return 1
	case q.Has(mad.PathNumbPath):
		return int(q.NumbPath)
	}
	return maxPaths
}

func (q *pathQuery) sources() ([]*port, mad.Status) {
	return matchingPorts(q.query.subnet, q.Has(mad.PathSGID), q.SGID, q.Has(mad.PathSLID), q.SLID)
}

// matchingPorts returns the ports that fit the source or the destination of a query.
func matchingPorts(s subnet, byGID bool, gid mad.GID, byLID bool, lid events.LID) ([]*port, mad.Status) {
	named, addressed := s.atGUID(gid.GUID), s.atLID(lid)
	switch {
	case !byGID && !byLID:
		return s.ports().all, mad.OK
	case !byGID:
		return only(addressed), mad.OK
	case !s.hasPrefix(gid):
		return nil, mad.InvalidGID
	case byLID && (named == nil || addressed == nil):
		return nil, mad.OK
	case byLID && named != addressed:
		return nil, mad.Invalid
	}
	return only(named), mad.OK
}

func (q *pathQuery) addPaths(from, to *port, wanted int) {
	r := q.query
	path, level, allowed := q.template(from, to)
	if !allowed || !r.sees(from) || !r.sees(to) {
		return
	}
	life := uint8(mad.SubnetTimeout)
	if from == to {
		life = 0
	} else if level.HasLife {
		life = level.Life
	}
	slids, dlids := lidsOf(from, q.Has(mad.PathSLID), q.SLID), lidsOf(to, q.Has(mad.PathDLID), q.DLID)
	for pair := range disjointFirst(slids.count, dlids.count) {
		if wanted == 0 {
			return
		}
		path.SLID, path.DLID = slids.first+events.LID(pair.from), dlids.first+events.LID(pair.to)
		least, routed := r.subnet.pathCapacity(from, to, path.SLID, path.DLID)
		if !routed {
			r.unroutable = true
			continue
		}
		path.Preference = pair.preference()
		offer := least.and(capacity{level.MTU, rates[level.Rate]}).limits(life)
		path.Limits, allowed = narrowed(offer, q.Limits, q.Has(mad.PathMTU), q.Has(mad.PathRate), q.Has(mad.PathLife))
		if allowed {
			r.offer(path.Encode())
			wanted--
		}
	}
}

// template returns what all paths between two ports have in common, and whether the query, the PKeys and the QoS
// policy allow any.
func (q *pathQuery) template(from, to *port) (mad.PathRecord, events.QoSLevel, bool) {
	s := q.query.subnet
	key, level, allowed := s.qos.Path(qos.Query{
		From: from.forQoS(), To: to.forQoS(), PKey: q.PKey, ServiceID: q.ServiceID, QoSClass: q.QoSClass, SL: q.SL,
		HasPKey: q.Has(mad.PathPKey), HasServiceID: q.Has(mad.PathServiceID),
		HasQoSClass: q.Has(mad.PathQoSClass), HasSL: q.Has(mad.PathSL),
	})
	path := mad.PathRecord{SGID: s.gid(from), DGID: s.gid(to), Reversible: true, SL: level.SL, PKey: key}
	if len(s.sls) > 0 { // these routes are safe only on their own SLs, and those that need one VL on any
		path.SL = s.sls.Between(from.switchGUID(), to.switchGUID())
	}
	if q.Has(mad.PathSGID) {
		path.SGID = q.SGID // a host that knows only its link-local GID could use no other
	}
	if q.Has(mad.PathServiceID) {
		path.ServiceID = q.ServiceID
	}
	if q.Has(mad.PathTClass) {
		path.TrafficClass = q.TrafficClass
	}
	return path, level, allowed && s.qos.Carries(path.SL) && (!q.Has(mad.PathSL) || q.SL == path.SL)
}

func (p *port) forQoS() qos.EndPort {
	return qos.EndPort{Node: p.node, PortStatus: p.PortStatus, PKeys: p.pkeys}
}

type lidRange struct {
	first events.LID
	count int
}

// lidsOf returns the LID that a query names, or else all of the port's.
func lidsOf(p *port, named bool, lid events.LID) lidRange {
	if named {
		return lidRange{lid, 1}
	}
	return lidRange{p.LID, p.lidCount()}
}

// A pair is one of some sources and one of some destinations, by their places.
type pair struct{ from, to int }

func (p pair) preference() uint8 {
	const disjoint, overlapping = 0, 2
	if p.from == p.to {
		return disjoint
	}
	return overlapping
}

// disjointFirst yields first the pairs that have nothing in common, and then the rest. It gives up after maxPaths.
func disjointFirst(sources, targets int) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for i := range min(sources, targets) {
			if !yield(pair{i, i}) {
				return
			}
		}
		for n := range min(sources*targets, maxPaths) {
			next := pair{n / targets, n % targets}
			if next.from != next.to && !yield(next) {
				return
			}
		}
	}
}

// pathCapacity returns the least that the links between two LIDs carry, and whether the LFTs lead both ways.
// A path that a repair is about to mend is given as it was: the host will use the same LIDs after the repair.
func (s subnet) pathCapacity(from, to *port, slid, dlid events.LID) (least capacity, routed bool) {
	roundTrip := func(routes *Snapshot) bool {
		least = portCapacity(s, from).and(portCapacity(s, to))
		return followLFTs(routes, from, to, dlid, &least) && followLFTs(routes, to, from, slid, &least)
	}
	routed = roundTrip(s.Snapshot)
	if !routed && s.healing && s.settled != nil && from.isAttached() && to.isAttached() {
		routed = roundTrip(s.settled)
	}
	return least, routed
}

// followLFTs says whether packets for a DLID arrive, and narrows least to the links on the way.
func followLFTs(s *Snapshot, from, to *port, dlid events.LID, least *capacity) bool {
	if from.PortID == to.PortID {
		return true
	}
	if s.node(from.Node) == nil {
		return false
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
	g := q.query.subnet.groups[q.DGID.MGID()]
	if !q.query.seesGroup(g) {
		return
	}
	sources, _ := q.sources()
	namesSource := q.Has(mad.PathSGID) || q.Has(mad.PathSLID)
	switch {
	case namesSource && (len(sources) == 0 || g.membership(sources[0].PortID).state == 0):
	case q.Has(mad.PathDLID) && q.DLID != events.LID(g.mlid):
	case q.Has(mad.PathPKey) && q.PKey != g.Key:
	case q.Has(mad.PathSL) && q.SL != g.sl:
	case q.Has(mad.PathTClass) && q.TrafficClass != g.TrafficClass:
	default:
		path := q.PathRecord
		path.DLID, path.PKey, path.SL, path.Limits = events.LID(g.mlid), g.Key, g.sl, groupRecord(g).Limits
		path.TrafficClass, path.FlowLabel, path.HopLimit = g.TrafficClass, g.FlowLabel, g.HopLimit
		path.Reversible, path.NumbPath = false, 1
		q.query.offer(path.Encode())
	}
}
