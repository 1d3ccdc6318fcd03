package hwbridge

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const mostOwed = 64

var errUnwilling = errors.New("it has another SM_Key, or cannot take over")

// tell returns a Set of another manager's SMInfo. Only a standby may acknowledge, and only a master ask the rest.
func (b *Bridge) tell(p *port, what mad.Modifier) *request {
	own := b.smInfo()
	if own.State = mad.Master; what == mad.Acknowledge {
		own.State = mad.Standby
	}
	path, _ := b.view.pathTo(p)
	return &request{path: path, method: mad.Set, attribute: mad.AttrSMInfo, modifier: what, data: own.Encode()}
}

// handOver passes the fabric on. We step down first, since even a Set that got no answer may have arrived; if
// the heir does not take over, standing by soon shows that.
func (b *Bridge) handOver(heir *rival) (refusal, err error) {
	offer := b.tell(heir.port, mad.Handover)
	offer.reply = func(data *mad.Data, err error) {
		if refusal = err; err == nil && !b.trusts(mad.DecodeSMInfo(data)) {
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

// nudge sends a master that we outrank the trap on which OpenSM looks at the other managers again.
func (b *Bridge) nudge(master *rival) {
	own, origin := b.smInfo(), b.view.origin
	if own.State != mad.Standby || !own.Outranks(master.SMInfo) || !b.trusts(master.SMInfo) || origin.info.LID == 0 || b.Now().Sub(b.nudged) < b.Sweep {
		return
	}
	b.nudged = b.Now()
	notice := mad.LocalChange(mad.TypeOf(origin.owner.Kind), origin.info)
	trap := mad.Packet{MAD: mad.NewSMP(mad.LIDRouted, mad.Trap, mad.AttrNotice, 0, notice), Peer: mad.Address{LID: master.info.LID}}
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
	status := mad.OK
	if packet.Method() == mad.Set && b.trusts(other) {
		status = b.obey(packet.Modifier(), other)
	}
	own := b.smInfo()
	if packet.Method() == mad.Set && !b.trusts(other) {
		own.Key = 0 // and nothing is done, as with OpenSM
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
	case what == mad.Handover && !b.disabled && !b.unfit():
		b.Logger.Info("the master hands over", "guid", from.GUID)
		from.State = mad.Standby
		b.hear(from)
		b.predecessor, b.successor, b.stale = from.GUID, nil, true
	case what == mad.Disable && !b.rules():
		b.disabled = true
	case what == mad.Enable && !b.rules():
		b.disabled = false
	case what == mad.Discover && !b.rules():
		b.stale = true
	default:
		return mad.BadValue
	}
	return mad.OK
}
