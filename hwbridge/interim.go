package hwbridge

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// interimAfter is how long a new master waits for the log before it serves hosts without it.
const interimAfter = time.Second

// An interim is the time between becoming master and the first plan, which only the log can give.
type interim struct {
	due      bool // hosts may still send their queries to the master before us
	unlogged bool // the log does not have the fabric as we found it
}

// serveWithoutLog lets a new master whose log fails answer hosts. Its Sets are the only ones that follow no plan:
// they let hosts find the SA, and change no LID or route. The first plan writes the same again.
func (b *Bridge) serveWithoutLog() (err error) {
	if !b.interim.due || !b.rules() || !b.logWait.failingFor(interimAfter, b.Now()) {
		return nil
	}
	b.interim.due = false
	if !b.view.origin.info.LID.Valid() {
		return nil // no host has a way to us
	}
	if b.interim.unlogged {
		b.sa.state, err = b.stateAsFound()
		if err != nil {
			return err
		}
	}
	b.joinDefaultPartition(b.view.origin)
	if guard := b.view.origin.guard(); guard != nil {
		b.joinDefaultPartition(guard)
	}
	if err := b.setMasterSMLID(); err != nil {
		return err
	}
	b.Logger.Error("master without a log: hosts get their paths, but repairs wait for it")
	return nil
}

// stateAsFound returns a copy of the state with the fabric and its settings, which the log is yet to take.
func (b *Bridge) stateAsFound() (*projector.State, error) {
	packed, err := b.State.Snapshot()
	if err != nil {
		return nil, err
	}
	state, err := projector.Restore(packed)
	if err != nil {
		return nil, err
	}
	state.Config, _, err = b.fabricConfig(b.runningPorts())
	if err != nil {
		return nil, err
	}
	s := b.newSurvey()
	for _, d := range b.view.devices {
		s.touch(d)
	}
	for _, d := range b.view.switches {
		s.doubtTable(d)
	}
	if err := each(b.exchange, s.unreadTables(), s.readTable); err != nil {
		return nil, err
	}
	config, _, err := b.fabricConfig(b.runningPorts())
	if err != nil {
		return nil, err
	}
	state.Apply(events.Event{Seq: state.Seq + 1, Header: events.Header{Time: b.Now()}, Body: &config})
	voted := b.view.voted // the log's own observation needs that vote too
	state.Apply(events.Event{Seq: state.Seq + 1, Header: events.Header{Time: b.Now()}, Body: s.news(events.OnStart)})
	b.view.voted = voted
	return state, nil
}

// joinDefaultPartition makes a limited member a full one, as a master's port must be to hear the limited ones.
func (b *Bridge) joinDefaultPartition(p *port) {
	path, reachable := b.view.pathTo(p)
	if !reachable {
		return
	}
	b.exchange.readKeys(p, path, func(err error) {
		want := slices.Clone(p.keyed.table)
		if at := slices.Index(want, events.DefaultPartition); err == nil && at >= 0 {
			want[at] |= events.Full
			b.exchange.writeKeys(p, path, want, b.warnOfInterimSet(p))
		}
	})
}

// setMasterSMLID leaves the view as it is, since the observation that waits for the log is of what we found.
func (b *Bridge) setMasterSMLID() error {
	own := b.view.origin.info.LID
	for _, d := range sortedDevices(b.view.devices) {
		for i := range d.ports {
			p := &d.ports[i]
			path, reachable := b.view.pathTo(p)
			if !reachable || !p.hasAddress() || !p.info.LID.Valid() || p.info.MasterSMLID == own {
				continue
			}
			want, warn := p.info.AsIs(), b.warnOfInterimSet(p)
			want.MasterSMLID = own
			reply := func(_ *mad.Data, err error) { warn(err) }
			b.exchange.set(path, mad.AttrPortInfo, p.modifier(), want.Encode(), reply)
		}
	}
	return b.exchange.finish()
}

func (b *Bridge) warnOfInterimSet(p *port) func(error) {
	return func(err error) {
		if err != nil {
			b.Logger.Warn("a write failed", "port", p.name(), "why", err)
		}
	}
}
