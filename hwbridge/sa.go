package hwbridge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sa"
	"github.com/fabricctl/fabricctl/projector"
)

// saPoll is how long the loop waits for a MAD while the SA may be about to have joins for the log.
const saPoll = time.Millisecond

// saLink is the loop's side of the SA. Unless we are master it has no server, and drops what it is given.
type saLink struct {
	server    *sa.Server
	snapshots sa.Builder
	view      *view            // whose PortInfo attributes the snapshots have
	state     *projector.State // if not nil, the SA answers from this until the log has the same
}

// take passes on a MAD of the SA class.
func (l *saLink) take(packet *mad.Packet) {
	if l.server != nil {
		l.server.Take(packet)
	}
}

func (l *saLink) forwardTrap(trap *mad.Data) {
	if l.server != nil {
		l.server.ForwardTrap(trap)
	}
}

// setPaused holds back answers while we are not sure that we are still master.
func (l *saLink) setPaused(paused bool) {
	if l.server != nil {
		l.server.SetPaused(paused)
	}
}

// idleWait returns how long the loop may wait for a MAD.
func (l *saLink) idleWait() time.Duration {
	if l.server != nil && l.server.Busy() {
		return saPoll
	}
	return idleWait
}

// stop forgets the queries that wait and the subscriptions: hosts turn to the next master.
func (l *saLink) stop() {
	if l.server != nil {
		l.server.Stop()
	}
	*l = saLink{}
}

// answerWith has the SA keep to partitions that the log is about to get, until done is called.
func (l *saLink) answerWith(state *projector.State, config events.Config) (done func()) {
	configured := *state
	configured.Config = config
	l.state = cmp.Or(l.state, &configured)
	return func() {
		if l.state == &configured {
			l.state = nil
		}
	}
}

// startSA begins to take queries. They wait for the first snapshot.
func (b *Bridge) startSA() {
	b.sa.stop()
	b.sa.server = sa.NewServer(sa.Options{
		Send: b.Transport.Send, Now: b.Now, Logger: b.Logger, SAKey: b.Keys.SAKey,
		Queries: &b.Gauges.Queries, Dropped: &b.Gauges.Shed, RefusedJoins: &b.Gauges.Refused,
	})
	if b.running {
		b.sa.server.Start()
	}
}

// updateSA publishes a snapshot. A new master must not call it before it has settled which partitions hold, unless
// the log keeps it waiting.
func (b *Bridge) updateSA() {
	l := &b.sa
	if l.server == nil {
		return
	}
	changed := b.view.changed
	if l.view != b.view {
		l.view, changed = b.view, b.view.devices
	}
	for guid, d := range changed {
		infos := make([]mad.PortInfo, len(d.ports))
		for i := range d.ports {
			infos[i] = d.ports[i].info
		}
		l.snapshots.SetPortInfos(guid, infos)
	}
	if len(b.view.changed) > 0 {
		b.view.changed = map[events.GUID]*device{}
	}
	l.server.Publish(l.snapshots.Snapshot(cmp.Or(l.state, b.State), b.knownSMs(), b.healing()))
}

// serveSA publishes a snapshot, and appends the joins and leaves that are ready. Under Step it also turns the SA.
func (b *Bridge) serveSA() (more bool, _ error) {
	server := b.sa.server
	if server == nil {
		return false, nil
	}
	b.updateSA()
	answering := !b.running && server.Turn()
	committed, err := server.Commit(func(granted *events.Memberships) error {
		defer b.updateSA()
		return b.publish(0, granted)
	})
	return answering || committed, err
}

// knownSMs returns our own SMInfo, and that of each other SM that has answered.
func (b *Bridge) knownSMs() []mad.SMInfo {
	sms := []mad.SMInfo{b.smInfo()}
	for _, id := range slices.SortedFunc(maps.Keys(b.view.managers), events.PortID.Compare) {
		other := b.heard[b.view.managers[id].guid].SMInfo
		if other.GUID != 0 {
			other.SMKey = 0 // it is not ours to tell
			sms = append(sms, other)
		}
	}
	return sms
}
