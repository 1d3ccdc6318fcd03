package discovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const (
	trapInterval = time.Second // between events for traps that showed no change
	maxTraps     = 4096        // different ones held at a time; a sweep makes up for the rest

	// A trap that was followed up in vain so often is part of a storm. It then backs off, but is never dropped. A
	// real failure on that switch sends the very same link-state trap, so that one backs off only for a moment.
	stormAfter       = 4
	linkStateBackoff = time.Millisecond
	otherBackoff     = 250 * time.Millisecond
)

// Traps holds traps until they have been followed up and published. Repeats are counted.
type Traps struct {
	MayBeLost bool // they follow the LFTs, which may have led nowhere since the fabric last converged

	due       []*heldTrap // to be followed up now
	delayed   []*heldTrap // and after their backoff
	unlogged  []*heldTrap
	index     map[mad.Notice]*heldTrap // of unlogged
	followed  time.Time                // when the first of the traps came that the latest sweep followed up
	published time.Time
	latest    events.Seq
}

// A heldTrap is one trap and its repeats, since traps were last published.
type heldTrap struct {
	events.Trap
	first     time.Time
	waiting   time.Time // since when it waits to be followed up; zero if it does not
	followUps int
	notBefore time.Time
}

// Pending says whether a trap is due to be followed up.
func (q *Traps) Pending() bool { return len(q.due) > 0 }

func (q *Traps) linkPending() bool {
	return slices.ContainsFunc(q.due, func(t *heldTrap) bool { return t.Number == events.TrapLinkState })
}

// Dismiss is for an SM that does not follow traps up. They are still logged.
func (q *Traps) Dismiss() {
	for _, t := range slices.Concat(q.due, q.delayed) {
		t.waiting = time.Time{}
	}
	q.due, q.delayed = nil, nil
}

// EndBackoffs makes the traps due whose backoff is over, and returns how long the others can wait, up to a limit.
func (q *Traps) EndBackoffs(now time.Time, limit time.Duration) time.Duration {
	q.delayed = slices.DeleteFunc(q.delayed, func(t *heldTrap) bool {
		if now.Before(t.notBefore) {
			limit = min(limit, t.notBefore.Sub(now))
			return false
		}
		q.due = append(q.due, t)
		return true
	})
	return limit
}

func (q *Traps) takeDue(now time.Time) (traps []events.Trap) {
	q.followed = now
	for _, t := range q.due {
		traps = append(traps, t.Trap)
		if t.followUps < stormAfter && t.waiting.Before(q.followed) {
			q.followed = t.waiting
		}
		t.waiting = time.Time{}
		t.followUps++
		if t.followUps >= stormAfter && t.Number == events.TrapLinkState {
			t.notBefore = now.Add(linkStateBackoff)
		} else if t.followUps >= stormAfter {
			t.notBefore = now.Add(otherBackoff)
		}
	}
	q.due = nil
	return traps
}

// TakeTrap queues a trap. It is only a hint of where to read.
func (d *Discoverer) TakeTrap(packet *mad.Packet) {
	q, notice, now := &d.Traps, mad.DecodeNotice(packet.Data()), d.Now()
	notice.LID = cmp.Or(notice.LID, notice.Issuer, packet.Peer.LID)
	t := q.index[notice]
	if t == nil && len(q.unlogged) >= maxTraps {
		d.SweepSoon()
		return
	}
	if t == nil {
		raw := mad.Keyless(*packet.Data())
		t = &heldTrap{first: now}
		t.Trap = events.Trap{Number: notice.Number, LID: notice.LID, Port: notice.Port, Raw: raw[:]}
		if p := d.Subnet.ByLID[notice.LID]; p != nil {
			t.Node = p.Node.GUID
		}
		if len(q.unlogged) == 0 {
			q.index = map[mad.Notice]*heldTrap{}
		}
		q.index[notice], q.unlogged = t, append(q.unlogged, t)
	}
	t.Count++
	if !t.waiting.IsZero() || !aboutLink(t.Number) && !aboutNode(t.Number) {
		return
	}
	t.waiting = now
	if now.Before(t.notBefore) {
		q.delayed = append(q.delayed, t)
	} else {
		q.due = append(q.due, t)
	}
}

func aboutLink(n events.TrapNumber) bool {
	return n >= events.TrapLinkState && n <= events.TrapFlowControl
}

// aboutNode includes a wrong MKey: a port drops its protection unless it sees the right one within the lease.
func aboutNode(n events.TrapNumber) bool {
	return n == events.TrapLocalChange || n == events.TrapSystemImage || n == events.TrapWrongKey
}

// publishTraps logs the traps that are waiting, if they showed a change or have waited long enough.
// It returns the latest event of traps.
func (d *Discoverer) publishTraps(changed bool) (_ events.Seq, err error) {
	q := &d.Traps
	followed := q.followed
	q.followed = time.Time{}
	canWait := d.Now().Sub(q.published) < trapInterval || d.State.Plan.Live
	if len(q.unlogged) == 0 || !changed && canWait {
		return q.latest, nil
	}
	// An incident is dated by this event and described by its first trap, so traps of a storm come last.
	at, body := q.unlogged[0].first, new(events.Traps)
	if changed {
		at = cmp.Or(followed, at)
	}
	stormsLast := func(a, b *heldTrap) int { return cmp.Compare(a.Count/stormAfter, b.Count/stormAfter) }
	slices.SortStableFunc(q.unlogged, stormsLast)
	for _, t := range q.unlogged {
		body.Traps = append(body.Traps, t.Trap)
	}
	q.unlogged, q.index, q.published = nil, nil, d.Now() // first, since more may come while the log takes these
	q.latest, err = d.Log.Append(at, 0, body)
	return q.latest, err
}
