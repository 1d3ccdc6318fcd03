package hwbridge

import (
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// lapse is a pause of this process that is long enough for a manager which is starting to give up on us.
const lapse = requestDeadline * 9 / 10

// wake notices that the process was paused. The requests under way wait until woke has had its say.
func (x *exchange) wake() error {
	before := x.awake
	x.awake = x.now()
	x.gauges.Heard.Store(x.awake.UnixNano())
	if x.awake.Sub(before) < lapse {
		return nil
	}
	waiting, flying, packet := x.waiting, x.flying, x.packet
	x.drop()
	defer func() { x.waiting, x.flying, x.packet = waiting, flying, packet }()
	return x.woke()
}

// drop forgets the requests under way. Their replies are never called.
func (x *exchange) drop() { x.waiting, x.flying = nil, nil }

// confirm makes sure after a lapse that nobody has taken over meanwhile.
func (b *Bridge) confirm() error {
	if !b.rules() || b.unsure {
		return nil
	}
	b.unsure = true
	defer func() { b.unsure = false }()
	origin, usurped := b.view.origin, false
	b.exchange.get(nil, mad.AttrPortInfo, origin.modifier(), func(data *mad.Data, err error) {
		if err == nil {
			now := mad.DecodePortInfo(data)
			usurped = now.Manager != origin.info.Manager && now.Manager != now.LID
		}
	})
	if err := b.askManagers(); err != nil {
		return err
	}
	if usurped {
		return b.depose("our own port names another master")
	}
	return b.mayWrite()
}

// meanwhile keeps the port attended while the log keeps us waiting.
func (b *Bridge) meanwhile() error {
	if b.delayed.IsZero() {
		b.delayed = b.Now()
	}
	err := b.exchange.listen(0)
	if err == nil {
		b.answerMeanwhile()
		err = b.mindManagers()
	}
	if errors.Is(err, errDeposed) {
		return nil // the event may still be stored, so the wait goes on
	}
	return err
}

// attend does something that needs the log, which may take as long as a disk stays full.
func (b *Bridge) attend(work func() error) error {
	const prompt = 50 * time.Millisecond
	if !b.running {
		return work()
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for pause := prompt; ; pause = planWait {
		select {
		case err := <-done:
			b.delayed = time.Time{}
			return err
		case <-time.After(pause):
		}
		if err := b.meanwhile(); err != nil {
			return err
		}
	}
}
