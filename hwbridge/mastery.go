package hwbridge

import (
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// errDeposed ends whatever the bridge was doing. Its next step is to read the fabric afresh.
var errDeposed = errors.New("no longer master")

// mastery is the bridge's standing among the fabric's managers.
type mastery struct {
	role     mad.SMState
	rival    *port // to whom we defer
	heard    map[events.GUID]hearing
	led      time.Time // when another master was last heard
	stale    bool      // the view is not to be trusted
	unsure   bool      // whether we are still master
	tenured  bool      // we write the log that managers share
	ruled    bool      // we have been master
	disabled bool      // by the master
	nudged   time.Time
	withheld events.GUID  // outranks us, but would lose drains or quarantines
	owed     []mad.Packet // requests for our SMInfo

	predecessor events.GUID // has handed over to us, and is owed an acknowledgement
	successor   *mad.SMInfo // to whom we resigned, although we may outrank it
}

// rules says whether the bridge may write to devices and answer hosts.
func (b *Bridge) rules() bool { return b.role == mad.Master }

func (b *Bridge) become(role mad.SMState) {
	b.role = role
	if b.rules() {
		b.startSA()
	} else {
		b.sa.stop()
		b.interim = interim{}
	}
	b.Gauges.role.Store(uint32(role))
}

// smInfo is what we say of ourselves. A master hands over to any manager that outranks it, so one that must
// not be chosen has to look the part.
func (b *Bridge) smInfo() mad.SMInfo {
	own := mad.SMInfo{GUID: b.view.origin.guid, SMKey: b.Keys.SMKey, ActCount: b.exchange.sent, Priority: b.Priority, State: b.role}
	lacksLog := !b.rules() && b.lacksLog()
	if b.successor != nil || lacksLog {
		own.Priority = 0
	}
	switch {
	case b.rules() || b.predecessor != 0:
		own.State = mad.Master
	case b.mayYetRefuse():
		own.State = mad.NotActive
	case lacksLog && b.role == mad.Discovering: // if all lack it, one of them must still answer hosts
	case b.disabled || lacksLog || b.successor != nil && own.Outranks(*b.successor):
		own.State = mad.NotActive
	}
	return own
}

// smInfoForOpenSM is what we say to any manager but fabricctl. Such a master hands over to the winner of a tie on
// GUID, which no operator asked for, and does so even if we are still discovering. So we lose every tie.
func (b *Bridge) smInfoForOpenSM() mad.SMInfo {
	own := b.smInfo()
	switch {
	case b.predecessor != 0 || b.rules() && !b.State.CutOff():
	case !b.rules() && b.lacksLog():
		own.State = mad.NotActive
	case b.rival != nil:
		if master := b.heard[b.rival.guid]; master.Priority == own.Priority && own.Outranks(master.SMInfo) {
			own.State = mad.NotActive
		}
	case own.Priority == 0: // we know of no master yet, and so not its priority
		own.State = mad.NotActive
	default:
		own.Priority--
	}
	return own
}

// mayWrite stands before every Set.
func (b *Bridge) mayWrite() error {
	if !b.rules() {
		return errDeposed
	}
	other := b.master()
	if other == nil {
		return nil
	}
	if b.trusts(other.SMInfo) && other.Outranks(b.smInfo()) {
		// It may be waiting for this, and it then reads all again, which finds whatever we wrote beside it.
		_ = b.exchange.post(b.tell(other.port, mad.Handover)) // its own polls make up for a loss
	}
	return b.depose("another manager is master too")
}

func (b *Bridge) depose(why string) error {
	b.Logger.Warn("stepping down", "why", why)
	b.become(mad.Discovering)
	b.stale = true
	return errDeposed
}

// elect settles who is master, before anything is written.
func (s *survey) elect() error {
	if !s.view.unpolled {
		return nil
	}
	s.view.unpolled = false
	if err := s.askManagers(); err != nil {
		return err
	}
	if err := s.checkKeys(); err != nil {
		return err
	}
	switch other := s.superior(); {
	case s.rules():
		return s.mayWrite()
	case s.Observe:
		return nil
	case other != nil:
		s.deferTo(other)
		return nil
	case s.disabled:
		s.become(mad.Standby)
		return nil
	}
	return s.takeOffice()
}

// superior returns the master, or for a while the manager that is about to be.
func (b *Bridge) superior() *rival {
	if other := b.master(); other != nil || b.predecessor != 0 || b.Now().Sub(b.led) >= b.MasterTimeout {
		return other
	}
	own := b.smInfo()
	return b.best(func(h hearing) bool {
		return b.present(h) && h.State != mad.NotActive && (h.Outranks(own) || own.State == mad.NotActive)
	})
}

func (b *Bridge) deferTo(other *rival) {
	b.become(mad.Standby)
	b.rival, b.predecessor = other.port, 0
	b.Logger.Warn("another manager is master: standing by, and writing nothing", "port", other.name(), "guid", other.guid, "priority", other.Priority)
	if !b.trusts(other.SMInfo) {
		b.Logger.Warn("that manager has another SM_Key, so it will not hand over: give its key with --keys")
	}
}

func (b *Bridge) takeOffice() error {
	if out, err := b.keptOut(); out || err != nil {
		b.become(mad.Standby)
		b.predecessor = 0
		return err
	}
	b.become(mad.Master)
	b.ruled = true
	for _, p := range b.managerPorts() {
		if p.guid == b.predecessor {
			_ = b.exchange.post(b.tell(p, mad.Acknowledge)) // nobody waits for it
		}
	}
	b.predecessor, b.successor, b.interim = 0, nil, interim{due: true, unlogged: true}
	return b.joinLog()
}

// mindManagers keeps in touch with the others, and gives way to one that has the better claim.
func (b *Bridge) mindManagers() error {
	b.answerOwed()
	b.mindLog()
	if err := b.pollManagers(); err != nil || !b.rules() {
		return err
	}
	if err := b.mayWrite(); err != nil {
		return err
	}
	if err := b.serveWithoutLog(); err != nil {
		return err
	}
	if b.unfit() {
		return b.yieldForLog()
	}
	return b.yieldToPriority()
}

// standBy watches the master, and starts afresh once it is gone.
func (b *Bridge) standBy() error {
	b.traps.dismiss()
	if b.Now().Before(b.nextPulse) {
		return nil
	}
	b.nextPulse = b.Now().Add(pulse)
	b.leaveLog()
	if b.rival == nil { // disabled, or kept out of the log
		b.stale = !b.Now().Before(b.nextSweep)
		return nil
	}
	b.readOwnMKey()
	claims := false
	path, _ := b.view.pathTo(b.rival)
	b.exchange.get(path, mad.AttrPortInfo, b.rival.modifier(), func(data *mad.Data, err error) {
		claims = err == nil && mad.DecodePortInfo(data).CapabilityMask&mad.IsSM != 0
	})
	b.learnOwnLID()
	if err := b.exchange.finish(); err != nil {
		return err
	}
	if other := b.superior(); claims && other != nil && other.port == b.rival {
		b.nudge(other)
		return nil
	}
	b.Logger.Info("the other master no longer answers as one", "port", b.rival.name())
	b.stale = true
	return nil
}
