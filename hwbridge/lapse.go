package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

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
	b.sa.setPaused(true)
	defer b.sa.setPaused(false)
	origin, usurped := b.view.origin, false
	b.exchange.get(nil, mad.AttrPortInfo, origin.modifier(), func(data *mad.Data, err error) {
		if err == nil {
			now := mad.DecodePortInfo(data)
			usurped = now.MasterSMLID != origin.info.MasterSMLID && now.MasterSMLID != now.LID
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
