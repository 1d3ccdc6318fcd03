package hwbridge

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// DefaultMasterTimeout is how long a master may be too busy to answer, while its port still claims a manager.
const DefaultMasterTimeout = 30 * time.Second

// A hearing is what another manager last said of itself.
type hearing struct {
	mad.SMInfo
	at    time.Time
	asked time.Time // by a poll
	deaf  bool      // it has not answered since we last waited for it
}

// A rival is another manager that has been heard lately.
type rival struct {
	*port
	hearing
}

func (b *Bridge) hear(other mad.SMInfo) {
	b.heard[other.GUID] = hearing{SMInfo: other, at: b.Now(), asked: b.heard[other.GUID].asked}
	if other.State == mad.Master {
		b.led = b.Now()
	}
}

// managerPorts returns the other ports that claim to run a manager. An observer may share its port with one.
func (b *Bridge) managerPorts() (ports []*port) {
	if origin := b.view.origin; b.Observe && origin.info.CapabilityMask&mad.IsSM != 0 {
		ports = append(ports, origin)
	}
	for _, end := range slices.SortedFunc(maps.Keys(b.view.managers), events.PortID.Compare) {
		ports = append(ports, b.view.managers[end])
	}
	return ports
}

// best returns the manager of highest rank among those that fit, or nil.
func (b *Bridge) best(fits func(hearing) bool) (best *rival) {
	if len(b.heard) == 0 {
		return nil
	}
	for _, p := range b.managerPorts() {
		h := b.heard[p.guid]
		if b.Now().Sub(h.at) < b.MasterTimeout && fits(h) && (best == nil || h.Outranks(best.SMInfo)) {
			best = &rival{p, h}
		}
	}
	return best
}

// master returns another master. One with another SM_Key will never yield to us, so we yield to it, unless an
// M_Key keeps it from writing.
func (b *Bridge) master() *rival {
	return b.best(func(h hearing) bool {
		return h.State == mad.Master && (b.trusts(h.SMInfo) || !b.rules() || b.Keys.MKey == 0)
	})
}

func (b *Bridge) trusts(other mad.SMInfo) bool { return other.SMKey == b.Keys.SMKey }

// present says whether a manager of our own kind is answering now.
func (b *Bridge) present(h hearing) bool {
	return b.trusts(h.SMInfo) && !h.deaf && b.Now().Sub(h.at) < 4*pulse
}

// askSMInfo returns a Get that carries our GUID, where OpenSM's and sminfo's carry none. So another fabricctl
// knows that we hand over on no tie, and tells us its true state.
func (b *Bridge) askSMInfo(path mad.DRPath, reply func(*mad.Data, error)) *request {
	asker := mad.SMInfo{GUID: b.view.origin.guid}
	return &request{path: path, method: mad.Get, attribute: mad.AttrSMInfo, data: asker.Encode(), reply: reply}
}

// askManagers waits for every manager's answer. A master does not wait twice for one that is silent.
func (b *Bridge) askManagers() error {
	ports := b.managerPorts()
	maps.DeleteFunc(b.heard, func(guid events.GUID, _ hearing) bool {
		return !slices.ContainsFunc(ports, func(p *port) bool { return p.guid == guid })
	})
	for _, p := range ports {
		path, reachable := b.view.pathTo(p)
		if !reachable || b.rules() && b.heard[p.guid].deaf {
			continue
		}
		b.exchange.ask(b.askSMInfo(path, func(_ *mad.Data, err error) {
			h := b.heard[p.guid]
			h.deaf = err != nil
			b.heard[p.guid] = h
		}))
	}
	return b.exchange.finish()
}

// pollManagers asks and does not wait, so that a manager which hangs delays no repair.
func (b *Bridge) pollManagers() error {
	for _, p := range b.managerPorts() {
		h, every := b.heard[p.guid], pulse
		if b.Now().Sub(h.at) > b.MasterTimeout {
			every = b.SweepInterval
		}
		path, reachable := b.view.pathTo(p)
		if !reachable || b.Now().Sub(h.asked) < every {
			continue
		}
		h.asked = b.Now()
		b.heard[p.guid] = h
		if err := b.exchange.post(b.askSMInfo(path, nil)); err != nil {
			return err
		}
	}
	return nil
}
