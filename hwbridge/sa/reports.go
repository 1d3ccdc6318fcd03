package sa

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	mostNotices    = 1 << 14 // that wait; later ones are dropped
	mostUnanswered = 4096    // reports; the notices wait meanwhile
	reportAttempts = 4
	reportPatience = time.Second
)

// reports tells subscribers what has changed.
type reports struct {
	byPort        map[events.GUID][]*subscription
	subscriptions []*subscription // all of those; nil when it has to be made again
	known         census
	traps         []mad.ReportNotice
	notices       queue[*notice]
	sent          queue[*report] // by when they are due again
	unanswered    map[mad.TID]*report
	transaction   mad.TID
}

// A census is the ports and the groups at one place in the log.
type census struct {
	seq    events.Seq
	index  index
	groups map[events.MGID]events.PKey
}

// A notice is about a port, or else about a group of a partition.
type notice struct {
	mad.ReportNotice
	port      *port
	partition events.PKey
	audience  []*subscription // who may have yet to be told
}

type report struct {
	id       mad.TID
	about    *notice
	to       *subscription
	attempts int
	due      time.Time
}

// Relay takes a device's trap for those who have subscribed to it.
func (a *SA) Relay(trap *mad.Data) {
	if len(a.byPort) > 0 && len(a.traps) < turnWork && relayed(mad.DecodeNotice(trap).Number) {
		a.traps = append(a.traps, mad.DecodeReportNotice(trap[:]))
	}
}

// Acknowledge takes a host's answer to a report.
func (a *SA) Acknowledge(answer *mad.Packet) {
	if r := a.unanswered[answer.TID()]; r != nil && answer.Attribute() == mad.AttrNotice && answer.Peer.LID == r.to.address.LID {
		delete(a.unanswered, r.id)
	}
}

func (a *SA) census() census {
	a.refresh()
	c := census{a.State.Seq, a.index, map[events.MGID]events.PKey{}}
	for name, group := range a.State.Multicast.Groups {
		if group.MLID != 0 {
			c.groups[name] = group.Key
		}
	}
	return c
}

// notePorts announces the ports of one index that another lacks.
func (a *SA) notePorts(number events.TrapNumber, of, but index) {
	for _, p := range of.ports {
		if but.byGUID[p.GUID] == nil {
			a.announce(&notice{ReportNotice: mad.NewReportNotice(number, a.gid(p)), port: p}, a.holding(a.State.Topology.Origin))
		}
	}
}

func (a *SA) noteGroups(number events.TrapNumber, of, but map[events.MGID]events.PKey) {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(of)), func(name events.MGID) bool { return but[name] != 0 })
	slices.SortFunc(names, events.MGID.Compare)
	for _, name := range names {
		a.announce(&notice{ReportNotice: mad.NewReportNotice(number, mad.GroupGID(name)), partition: of[name]}, a.holding(a.State.Topology.Origin))
	}
}

// noteChanges compares the log with what subscribers know. The subscriptions of a port that has gone end.
func (a *SA) noteChanges() {
	was, now := a.known, a.census()
	a.known = now
	if was.index.basis != now.index.basis {
		maps.DeleteFunc(a.byPort, func(guid events.GUID, _ []*subscription) bool { return now.index.byGUID[guid] == nil })
		a.subscriptions = nil
		a.notePorts(mad.GIDOutOfService, was.index, now.index)
		a.notePorts(mad.GIDInService, now.index, was.index)
	}
	a.noteGroups(mad.GroupDeleted, was.groups, now.groups)
	a.noteGroups(mad.GroupCreated, now.groups, was.groups)
}

func (a *SA) announce(n *notice, issuer *port) {
	if issuer != nil && len(a.notices) < mostNotices {
		n.IssuerGID, n.IssuerLID, n.audience = a.gid(issuer), issuer.LID, a.subscribed()
		a.notices.push(n)
	}
}

// report sends some reports. News waits for a repair to end, since its way may be broken and its subject not yet up.
func (a *SA) report() (more bool) {
	if a.byPort == nil || a.Healing {
		return false
	}
	if a.known.seq != a.State.Seq {
		a.noteChanges()
	}
	for _, trap := range a.traps {
		issuer := a.atLID(trap.IssuerLID)
		a.announce(&notice{ReportNotice: trap, port: issuer}, issuer)
	}
	a.traps = nil
	work := turnWork
	for ; work > 0 && len(a.sent) > 0 && !a.Now.Before(a.sent[0].due); work-- {
		if r := a.sent.pop(); a.unanswered[r.id] != nil {
			a.try(r)
		}
	}
	for ; work > 0 && len(a.notices) > 0 && len(a.unanswered) < mostUnanswered; work-- {
		if n := a.notices[0]; len(n.audience) == 0 {
			a.notices.pop()
		} else {
			a.tell(n.audience[0], n)
			n.audience = n.audience[1:]
		}
	}
	return work == 0
}

func (a *SA) tell(s *subscription, n *notice) {
	p := a.byGUID[s.port]
	if p == nil || !s.wants(n) {
		return
	}
	sees := s.trusted || n.port != nil && p.knows(n.port) || n.port == nil && p.keys.Has(n.partition)
	if !sees {
		return
	}
	a.transaction++
	if a.unanswered == nil {
		a.unanswered = map[mad.TID]*report{}
	}
	a.try(&report{id: a.transaction, about: n, to: s})
}

// try sends a report, or gives it up.
func (a *SA) try(r *report) {
	r.attempts++
	if r.attempts > reportAttempts || r.to.ended {
		delete(a.unanswered, r.id)
		return
	}
	packet := &mad.Packet{MAD: mad.NewQuery(mad.Report, mad.AttrNotice, r.about.Encode(), 0), Peer: r.to.address}
	packet.SetTID(r.id)
	a.Send(packet, reportPatience*9/10) // the kernel refuses a transaction that it still waits for
	a.unanswered[r.id], r.due = r, a.Now.Add(reportPatience)
	a.sent.push(r)
}
