package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// fence restarts the links by which a silent switch may still send. They come back in Init, where they carry
// management packets only, so the switch is found when it answers, and any other manager can activate them.
func (w *wave) fence() error {
	return each(w.exchange, w.ports((*port).leaks), func(p *port, done func()) {
		conclude := func(err error) {
			if err == nil && p.leaks() {
				err = errIgnored
			}
			if err != nil && !slices.Contains(w.failed, p.addressed()) {
				w.except(p.addressed(), nil, err) // a switch that will not do it is in the end shut out itself
			}
			done()
		}
		path, reachable := w.view.pathTo(p)
		if !reachable || w.abandoned() {
			conclude(errNotSent)
			return
		}
		want := p.info.AsIs()
		want.State = mad.Down
		w.setPort(p, path, want, conclude)
	})
}

func (p *port) leaks() bool {
	return p.owner.isSwitch() && p.state() == events.Unresponsive && p.info.State > mad.Init && !p.lostHost
}
