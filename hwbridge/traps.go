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
)

// trapQueue holds traps until they have been followed up and published. Repeats are counted.
type trapQueue struct {
	hints     []mad.Notice
	unlogged  []events.Trap
	index     map[mad.Notice]int // into unlogged
	since     time.Time          // the first of unlogged came
	published time.Time
	latest    events.Seq
}

func (q *trapQueue) hinted() bool { return len(q.hints) > 0 }

func (b *Bridge) noteTrap(packet *mad.Packet) {
	q, notice := &b.traps, mad.DecodeNotice(packet.Data())
	notice.LID = cmp.Or(notice.LID, notice.Issuer, packet.Peer.LID)
	if len(q.hints) >= mostTraps || len(q.unlogged) >= mostTraps {
		b.sweepSoon()
		return
	}
	if !slices.Contains(q.hints, notice) {
		q.hints = append(q.hints, notice)
	}
	if len(q.unlogged) == 0 {
		q.since, q.index = b.Now(), map[mad.Notice]int{}
	}
	at, repeated := q.index[notice]
	if !repeated {
		trap := events.Trap{Number: notice.Number, LID: notice.LID, Port: notice.Port, Raw: slices.Clone(packet.Data()[:])}
		if p := b.view.atLID[notice.LID]; p != nil {
			trap.Node = p.owner.GUID
		}
		at, q.index[notice], q.unlogged = len(q.unlogged), len(q.unlogged), append(q.unlogged, trap)
	}
	q.unlogged[at].Count++
}

// followTraps starts a survey at the nodes that traps named.
func (s *survey) followTraps() {
	for _, notice := range s.traps.hints {
		p := s.view.atLID[notice.LID]
		switch {
		case notice.Number == events.TrapLocalChange || notice.Number == events.TrapSystemImage:
			s.reidentify(p)
		case notice.Number < events.TrapLinkState || notice.Number > events.TrapFlowControl: // only logged
		case p == nil:
			s.sweepSoon()
		case p.owner.isSwitch():
			s.suspect(p.owner, glance)
		case p.peer != nil:
			s.suspect(p.peer.owner, glance)
		}
	}
	s.traps.hints = nil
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
		} else if d.System = info.System; d.isSwitch() {
			s.readDescription(d, path)
			s.suspect(d, inspect)
		} else {
			s.readHost(p)
		}
	})
}

// publishTraps logs the traps that are waiting, if now is set or they have waited long enough.
// It returns the latest event of traps.
func (b *Bridge) publishTraps(now bool) (_ events.Seq, err error) {
	q := &b.traps
	if len(q.unlogged) > 0 && (now || b.Now().Sub(q.published) >= trapInterval) {
		q.latest, err = b.Log.Append(q.since, 0, &events.Traps{Traps: q.unlogged})
		q.unlogged, q.published = nil, b.Now()
	}
	return q.latest, err
}
