// Package sa is the subnet administrator: it answers hosts' queries from the state of the log.
// Queries are not events. They wait in bounded queues, and are answered in turns that are short whatever they ask.
package sa

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

const (
	mostWaiting = 1 << 15 // requests of all kinds
	mostLong    = 256     // of those, searches that take several turns
	turnWork    = 256     // candidates looked at and records made in one turn, for each kind of work

	// repairPatience is how long a request waits for a repair to end. Linux gives a path query one second.
	repairPatience = 700 * time.Millisecond
)

// Sources are what the administrator answers from.
type Sources struct {
	State   *projector.State
	Now     time.Time
	Healing bool          // a repair is under way
	Prefix  events.Prefix // of the subnet
	Key     mad.Key       // marks a query as trusted; unless it is secret, none is
	Devices
}

// Devices is what the log does not keep, and the way to the hosts.
type Devices interface {
	PortInfo(events.PortID) (mad.PortInfo, bool)
	Managers() []mad.SMInfo
	// Refused tells of a join that the port, or the configuration, does not allow.
	Refused(port events.PortID, group events.MGID, why string)
	// Send sends an answer, or with patience a request. A failure counts as a loss.
	Send(packet *mad.Packet, patience time.Duration)
}

// SA holds the requests that wait, and the subscriptions. The zero value is ready.
type SA struct {
	Sources
	index
	fresh  queue[*request]
	long   queue[*request] // only the first is under way
	parked queue[*request] // until the repair ends
	changes
	reports
	shed int // in this turn
}

// A request is a host's packet on its way to becoming the answer.
type request struct {
	mad.Packet
	came    time.Time
	asker   *port
	trusted bool
	search
}

type queue[T any] []T

func (q *queue[T]) push(item T) { *q = append(*q, item) }

func (q *queue[T]) pop() (first T) {
	first, (*q)[0], *q = (*q)[0], first, (*q)[1:]
	return first
}

// Take queues a query. If too many wait, it drops the query and returns false.
//
// Under overload nothing is answered with Busy: Linux fails a query on that status, but repeats one that times out.
func (a *SA) Take(packet *mad.Packet, now time.Time) bool {
	if len(a.fresh)+len(a.long)+len(a.parked)+len(a.ungranted)+len(a.granted) >= mostWaiting {
		return false
	}
	a.fresh.push(&request{Packet: *packet, came: now})
	return true
}

// Turn does a little of all that needs no event. It says whether there is more to do at once, and how many
// requests it dropped.
func (a *SA) Turn(sources Sources) (more bool, shed int) {
	a.Sources, a.shed = sources, 0
	for len(a.parked) > 0 && !a.mayWait(a.parked[0]) {
		a.fresh.push(a.parked.pop())
	}
	for work := turnWork; work > 0 && len(a.fresh) > 0; work-- {
		work -= a.begin(a.fresh.pop())
	}
	if len(a.long) > 0 && a.advance(a.long[0]) {
		a.long.pop()
	}
	confirming, reporting := a.confirm(), a.report()
	return confirming || reporting || len(a.fresh)+len(a.long) > 0, a.shed
}

func (a *SA) mayWait(r *request) bool {
	return a.Healing && a.Now.Sub(r.came) < repairPatience
}

// begin answers a request or passes it on to the queue for its kind, and returns the work that it took.
func (a *SA) begin(r *request) (work int) {
	a.refresh()
	r.asker, r.search = a.atLID(r.Peer.LID), search{}
	r.trusted = a.Key.Secret() && r.SAKey() == a.Key
	method, attribute := r.Method(), r.Attribute()
	switch reads := method == mad.Get || method == mad.GetTable; {
	case r.Version() != mad.SAVersion:
		a.answer(r, mad.UnknownVersion)
	case r.asker == nil && a.mayWait(r):
		a.parked.push(r)
	case r.asker == nil || a.wrongKey(r.SAKey()):
		a.answer(r, mad.Denied)
	case method == mad.Get && attribute == mad.AttrClassPortInfo:
		a.answer(r, mad.OK, mad.ClassPortInfo())
	case reads && searches[attribute] != nil:
		return a.startSearch(r)
	case (method == mad.Set || method == mad.Delete) && attribute == mad.AttrMCMemberRecord:
		a.takeChange(r)
	case method == mad.Set && attribute == mad.AttrInformInfo:
		a.subscribe(r)
	case method == mad.Get || method == mad.Set || mad.GetTable <= method && method <= mad.Delete:
		a.answer(r, mad.Unsupported)
	default:
		a.answer(r, mad.UnknownMethod)
	}
	return 0
}

// wrongKey lets a default pass for no key, where the site has none of its own.
func (a *SA) wrongKey(key mad.Key) bool {
	return key != 0 && key != a.Key && (key.Secret() || a.Key.Secret())
}

func (a *SA) answer(r *request, status mad.Status, records ...mad.Record) {
	r.AnswerQuery(status, records...)
	a.Send(&r.Packet, 0)
}
