package hwbridge

import (
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

const mostOwed = 64

var errUnwilling = errors.New("it has another SM_Key, or cannot take over")

// tell returns a Set of another manager's SMInfo. Only a standby may acknowledge, and only a master ask the rest.
func (b *Bridge) tell(p *port, what mad.Modifier) *request {
	own := b.smInfo()
	own.State = mad.Master
	if what == mad.Acknowledge {
		own.State = mad.Standby
	}
	path, _ := b.view.pathTo(p)
	return &request{path: path, method: mad.Set, attribute: mad.AttrSMInfo, modifier: what, data: own.Encode()}
}

// yieldForLog hands over to a standby that can make repairs. One whose log is ours is no better off in an outage,
// though a newer version may read what we cannot.
func (b *Bridge) yieldForLog() error {
	outage := !stream.Unreadable(b.logTrouble())
	heir := b.best(func(h hearing) bool {
		return b.present(h) && h.State == mad.Standby && !(outage && b.sharesLog(h.GUID))
	})
	if heir == nil {
		return nil
	}
	b.Logger.Error("the log takes no events, so the fabric goes to a standby")
	if b.losesDrains(heir) {
		b.Logger.Error("that standby does not share this log", "loses", projector.DrainsAndQuarantines(b.State))
	}
	_, err := b.handOver(heir)
	b.stale = true // the log is told when it works again
	return err
}

// yieldToPriority hands over to a standby of higher priority. Winning the tie on GUID is no operator's wish.
func (b *Bridge) yieldToPriority() error {
	if b.healing() || !b.logWait.delayed.IsZero() {
		return nil
	}
	heir := b.best(func(h hearing) bool { return b.present(h) && h.State == mad.Standby && h.Priority > b.Priority })
	if heir == nil {
		b.withheld = 0
		return nil
	}
	if b.losesDrains(heir) {
		if b.withheld != heir.guid {
			b.Logger.Warn("a standby has a higher priority, but we stay master", "why", b.drainRefusal(heir))
		}
		b.withheld = heir.guid
		return nil
	}
	if _, err := b.handOver(heir); err != nil {
		return err
	}
	return b.recordYield(0)
}

// losesDrains says whether cables are drained or in quarantine, of which only our log knows.
func (b *Bridge) losesDrains(heir *rival) bool {
	return len(b.State.Drained)+len(b.State.Quarantined) > 0 && !b.sharesLog(heir.guid)
}

func (b *Bridge) drainRefusal(heir *rival) string {
	return fmt.Sprintf("the manager at %s does not share this log, and would route over %s; "+
		"undrain or release them first, or run `fabricctl handover --force`", heir.name(), projector.DrainsAndQuarantines(b.State))
}

// handOver passes the fabric on. We step down first, since even a Set that got no answer may have arrived; if
// the heir does not take over, standing by soon shows that.
func (b *Bridge) handOver(heir *rival) (refusal, err error) {
	offer := b.tell(heir.port, mad.Handover)
	offer.reply = func(data *mad.Data, err error) {
		refusal = err
		if err == nil && !b.trusts(mad.DecodeSMInfo(data)) {
			refusal = errUnwilling
		}
	}
	b.become(mad.Standby)
	b.rival, b.led = heir.port, b.Now()
	b.exchange.ask(offer)
	if err := b.exchange.finish(); err != nil {
		return nil, err
	}
	if refusal != nil {
		b.Logger.Warn("the handover failed", "port", heir.name(), "why", refusal)
		b.stale = true
		return refusal, nil
	}
	heir.State = mad.Master // OpenSM answers first, and becomes so next
	b.hear(heir.SMInfo)
	b.Logger.Info("handed over: standing by, and writing nothing", "port", heir.name(), "guid", heir.guid, "priority", heir.Priority)
	return nil, nil
}

// recordYield tells the log who is master now.
func (b *Bridge) recordYield(cause events.Seq) error {
	if b.stale {
		return nil
	}
	return b.publish(cause, &events.Observation{Trigger: events.OnYield, Origin: b.view.origin.end(), Master: b.rival.guid})
}

// learnOwnLID is for a standby that started before the master gave its port a LID, without which it sends no trap.
func (b *Bridge) learnOwnLID() {
	origin := b.view.origin
	if origin.info.LID != 0 {
		return
	}
	b.exchange.get(nil, mad.AttrPortInfo, origin.modifier(), func(data *mad.Data, err error) {
		if err == nil && mad.DecodePortInfo(data).LID != 0 {
			b.stale = true
		}
	})
}

// nudge sends a master of lower priority the trap on which OpenSM looks at the other managers again.
func (b *Bridge) nudge(master *rival) {
	own, origin := b.smInfo(), b.view.origin
	claims := own.State == mad.Standby && own.Priority > master.Priority && b.trusts(master.SMInfo)
	if !claims || origin.info.LID == 0 || b.Now().Sub(b.nudged) < b.SweepInterval {
		return
	}
	b.nudged = b.Now()
	notice := mad.LocalChange(mad.TypeOf(origin.owner.Kind), origin.info)
	trap := mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, notice), Peer: mad.Address{LID: master.info.LID}}
	_ = b.Transport.Send(&trap, 0) // its next sweep makes up for a loss
}

// takeSMInfo takes any packet of that attribute, and says whether it has become an answer to send.
func (b *Bridge) takeSMInfo(packet *mad.Packet) bool {
	other := mad.DecodeSMInfo(packet.Data())
	if packet.IsAnswer() && packet.Status() == mad.OK && b.view.origin != nil && (b.Observe || other.GUID != b.view.origin.guid) {
		b.hear(other)
	}
	if !packet.ExpectsAnswer() || b.Observe {
		return false
	}
	if b.view.origin == nil || b.unsure {
		if len(b.owed) < mostOwed {
			b.owed = append(b.owed, *packet)
		}
		return false
	}
	status, check := mad.OK, b.checkSMInfo(packet)
	if check == mad.KeyFailed {
		return false
	}
	if packet.Method() == mad.Set && b.trusts(other) {
		status = b.obey(packet.Modifier(), other)
	}
	own := b.smInfo()
	if packet.Method() == mad.Get && other.GUID == 0 { // see askSMInfo
		own = b.smInfoForOpenSM()
	}
	if check == mad.KeyHidden || packet.Method() == mad.Set && !b.trusts(other) {
		own.SMKey = 0
	}
	*packet.Data() = own.Encode()
	packet.Answer(status)
	return true
}

// answerOwed is for the managers that asked before we knew what to say. OpenSM asks the moment that our port
// claims a manager, and its sweep waits for the answer.
func (b *Bridge) answerOwed() {
	owed := b.owed
	b.owed = nil
	for _, packet := range owed {
		if b.takeSMInfo(&packet) {
			_ = b.Transport.Send(&packet, 0) // it asks again
		}
	}
}

func (b *Bridge) obey(what mad.Modifier, from mad.SMInfo) mad.Status {
	switch {
	case what == mad.Acknowledge:
	case from.State != mad.Master:
		return mad.BadValue
	case what == mad.Handover && !b.disabled && (b.rules() || !b.lacksLog()):
		b.Logger.Info("the master hands over", "guid", from.GUID)
		from.State = mad.Standby
		b.hear(from)
		b.predecessor, b.successor, b.stale = from.GUID, nil, true
	case what == mad.Disable && !b.rules():
		b.disabled = true
	case what == mad.SetStandby && !b.rules():
		b.disabled = false
	case what == mad.Discover && !b.rules():
		b.stale = true
	default:
		return mad.BadValue
	}
	return mad.OK
}
