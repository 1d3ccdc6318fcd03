package election

import (
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// standbyLogTimeout is how long an SM that is not master waits for the log, and so does not watch the master.
const standbyLogTimeout = 2 * time.Second

func (e *Election) standByFor(other *Peer) {
	e.enter(mad.Standby)
	e.master, e.predecessor = other.Port, 0
	e.Logger.Warn("another manager is master: standing by, and writing nothing", other.logAttrs()...)
	if !e.Peers.Trusted(other.SMInfo) {
		e.Logger.Warn("that manager has another SM_Key, so it will not hand over: give its key with --keys")
	}
}

// standByAlone is for an SM that knows of no master, but is disabled or cannot have the log.
func (e *Election) standByAlone(retryAfter time.Duration) {
	e.enter(mad.Standby)
	e.predecessor, e.retry = 0, e.Now().Add(retryAfter)
}

// StaysStandby says whether we are a standby that no master is about to hand over to.
func (e *Election) StaysStandby() bool {
	return e.state == mad.Standby && (e.master == nil || e.Peers.heard[e.master.GUID].Priority >= e.Priority)
}

// WatchMaster is what a standby does each PollInterval. It needs discovery once the master is gone.
func (e *Election) WatchMaster() error {
	e.Log.Release()
	if e.master == nil {
		e.rediscover = !e.Now().Before(e.retry)
		return nil
	}
	origin, isSM := e.Subnet.Origin, false
	if e.Keys.MKey != 0 { // the master may have protected our port since
		getPortInfo(e.MADs, origin, nil, func(read mad.PortInfo) {
			origin.Info.MKey, origin.Info.MKeyProtectBits = read.MKey, read.MKeyProtectBits
		})
	}
	path, _ := e.Subnet.PathTo(e.master)
	getPortInfo(e.MADs, e.master, path, func(read mad.PortInfo) { isSM = read.CapabilityMask&mad.IsSM != 0 })
	if origin.Info.LID == 0 { // or given it a LID, without which we can send no trap
		getPortInfo(e.MADs, origin, nil, func(read mad.PortInfo) { e.rediscover = e.rediscover || read.LID != 0 })
	}
	if err := e.MADs.Finish(); err != nil {
		return err
	}
	winner := e.winner()
	if isSM && winner != nil && winner.Port == e.master {
		e.askForHandover(winner)
		return nil
	}
	e.Logger.Info("the other master no longer answers as one", "port", e.master.Name())
	e.rediscover, e.sawEnd = true, true
	return nil
}

// askForHandover sends a master of lower priority trap 144, on which OpenSM asks the other SMs again.
func (e *Election) askForHandover(master *Peer) {
	own, origin := e.SMInfo(), e.Subnet.Origin
	entitled := own.State == mad.Standby && own.Priority > master.Priority && e.Peers.Trusted(master.SMInfo)
	if !entitled || origin.Info.LID == 0 || e.Now().Sub(e.lastTrap) < e.SweepInterval {
		return
	}
	e.lastTrap = e.Now()
	notice := mad.LocalChange(mad.TypeOf(origin.Node.Kind), origin.Info)
	trap := mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice)
	e.MADs.Send(&mad.Packet{MAD: trap, Peer: mad.Address{LID: master.Port.Info.LID}}, 0)
}

// LimitLogWait returns ErrNotMaster when a wait for the log must be given up. A master never gives up.
func (e *Election) LimitLogWait() error {
	if e.IsMaster() || e.Observe {
		return nil
	}
	gaveUp := e.Log.GiveUpAfter(standbyLogTimeout)
	if !gaveUp {
		return nil
	}
	e.rediscover = e.rediscover || e.master == nil
	return ErrNotMaster
}

func (p *Peer) logAttrs() []any {
	return []any{"port", p.Port.Name(), "guid", p.Port.GUID, "priority", p.Priority}
}
