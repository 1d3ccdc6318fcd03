package hwbridge

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// takeRequest does the oldest thing that an operator asked of the bridge, once no repair is under way.
func (b *Bridge) takeRequest() error {
	if len(b.requests) == 0 || b.logWait.behind || b.rules() && b.healing() {
		return nil
	}
	asked := b.requests[0]
	b.requests = b.requests[1:]
	handover, isHandover := asked.Body.(*events.Handover)
	switch {
	case !b.writesLog():
		return nil
	case !isHandover && (b.rules() || b.Observe):
		return b.sweepAll(asked.Seq)
	case isHandover && b.rules():
		return b.resign(asked.Seq, handover)
	}
	return b.publish(asked.Seq, &events.Outcome{Refusal: "this manager is not the master"})
}

func (b *Bridge) sweepAll(asked events.Seq) error {
	s := b.newSurvey()
	s.readOrigin()
	s.sweep()
	s.suspectAll(audit)
	if err := b.conclude(s, events.OnRequest, asked); err != nil {
		return err
	}
	return b.publish(asked, &events.Outcome{})
}

// resign hands over whatever the ranks are. A manager that resigned before looks NotActive, but will serve.
func (b *Bridge) resign(asked events.Seq, order *events.Handover) error {
	if err := b.askManagers(); err != nil {
		return err
	}
	inState := func(state mad.SMState) *rival {
		return b.best(func(h hearing) bool {
			return b.present(h) && h.State == state && cmp.Or(order.To, h.GUID) == h.GUID
		})
	}
	heir := cmp.Or(inState(mad.Standby), inState(mad.Discovering), inState(mad.NotActive))
	if heir == nil {
		return b.publish(asked, &events.Outcome{Refusal: "no such standby with our SM_Key answers"})
	}
	if b.losesDrains(heir) && !order.Force {
		return b.publish(asked, &events.Outcome{Refusal: b.drainRefusal(heir)})
	}
	b.successor = &heir.SMInfo
	refusal, err := b.handOver(heir)
	if err != nil {
		return err
	}
	if refusal != nil {
		b.successor = nil
		return b.publish(asked, &events.Outcome{Refusal: "the manager at " + heir.name() + " did not take over: " + refusal.Error()})
	}
	if err := b.recordYield(asked); err != nil {
		return err
	}
	return b.publish(asked, &events.Outcome{})
}
