package hwbridge

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/election"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sa"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// saPoll is how long the loop waits for a MAD while the SA may be about to have joins for the log.
const saPoll = time.Millisecond

// handoverTime is how long the next master may take to tell every host its LID.
const handoverTime = 30 * time.Second

// saLink is the loop's side of the SA. Unless we are master or have just handed over, it has no server, and drops
// what it is given.
type saLink struct {
	options  sa.Options
	state    *projector.State
	subnet   *subnet.Subnet
	election *election.Election
	healing  func() bool
	async    bool // the server has a goroutine of its own

	server     *sa.Server
	taking     atomic.Pointer[sa.Server] // the same, for the port's reader
	paused     bool
	stalled    bool      // it is served from inside a sweep or a wave
	handedOver time.Time // zero unless the server is read-only since then
	snapshots  sa.Builder
	generation int              // of the subnet whose PortInfo attributes the snapshots have
	override   *projector.State // if not nil, the SA answers from this until the log has the same
}

func newSALink(o Options, s *subnet.Subnet, e *election.Election, healing func() bool) *saLink {
	options := sa.Options{
		Send: o.Transport.Send, Now: o.Now, Logger: o.Logger, MKey: o.Keys.MKey, SAKey: o.Keys.SAKey,
		Queries: &o.Gauges.Queries, Dropped: &o.Gauges.Shed, RefusedJoins: &o.Gauges.Refused,
	}
	return &saLink{options: options, state: o.State, subnet: s, election: e, healing: healing}
}

// start begins to take queries. They wait for the first snapshot.
func (l *saLink) start() {
	l.server = sa.NewServer(l.options)
	l.taking.Store(l.server)
	if l.async {
		l.server.Start()
	}
}

// handOver leaves a read-only server for the hosts that the next master has yet to reach. Linux sends a query to one
// LID for all its tries, and IPoIB does not act on ClientReregister while a join is outstanding. So a join that we
// left unanswered would cost its host three seconds of multicast.
func (l *saLink) handOver() {
	l.server.SetReadOnly()
	l.handedOver = l.options.Now()
}

// serveAsStandby keeps up that server until its time is over.
func (l *saLink) serveAsStandby() {
	if l.server == nil {
		return
	}
	if l.options.Now().Sub(l.handedOver) >= handoverTime {
		l.stop()
		return
	}
	l.update()
	if !l.async {
		l.server.Turn()
	}
}

// stop forgets the queries that wait: hosts turn to the next master.
func (l *saLink) stop() {
	l.taking.Store(nil)
	if l.server != nil {
		l.server.Stop()
	}
	l.server, l.snapshots, l.generation, l.override = nil, sa.Builder{}, 0, nil
	l.handedOver = time.Time{}
}

// take passes on a MAD for the SA. Any goroutine may call it.
func (l *saLink) take(packet *mad.Packet) {
	server := l.taking.Load()
	if server != nil {
		server.Take(packet)
	}
}

// answering says whether a master's server has had a snapshot of this subnet, and may use it.
func (l *saLink) answering() bool {
	return l.server != nil && !l.paused && l.handedOver.IsZero() && l.generation == l.subnet.Generation
}

func (l *saLink) forwardTrap(trap *mad.Data) {
	if l.server != nil {
		l.server.ForwardTrap(trap)
	}
}

// note is called for each event, before the state has it.
func (l *saLink) note(event events.Event) { l.snapshots.Note(l.state, event) }

// pauseDuring holds back answers while we check that we are still master.
func (l *saLink) pauseDuring(check func() error) error {
	server := l.server
	if server == nil || l.paused {
		return check()
	}
	l.paused = true
	server.SetPaused(true)
	err := check()
	l.paused = false
	if l.server == server {
		server.SetPaused(false)
	}
	return err
}

// idleWait returns how long the loop may wait for a MAD.
func (l *saLink) idleWait() time.Duration {
	if l.server != nil && l.server.Busy() {
		return saPoll
	}
	return idleWait
}

// answerWith has the SA keep to partitions that the log is about to get, until done is called.
func (l *saLink) answerWith(config events.Config) (done func()) {
	configured := projector.WithConfig(l.state, config)
	l.override = cmp.Or(l.override, configured)
	return func() {
		if l.override == configured {
			l.override = nil
		}
	}
}

// update publishes a snapshot. A new master must not call it before it has settled which partitions hold, unless
// the log keeps it waiting.
func (l *saLink) update() {
	if l.server == nil {
		return
	}
	var changed map[events.GUID]*subnet.Node
	if !l.stalled || !l.state.Plan.Live { // a wave comes to a switch once for each port, and the state shows none of it
		changed = l.subnet.TakeChanged()
	}
	if l.generation != l.subnet.Generation {
		l.generation, changed = l.subnet.Generation, l.subnet.Nodes
	}
	for guid, n := range changed {
		infos := make([]mad.PortInfo, len(n.Ports))
		for i := range n.Ports {
			infos[i] = n.Ports[i].Info
		}
		l.snapshots.SetPortInfos(guid, infos)
	}
	snapshot := l.snapshots.Snapshot(cmp.Or(l.override, l.state), l.knownSMs(), l.healing())
	snapshot.Stalled = l.stalled
	l.server.Publish(snapshot)
}

// serve publishes a snapshot, and appends what hosts have registered. It also turns a server that has no
// goroutine.
func (l *saLink) serve(publish func(events.Seq, events.Body) error) (more bool, _ error) {
	server := l.server
	if server == nil {
		return false, nil
	}
	l.update()
	answering := !l.async && server.Turn()
	for answering && l.stalled { // as its goroutine would, since the loop does not come back at once
		answering = server.Turn()
	}
	committed, err := server.Commit(func(granted events.Body) error {
		defer l.update()
		return publish(0, granted)
	})
	return answering || committed, err
}

// knownSMs returns our own SMInfo, and that of each other SM that has responded.
func (l *saLink) knownSMs() []mad.SMInfo {
	sms := []mad.SMInfo{l.election.SMInfo()}
	for _, other := range l.election.Peers.All() {
		if other.GUID != 0 {
			other.SMKey = 0 // it is not ours to tell
			sms = append(sms, other.SMInfo)
		}
	}
	return sms
}
