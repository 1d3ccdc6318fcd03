// Package election is the SM state machine: discovering, standby and master. It answers SMInfo, polls the other
// SMs, hands over, and takes and gives up the lease on the log as the state changes.
package election

import (
	"errors"
	"log/slog"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/logclient"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// PollInterval is the time between two Gets of another SM's SMInfo.
const PollInterval = 500 * time.Millisecond

// ErrNotMaster ends whatever the bridge was doing. Its next step is to discover the fabric afresh.
var ErrNotMaster = errors.New("no longer master")

// Config is what an Election is given.
type Config struct {
	MADs   *madclient.Client
	Subnet *subnet.Subnet
	State  *projector.State
	Log    *logclient.Client
	Logger *slog.Logger
	Now    func() time.Time

	Priority      uint8
	Keys          subnet.Keys
	Observe       bool          // only listen to the others: the state stays NotActive
	MasterTimeout time.Duration // for a master that does not respond, while its port still has IsSM
	SweepInterval time.Duration

	OnChange  func(mad.SMState) // before anything is done in the new state
	MayRefuse func() bool       // whether we must not take the fabric from a running master
}

// An Election is this SM's standing among those of the fabric.
type Election struct {
	Config
	Peers *Peers

	state      mad.SMState
	master     *subnet.Port // for which we stand by
	rediscover bool         // the subnet as read is not to be trusted
	retry      time.Time    // when a standby with no master tries again
	sawEnd     bool         // of the last master's term
	wasMaster  bool
	disabled   bool // by the master

	confirming bool         // that we are still master, after a pause
	deferred   []mad.Packet // requests for our SMInfo

	predecessor events.GUID // has handed over to us, and awaits an acknowledgement
	successor   *mad.SMInfo // to whom we resigned, although we may outrank it
	withheld    events.GUID // outranks us, but would lose drains or quarantines
	lastTrap    time.Time   // that asked the master to hand over

	owed *madclient.SMP // a handover to a master that outranks us, to be sent behind our last Set
}

// New returns an election that needs discovery first.
func New(config Config) *Election {
	e := &Election{Config: config, rediscover: true}
	e.Peers = &Peers{config: &e.Config, heard: map[events.GUID]Peer{}, masterHeard: config.Now()}
	return e
}

// IsMaster says whether the bridge may write to devices and answer hosts.
func (e *Election) IsMaster() bool { return e.state == mad.Master }

// NeedsDiscovery says whether the whole fabric must be read before anything else is done.
func (e *Election) NeedsDiscovery() bool { return e.rediscover }

// SawMasterEnd says whether the last other master has handed over to us, or ended while we stood by.
func (e *Election) SawMasterEnd() bool { return e.sawEnd }

// Master returns the port GUID of the master that we stand by for or observe, or 0.
func (e *Election) Master() events.GUID {
	if e.master != nil {
		return e.master.GUID
	}
	if !e.Observe {
		return 0
	}
	if other := e.OtherMaster(); other != nil {
		return other.Port.GUID
	}
	return 0
}

// OtherMaster returns another SM that says it is master, or nil. One with another SMKey will never yield to us, so
// we yield to it, unless an MKey keeps it from writing.
func (e *Election) OtherMaster() *Peer {
	return e.Peers.best(func(p Peer) bool {
		return p.State == mad.Master && (e.Peers.Trusted(p.SMInfo) || !e.IsMaster() || e.Keys.MKey == 0)
	})
}

func (e *Election) enter(state mad.SMState) {
	e.state, e.sawEnd = state, e.sawEnd && state != mad.Standby
	e.OnChange(state)
}

// BeginDiscovery is called before the subnet is forgotten and read again.
func (e *Election) BeginDiscovery() error {
	if err := e.checkKeys(); err != nil { // while we still know the master that has gone
		return err
	}
	if err := e.MADs.Quiesce(); err != nil {
		return err
	}
	if e.owed != nil {
		// The other master may be waiting for this, and it then reads all again, which finds whatever we wrote.
		_ = e.MADs.Post(e.owed) // its own polls make up for a loss
	}
	e.Log.Release()
	e.master, e.owed, e.rediscover = nil, nil, false
	if !e.Observe {
		e.enter(mad.Discovering)
	}
	return nil
}

// Elect settles who is master, before anything is written. It does nothing unless the SMs may have changed.
func (e *Election) Elect() error {
	if !e.Subnet.SMsChanged {
		return nil
	}
	e.Subnet.SMsChanged = false
	if err := e.Peers.askAll(e.IsMaster()); err != nil {
		return err
	}
	if err := e.checkKeys(); err != nil {
		return err
	}
	winner := e.winner()
	switch {
	case e.IsMaster():
		return e.CheckMaster()
	case e.Observe:
		return nil
	case winner != nil:
		e.standByFor(winner)
		return nil
	case e.disabled:
		e.standByAlone(e.SweepInterval)
		return nil
	}
	return e.becomeMaster()
}

// winner returns another master, or for a while the SM that is about to be.
func (e *Election) winner() *Peer {
	other := e.OtherMaster()
	if other != nil || e.predecessor != 0 || e.Now().Sub(e.Peers.masterHeard) >= e.MasterTimeout {
		return other
	}
	own := e.SMInfo()
	return e.Peers.bestAlive(func(p Peer) bool {
		return p.State != mad.NotActive && (p.Outranks(own) || own.State == mad.NotActive)
	})
}

func (e *Election) becomeMaster() error {
	kept, err := e.logKeptByAnother()
	if kept || err != nil {
		e.standByAlone(min(e.SweepInterval, aliveFor))
		return err
	}
	e.enter(mad.Master)
	e.wasMaster = true
	for _, p := range e.Peers.Ports() {
		if p.GUID == e.predecessor {
			_ = e.MADs.Post(e.control(p, mad.Acknowledge)) // nobody waits for it
		}
	}
	e.predecessor, e.successor = 0, nil
	return e.Log.Acquire(e.Subnet.Origin.ID())
}

// logKeptByAnother says whether the lease stays with another SM.
//
// SMInfo has chosen us, but it cannot choose between SMs that are cut off from each other. Each then thinks
// itself master, and the log goes to the one that sees more of the fabric.
func (e *Election) logKeptByAnother() (bool, error) {
	logged := e.State.Topology
	if e.Subnet.Nodes[logged.Origin.Node] != nil || len(e.Subnet.Nodes) > len(logged.Nodes) {
		return false, nil
	}
	held, err := e.Log.HeldByAnother()
	if held {
		e.Logger.Warn("a manager that cannot be reached from this port sees more of the fabric, and keeps the log")
	}
	return held, err
}

// Poll keeps track of the other SMs and of the log, without waiting. A master steps down if it finds another.
func (e *Election) Poll() error {
	e.AnswerDeferred()
	e.Log.CheckHealth()
	if !e.IsMaster() && e.Log.Recovered() { // a master waits in Acquire
		e.rediscover = true // so that the log is told what it has missed
	}
	err := e.Peers.poll()
	if err != nil || !e.IsMaster() {
		return err
	}
	return e.CheckMaster()
}

// CheckMaster must pass before every Set. It steps down if another SM is master too.
func (e *Election) CheckMaster() error {
	if !e.IsMaster() {
		return ErrNotMaster
	}
	other := e.OtherMaster()
	if other == nil {
		return nil
	}
	if e.Peers.Trusted(other.SMInfo) && other.Outranks(e.SMInfo()) {
		e.owed = e.control(other.Port, mad.Handover)
	}
	return e.StepDown("another manager is master too")
}

// StepDown returns to discovering, and returns ErrNotMaster.
func (e *Election) StepDown(why string) error {
	e.Logger.Warn("stepping down", "why", why)
	e.enter(mad.Discovering)
	e.rediscover, e.sawEnd = true, false
	return ErrNotMaster
}

// AfterPause makes sure that nobody took over while this process was paused.
func (e *Election) AfterPause() error {
	if !e.IsMaster() || e.confirming {
		return nil
	}
	e.confirming = true
	defer func() { e.confirming = false }()
	origin, replaced := e.Subnet.Origin, false
	getPortInfo(e.MADs, origin, nil, func(now mad.PortInfo) {
		replaced = now.MasterSMLID != origin.Info.MasterSMLID && now.MasterSMLID != now.LID
	})
	if err := e.Peers.askAll(true); err != nil {
		return err
	}
	if replaced {
		return e.StepDown("our own port names another master")
	}
	return e.CheckMaster()
}

// checkKeys keeps us from becoming master with less protection than the log, the last master or the ports have.
func (e *Election) checkKeys() error {
	if e.Observe || e.IsMaster() {
		return nil
	}
	err := e.Keys.Require("the fabric in this log", e.State.Keys)
	if err != nil || e.Subnet.Origin == nil {
		return err
	}
	if err := e.Keys.CheckMKey(e.Subnet); err != nil {
		return err
	}
	if e.wasMaster {
		return nil // the fabric has been ours with this SMKey, and an SM with another must not end us
	}
	for _, other := range e.Peers.All() {
		if other.State == mad.Master && other.SMKey.Secret() {
			return e.Keys.Require("the master at "+other.Port.Name(), []events.KeyOption{events.SMKey})
		}
	}
	return nil
}

// getPortInfo queues a Get, and calls then only if the port responds.
func getPortInfo(mads *madclient.Client, p *subnet.Port, path mad.DRPath, then func(mad.PortInfo)) {
	mads.Get(path, mad.AttrPortInfo, p.Modifier(), func(data *mad.Data, err error) {
		if err == nil {
			then(mad.DecodePortInfo(data))
		}
	})
}
