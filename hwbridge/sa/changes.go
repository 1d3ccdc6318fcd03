package sa

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

const (
	mostChanges = 1024 // in one event

	// joinPatience is how long a join waits for the log and for an MLID. Linux gives it three seconds.
	joinPatience = 2500 * time.Millisecond
)

// changes are joins and leaves between their coming and their answer.
type changes struct {
	ungranted queue[*change]
	latest    map[seat]*change // of those that the log does not have yet
	granted   []*change
}

type change struct {
	*request
	query *memberQuery
	verdict
}

func (c *change) seat() seat { return seat{c.query.MGID.MGID(), c.query.PortGID.GUID} }

// takeChange settles at once a request that changes nothing, unless it follows one that may.
func (a *SA) takeChange(r *request) {
	c := &change{request: r, query: r.memberQuery()}
	if a.latest[c.seat()] == nil {
		var status mad.Status
		c.verdict, status = (&batch{SA: a}).judge(r, c.query)
		if status != mad.OK {
			a.answer(r, status)
			return
		} else if c.is == c.was {
			a.granted = append(a.granted, c)
			return
		}
	}
	if a.latest == nil {
		a.latest = map[seat]*change{}
	}
	a.latest[c.seat()] = c
	a.ungranted.push(c)
}

func (a *SA) forget(c *change) {
	if a.latest[c.seat()] == c {
		delete(a.latest, c.seat())
	}
}

// Grant follows a Turn. It puts the joins and leaves that wait into one event, which publish must write and fold.
// Turn may be called meanwhile. Since a write takes a disk sync, they wait for a repair to end.
func (a *SA) Grant(publish func(*events.Memberships) error) (more bool, err error) {
	if len(a.ungranted) == 0 || a.mayWait(a.ungranted[0].request) {
		return false, nil
	}
	a.refresh()
	b := &batch{SA: a, created: map[events.MGID]*projector.Group{}, joins: map[seat]events.JoinState{}}
	var granted []*change
	for n := 0; n < mostChanges && len(a.ungranted) > 0; n++ {
		c := a.ungranted.pop()
		var status mad.Status
		c.verdict, status = b.judge(c.request, c.query)
		if status != mad.OK {
			a.forget(c)
			a.answer(c.request, status)
			continue
		}
		b.record(c.verdict)
		granted = append(granted, c)
	}
	if len(b.event.Changes) > 0 {
		err = publish(&b.event)
	}
	for _, c := range granted {
		a.forget(c)
	}
	if err == nil {
		a.granted = append(a.granted, granted...)
	}
	return true, err
}

// confirm answers some of the changes that the log has, and drops those that have waited too long.
func (a *SA) confirm() (more bool) {
	work := turnWork
	late := func(c *change) bool { return a.Now.Sub(c.came) >= joinPatience }
	for ; work > 0 && len(a.ungranted) > 0 && late(a.ungranted[0]); work-- {
		a.forget(a.ungranted.pop())
		a.shed++
	}
	a.granted = slices.DeleteFunc(a.granted, func(c *change) bool {
		if work == 0 {
			return false
		}
		switch group := a.State.Multicast.Groups[c.group.MGID]; {
		case c.Method() == mad.Delete:
			a.welcome(c, c.group)
		case group != nil && group.MLID != 0:
			a.welcome(c, group)
		case group == nil || late(c):
			a.answer(c.request, mad.NoResources)
		default:
			return false
		}
		work--
		return true
	})
	return work == 0
}

func (a *SA) welcome(c *change, group *projector.Group) {
	record := a.describe(group)
	record.PortGID, record.JoinState = c.query.PortGID, c.is
	a.answer(c.request, mad.OK, record.Encode())
}
