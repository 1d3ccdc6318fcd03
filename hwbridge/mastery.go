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
	role     mad.ManagerState
	rival    *port // to whom we defer
	heard    map[events.GUID]hearing
	led      time.Time // when another master was last heard
	stale    bool      // the view is not to be trusted
	unsure   bool      // whether we are still master
	tenured  bool      // we write the log that managers share
	disabled bool      // by the master
	troubled time.Time // since when the log has been in trouble
	nudged   time.Time
	owed     []mad.Packet // requests for our SMInfo

	predecessor events.GUID // has handed over to us, and is owed an acknowledgement
	successor   *mad.SMInfo // to whom we resigned, although we may outrank it
}

// rules says whether the bridge may write to devices and answer hosts.
func (b *Bridge) rules() bool { return b.role == mad.Master }

func (b *Bridge) become(role mad.ManagerState) {
	if b.role = role; !b.rules() {
		b.admin = administration{} // hosts turn to the new master
	}
	b.Gauges.role.Store(uint32(role))
}

// smInfo is what we say of ourselves. A master hands over to any manager that outranks it, so one that must
// not be chosen has to look the part.
func (b *Bridge) smInfo() mad.SMInfo {
	own := mad.SMInfo{GUID: b.view.origin.guid, Key: b.Keys.Manager, Activity: b.exchange.sent, Priority: b.Priority, State: b.role}
	if b.successor != nil {
		own.Priority = 0
	}
	switch {
	case b.rules() || b.predecessor != 0:
		own.State = mad.Master
	case b.disabled || b.unfit() || b.successor != nil && own.Outranks(*b.successor):
		own.State = mad.NotActive
	}
	return own
}

// unfit says whether the log has been failing for longer than a change of its leader takes.
func (b *Bridge) unfit() bool {
	long := func(since time.Time) bool { return !since.IsZero() && b.Now().Sub(since) >= b.Patience/2 }
	return long(b.delayed) || long(b.troubled)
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
	if other := b.master(); other != nil || b.predecessor != 0 || b.Now().Sub(b.led) >= b.Patience {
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
	if joined, err := b.joinLog(); !joined {
		b.become(mad.Standby)
		b.predecessor = 0
		return err
	}
	b.become(mad.Master)
	for _, p := range b.managerPorts() {
		if p.guid == b.predecessor {
			_ = b.exchange.post(b.tell(p, mad.Acknowledge)) // nobody waits for it
		}
	}
	b.predecessor, b.successor = 0, nil
	return nil
}

// mindManagers keeps in touch with the others, and gives way to one that has the better claim.
func (b *Bridge) mindManagers() error {
	b.answerOwed()
	if b.Trouble == nil || b.Trouble() == nil {
		b.troubled = time.Time{}
	} else if b.troubled.IsZero() {
		b.troubled = b.Now()
	}
	if err := b.pollManagers(); err != nil || !b.rules() {
		return err
	}
	if err := b.mayWrite(); err != nil {
		return err
	}
	own, unfit := b.smInfo(), b.unfit()
	heir := b.best(func(h hearing) bool {
		return b.present(h) && h.State == mad.Standby && (unfit || h.Outranks(own) && !b.healing())
	})
	if heir == nil || !unfit && !b.delayed.IsZero() {
		return nil
	}
	if unfit {
		b.Logger.Error("the log takes no events, so the fabric goes to a standby")
	}
	_, err := b.handOver(heir)
	b.stale = b.stale || unfit // the log is told when it works again
	if err == nil && !unfit {
		err = b.recordYield(0)
	}
	return err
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
	claims := false
	path, _ := b.view.pathTo(b.rival)
	b.exchange.get(path, mad.AttrPortInfo, b.rival.modifier(), func(data *mad.Data, err error) {
		claims = err == nil && mad.DecodePortInfo(data).Capabilities&mad.IsManager != 0
	})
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
