package sa

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	maxLongSearches = 256 // that take several turns
	turnWork        = 256 // candidates visited and records made in one turn, for each kind of work
)

// A request is a host's query on its way to becoming the answer.
type request struct {
	mad.Packet
	arrived   time.Time
	requester *port
	trusted   bool
	search    search
}

// sees says whether the requester may learn of a port.
func (r *request) sees(p *port) bool { return p != nil && (r.trusted || r.requester.sharesPKey(p)) }

func (r *request) seesGroup(g *group) bool {
	return g != nil && g.mlid != 0 && (r.trusted || r.requester.pkeys.Has(g.Key))
}

func (r *request) answer(options *Options, status mad.Status, records ...mad.Record) {
	r.AnswerQuery(status, records...)
	_ = options.Send(&r.Packet, 0) // the host asks again, and a dead port shows in the bridge's own SMPs
}

type queue[T any] []T

func (q *queue[T]) push(item T) { *q = append(*q, item) }

func (q *queue[T]) pop() (first T) {
	first, (*q)[0], *q = (*q)[0], first, (*q)[1:]
	return first
}

// A handler answers queries in turns that are short whatever hosts ask, so that none can starve the others.
type handler struct {
	options *Options
	subnet  subnet
	now     time.Time

	fresh   queue[*request]
	long    queue[*request] // only the first is under way
	delayed queue[*request] // until the repair ends

	joins         joins
	subscriptions subscriptions
	reporter      reporter
}

func newHandler(options Options) *handler {
	h := &handler{options: &options, joins: newJoins(&options)}
	h.subscriptions = subscriptions{byPort: map[events.GUID][]*subscription{}}
	h.reporter = reporter{options: &options, subscriptions: &h.subscriptions, unanswered: map[mad.TID]*report{}}
	return h
}

// turn returns a batch of joins and leaves if it has made one, and whether there is more to do at once.
func (h *handler) turn(snapshot *Snapshot, in inbox, now time.Time) (offer *batch, more bool) {
	h.subnet, h.now = h.subnet.next(snapshot), now
	h.fresh = append(h.fresh, in.queries...)
	h.reporter.receive(in.reportResps, in.traps)
	if in.returned != nil {
		h.joins.settle(in.returned)
	}
	for len(h.delayed) > 0 && !snapshot.mayDelay(h.delayed[0], now) {
		h.fresh.push(h.delayed.pop())
	}
	for work := turnWork; work > 0 && len(h.fresh) > 0; work-- {
		work -= h.dispatch(h.fresh.pop())
	}
	if len(h.long) > 0 && h.advance(h.long[0]) {
		h.long.pop()
	}
	answering := h.joins.answerGranted(h.subnet, now)
	reporting := h.reporter.turn(h.subnet, now)
	offer, judging := h.joins.nextBatch(h.subnet, now)
	return offer, answering || reporting || judging || len(h.fresh)+len(h.long) > 0
}

func (h *handler) backlog() int {
	return len(h.fresh) + len(h.long) + len(h.delayed) + h.joins.backlog()
}

// dispatch answers a query or passes it on to the queue for its kind, and returns the work that it took.
func (h *handler) dispatch(r *request) (work int) {
	saKey := h.options.SAKey
	r.requester, r.search = h.subnet.atLID(r.Peer.LID), search{}
	r.trusted = saKey.Secret() && r.SAKey() == saKey
	method, attribute := r.Method(), r.Attribute()
	reads := method == mad.Get || method == mad.GetTable
	switch {
	case r.Version() != mad.SAVersion:
		r.answer(h.options, mad.UnknownVersion)
	case r.requester == nil && h.subnet.mayDelay(r, h.now):
		h.delayed.push(r)
	case r.requester == nil || wrongSAKey(r.SAKey(), saKey):
		r.answer(h.options, mad.Denied)
	case method == mad.Get && attribute == mad.AttrClassPortInfo:
		r.answer(h.options, mad.OK, mad.ClassPortInfo())
	case reads:
		return h.startSearch(r)
	case (method == mad.Set || method == mad.Delete) && attribute == mad.AttrMCMemberRecord:
		h.joins.take(h.subnet, r)
	case method == mad.Set && attribute == mad.AttrInformInfo:
		h.setInformInfo(r)
	case method == mad.Set || mad.GetTable <= method && method <= mad.Delete:
		r.answer(h.options, mad.Unsupported)
	default:
		r.answer(h.options, mad.UnknownMethod)
	}
	return 0
}

// wrongSAKey lets a default pass for no key, where the site has none of its own.
func wrongSAKey(given, ours mad.Key) bool {
	return given != 0 && given != ours && (given.Secret() || ours.Secret())
}

func (h *handler) setInformInfo(r *request) {
	record, _ := r.Query()
	asked := mad.DecodeInformInfo(record)
	status := h.subscriptions.set(h.subnet, r, asked)
	if status != mad.OK {
		r.answer(h.options, status)
		return
	}
	h.reporter.start(h.subnet)
	r.answer(h.options, mad.OK, asked.Encode())
}

// prepareSearch sets up the search for a Get or GetTable, or refuses it. The search keeps this turn's snapshot.
func (h *handler) prepareSearch(r *request) mad.Status {
	switch r.Attribute() {
	case mad.AttrPathRecord:
		return searchPathRecords(h.subnet, r)
	case mad.AttrMCMemberRecord:
		return searchMCMemberRecords(h.subnet, r)
	case mad.AttrNodeRecord:
		searchNodeRecords(h.subnet, r)
	case mad.AttrPortInfoRecord:
		searchPortInfoRecords(h.subnet, r)
	case mad.AttrLinkRecord:
		searchLinkRecords(h.subnet, r)
	case mad.AttrSMInfoRecord:
		searchSMInfoRecords(h.subnet, r)
	case mad.AttrInformInfoRecord:
		searchInformInfoRecords(h.subnet, r, h.subscriptions.list(h.subnet))
	default:
		return mad.Unsupported
	}
	return mad.OK
}

func (h *handler) startSearch(r *request) (work int) {
	status := h.prepareSearch(r)
	r.search.snapshot = h.subnet.Snapshot
	switch {
	case status != mad.OK:
		r.answer(h.options, status)
	case h.advance(r):
	case len(h.long) < maxLongSearches:
		h.long.push(r)
	default:
		h.options.Dropped.Add(1)
	}
	return r.search.work()
}

// advance gives a search one turn, and says whether it has ended.
func (h *handler) advance(r *request) bool {
	s, get := &r.search, r.Method() == mad.Get
	for pause := s.work() + turnWork; s.visited < s.size; s.visited++ {
		if s.work() >= pause {
			return false
		}
		s.visit(s.visited)
		switch {
		case s.unroutable && s.snapshot.mayDelay(r, h.now): // "no path" would fail a connection that will soon work
			s.found = nil
			h.delayed.push(r)
			return true
		case get && len(s.found) > 1 || len(s.found) > maxRecords:
			r.answer(h.options, tooMany(r))
			return true
		}
	}
	if get && len(s.found) == 0 {
		r.answer(h.options, mad.NoRecords)
	} else {
		r.answer(h.options, mad.OK, s.found...)
	}
	return true
}
