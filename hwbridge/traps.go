package hwbridge

import (
	"cmp"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	trapInterval = time.Second // between events for traps that led to no news
	mostTraps    = 4096        // different ones held at a time; the sweep makes up for the rest

	// A trap that was followed up in vain so often is part of a storm. It then rests, but is never dropped. A real
	// failure on that switch sends the very same link-state trap, so that one rests only for a moment.
	stormAfter    = 4
	linkStateRest = time.Millisecond
	otherRest     = 250 * time.Millisecond
)

// trapQueue holds traps until they have been followed up and published. Repeats are counted.
type trapQueue struct {
	hints     []*tally // to be followed up now
	resting   []*tally // and later
	unlogged  []*tally
	index     map[mad.Notice]*tally // of unlogged
	followed  time.Time             // when the first of the hints came that the latest survey took
	published time.Time
	latest    events.Seq
}

// A tally is one trap and its repeats, since traps were last published.
type tally struct {
	events.Trap
	first   time.Time
	owed    time.Time // since when it waits to be followed up; zero if it does not
	follows int
	rested  time.Time // from when it may be followed up again
}

func (q *trapQueue) hinted() bool { return len(q.hints) > 0 }

func (b *Bridge) noteTrap(packet *mad.Packet) {
	b.Gauges.Traps.Add(1)
	q, notice, now := &b.traps, mad.DecodeNotice(packet.Data()), b.Now()
	notice.LID = cmp.Or(notice.LID, notice.Issuer, packet.Peer.LID)
	t := q.index[notice]
	if t == nil && len(q.unlogged) >= mostTraps {
		b.sweepSoon()
		return
	}
	if t == nil {
		raw := mad.Keyless(*packet.Data())
		t = &tally{Trap: events.Trap{Number: notice.Number, LID: notice.LID, Port: notice.Port, Raw: raw[:]}, first: now}
		if p := b.view.atLID[notice.LID]; p != nil {
			t.Node = p.owner.GUID
		}
		if len(q.unlogged) == 0 {
			q.index = map[mad.Notice]*tally{}
		}
		q.index[notice], q.unlogged = t, append(q.unlogged, t)
	}
	t.Count++
	if !t.owed.IsZero() || !aboutLink(t.Number) && !aboutNode(t.Number) {
		return
	}
	t.owed = now
	if now.Before(t.rested) {
		q.resting = append(q.resting, t)
	} else {
		q.hints = append(q.hints, t)
	}
}

func aboutLink(n events.TrapNumber) bool {
	return n >= events.TrapLinkState && n <= events.TrapFlowControl
}

// aboutNode includes a wrong M_Key: a port drops its protection unless it sees the right one within the lease.
func aboutNode(n events.TrapNumber) bool {
	return n == events.TrapLocalChange || n == events.TrapSystemImage || n == events.TrapWrongKey
}

// dismiss forgets the hints, for a bridge that does not follow them up.
func (q *trapQueue) dismiss() {
	for _, t := range slices.Concat(q.hints, q.resting) {
		t.owed = time.Time{}
	}
	q.hints, q.resting = nil, nil
}

// wake makes hints of the traps that have rested, and returns how long the others can wait, up to a limit.
func (q *trapQueue) wake(now time.Time, limit time.Duration) time.Duration {
	q.resting = slices.DeleteFunc(q.resting, func(t *tally) bool {
		if now.Before(t.rested) {
			limit = min(limit, t.rested.Sub(now))
			return false
		}
		q.hints = append(q.hints, t)
		return true
	})
	return limit
}

// followTraps starts a survey at the nodes that traps named.
func (s *survey) followTraps() {
	q, now := &s.traps, s.Now()
	q.followed = now
	for _, t := range q.hints {
		switch p := s.view.atLID[t.LID]; {
		case aboutNode(t.Number):
			s.reidentify(p)
		case p == nil:
			s.sweepSoon()
		case p.owner.isSwitch():
			s.suspect(p.owner, glance)
		case p.peer != nil:
			s.suspect(p.peer.owner, glance)
		}
		if t.follows < stormAfter && t.owed.Before(q.followed) {
			q.followed = t.owed
		}
		t.owed = time.Time{}
		t.follows++
		if t.follows >= stormAfter && t.Number == events.TrapLinkState {
			t.rested = now.Add(linkStateRest)
		} else if t.follows >= stormAfter {
			t.rested = now.Add(otherRest)
		}
	}
	q.hints = nil
}

// reidentify reads a node's name, identity and capabilities again.
func (s *survey) reidentify(p *port) {
	if p == nil {
		return
	}
	path, _ := s.view.pathTo(p)
	d := p.owner
	s.touch(d)
	s.exchange.get(path, mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		if err != nil {
			s.sweepSoon()
			return
		}
		if info := mad.DecodeNodeInfo(data); info.GUID != d.GUID {
			s.sweepSoon()
		} else if d.System = info.SystemImageGUID; d.isSwitch() {
			s.readDescription(d, path)
			s.suspect(d, inspect)
		} else {
			s.readHost(p)
		}
	})
}

// publishTraps logs the traps that are waiting, if they led to news or have waited long enough.
// It returns the latest event of traps.
func (b *Bridge) publishTraps(news bool) (_ events.Seq, err error) {
	q := &b.traps
	followed := q.followed
	q.followed = time.Time{}
	if len(q.unlogged) == 0 || !news && (b.Now().Sub(q.published) < trapInterval || b.State.Plan.Live) {
		return q.latest, nil
	}
	// An incident takes its time and its first words from this event, and neither should be a storm's.
	at, body := q.unlogged[0].first, new(events.Traps)
	if news {
		at = cmp.Or(followed, at)
	}
	slices.SortStableFunc(q.unlogged, func(a, b *tally) int { return cmp.Compare(a.Count/stormAfter, b.Count/stormAfter) })
	for _, t := range q.unlogged {
		body.Traps = append(body.Traps, t.Trap)
	}
	q.unlogged, q.index, q.published = nil, nil, b.Now() // first, since more may come while the log takes these
	q.latest, err = b.Log.Append(at, 0, body)
	return q.latest, err
}
