package sa

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	// mostPaths lets one port ask for its paths to all others on any fabric, and bounds the bridge's pause.
	mostPaths        = 1 << 16
	defaultPartition = 0xffff
	fullMember       = 0x8000
)

type query struct {
	mad.PathRecord
	components mad.Components
}

func (q query) has(components mad.Components) bool { return q.components&components == components }

func (a *Administrator) paths(q query) (records []mad.Data, _ mad.Status) {
	sources, knownSource := a.pick(q.has(mad.ByFromGID), q.From, q.has(mad.ByFromLID), q.FromLID)
	targets, knownTarget := a.pick(q.has(mad.ByToGID), q.To, q.has(mad.ByToLID), q.ToLID)
	if !knownSource || !knownTarget {
		return nil, mad.InvalidGID
	}
	if len(sources)*len(targets) > mostPaths {
		return nil, mad.NoResources
	}
	for _, from := range sources {
		for _, to := range targets {
			if record, found := a.path(from, to); found && q.admit(&record) {
				records = append(records, record.Encode())
			}
		}
	}
	return records, mad.OK
}

// pick returns the ports that one end of a query fits, and false for a GID that is not of this subnet's ports.
func (a *Administrator) pick(byGID bool, gid mad.GID, byLID bool, lid events.LID) ([]*events.PortStatus, bool) {
	port := a.byLID[lid]
	switch {
	case byGID:
		if port = a.byGUID[gid.GUID]; port == nil || gid.Prefix != a.prefix {
			return nil, false
		}
	case !byLID:
		return a.ports, true
	}
	if port == nil || byLID && port.LID != lid {
		return nil, true
	}
	return []*events.PortStatus{port}, true
}

// path describes the way between two ports, if the tables lead there and back.
func (a *Administrator) path(from, to *events.PortStatus) (mad.PathRecord, bool) {
	least := narrowest{mtu: from.MTU, rate: rateOf(from)}
	found := a.walk(from, to, &least) && a.walk(to, from, &least)
	record := mad.PathRecord{
		From: mad.GID{Prefix: a.prefix, GUID: from.GUID}, FromLID: from.LID,
		To: mad.GID{Prefix: a.prefix, GUID: to.GUID}, ToLID: to.LID,
		Reversible: true, Partition: defaultPartition, Level: a.state.Level(from.End, to.End),
		MTUSelector: mad.Exactly, MTU: mtuCode(least.mtu),
		RateSelector: mad.Exactly, Rate: rateCode(least.rate),
		LifeSelector: mad.Exactly, Life: mad.SubnetTimeout,
	}
	if from.Port == 0 || to.Port == 0 {
		record.MTU = 1 // the log does not say what more a switch's own port takes
	}
	if from == to {
		record.Life = 0
	}
	return record, found
}

// narrowest is the least that some links carry. Zero is unknown.
type narrowest struct {
	mtu  uint16
	rate rate
}

func lesser[N cmp.Ordered](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (a *Administrator) walk(at, to *events.PortStatus, least *narrowest) bool {
	topology := a.state.Topology
	for hop := 0; at != to && hop <= mad.MostHops; hop++ {
		out := at
		if topology.Nodes[at.Node].IsSwitch() {
			out = topology.Port(events.End{Node: at.Node, Port: a.state.Tables[at.Node].Port(to.LID)})
		} else if hop > 0 {
			return false
		}
		if out == to && to.Port == 0 {
			return true
		}
		if out == nil || out.State != events.Active {
			return false
		}
		least.mtu, least.rate = lesser(least.mtu, out.MTU), lesser(least.rate, rateOf(out))
		if at = topology.Port(out.Peer); at == nil {
			return false
		}
	}
	return at == to
}

// admit says whether a path meets the query, and slows it to the query's bounds if those are lower.
func (q query) admit(record *mad.PathRecord) bool {
	if q.has(mad.WithServiceID) {
		record.ServiceID = q.ServiceID
	}
	if q.has(mad.WithClass) {
		record.TrafficClass = q.TrafficClass
	}
	fits := (!q.has(mad.ByPartition) || q.Partition|fullMember == defaultPartition) && (!q.has(mad.ByLevel) || q.Level == record.Level)
	if fits && q.has(mad.ByMTU) {
		record.MTU, fits = bound(record.MTU, q.MTUSelector, q.MTU)
	}
	if fits && q.has(mad.ByRate) {
		var slowed rate
		slowed, fits = bound(rates[record.Rate], q.RateSelector, rates[q.Rate])
		record.Rate, fits = rateCode(slowed), fits && slowed >= slowest
	}
	return fits
}

// bound returns the most that a path with a limit can offer under a selector.
func bound[N mad.MTU | rate](limit N, selector mad.Selector, asked N) (N, bool) {
	switch selector {
	case mad.Above:
		return limit, limit > asked
	case mad.Below:
		return min(limit, asked-1), asked > 1
	case mad.Exactly:
		return asked, 0 < asked && asked <= limit
	}
	return limit, true
}
