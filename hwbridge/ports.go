package hwbridge

import (
	"errors"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Settings that every port gets. Times are 4.096 µs × 2^n. They are OpenSM's defaults, to which sites have
// tuned their applications.
const (
	packetLife  = 18 // in a switch
	trunkLife   = 18 // at the head of a queue toward a switch
	edgeLife    = 16 // and toward a host, which may hang
	stallCount  = 7
	errorLimits = 8<<4 | 8
)

// address gives ports their LIDs and arms the links that are new. An armed link carries no traffic yet.
func (w *wave) address() error {
	if err := w.tune(); err != nil {
		return err
	}
	// Ports that were passed over are passed over again below, and listed then.
	w.applied.Exceptions = slices.DeleteFunc(w.applied.Exceptions, func(e events.Exception) bool { return e.Why == errNotSent.Error() })
	ports := w.ports(func(p *port) bool { return w.needsAddressing(p) && !slices.Contains(w.failed, p) })
	return w.setPorts(ports, func(p *port) mad.PortInfo {
		want := w.settings(p)
		if p.info.State <= mad.Init && (p.peer != nil || p.state() == events.Waiting) {
			want.State = mad.Armed
		}
		want.ClientReregister = p.canReregister()
		return want
	})
}

func (w *wave) needsAddressing(p *port) bool {
	return p.info.State == mad.Init && p.state() == events.Waiting || w.misaddressed(p) || p.owesRegistration()
}

// tune sets the packet size and lanes of links. A host takes them up only as its link starts again.
func (w *wave) tune() error {
	untuned := w.ports(func(p *port) bool {
		if !w.needsAddressing(p) {
			return false
		}
		want := w.settings(p)
		return want.NeighborMTU != p.info.NeighborMTU || want.OperationalVLs != p.info.OperationalVLs
	})
	err := w.setPorts(untuned, func(p *port) mad.PortInfo {
		want := w.settings(p)
		if !p.owner.isSwitch() {
			want.State = mad.Down
		}
		return want
	})
	for _, p := range untuned {
		if far := p.peer; !p.owner.isSwitch() && far != nil && far.info.State > mad.Init { // an earlier plan armed it
			restarted := far.info
			restarted.State = mad.Init
			w.view.record(far, restarted)
		}
	}
	return err
}

func (w *wave) activate() error {
	return w.setPorts(w.ports(func(p *port) bool { return p.state() == events.Waiting }), func(p *port) mad.PortInfo {
		want := p.info.AsIs()
		want.State = mad.Active
		return want
	})
}

// ports returns those that are due, in a fixed order.
func (w *wave) ports(due func(*port) bool) (ports []*port) {
	for _, d := range w.view.devices {
		for i := range d.ports {
			if p := &d.ports[i]; due(p) {
				ports = append(ports, p)
			}
		}
	}
	// By number first, so that neighbours in the list are on different devices and can work at once.
	slices.SortFunc(ports, func(a, b *port) int {
		if a.number != b.number {
			return int(a.number) - int(b.number)
		}
		return a.end().Compare(b.end())
	})
	return ports
}

func (w *wave) misaddressed(p *port) bool {
	if !p.hasAddress() {
		return false
	}
	want := w.settings(p)
	return want.LID != p.info.LID || want.LMC != p.info.LMC || want.MasterSMLID != p.info.MasterSMLID || want.GIDPrefix != p.info.GIDPrefix ||
		want.MKey != p.info.MKey || want.MKeyProtectBits != p.info.MKeyProtectBits || want.MKeyLeasePeriod != p.info.MKeyLeasePeriod
}

func (p *port) canReregister() bool {
	return p.addressed() == p && p.info.CapabilityMask&mad.IsClientReregistrationSupported != 0
}

// owesRegistration says whether a port may have joined groups, or subscribed, with a master before us.
func (p *port) owesRegistration() bool { return p.hasAddress() && p.canReregister() && !p.reregistered }

// settings returns the Set that configures a port and leaves its state alone.
func (w *wave) settings(p *port) mad.PortInfo {
	want := p.info.AsIs()
	want.LinkDownDefaultState = mad.Polling
	if lid := w.State.LIDs[p.end()].LID; lid != 0 {
		want.LID, want.LMC, want.MasterSMLID = lid, w.State.LIDs[p.end()].LMC, w.State.LIDs[w.view.origin.end()].LID
		want.GIDPrefix, want.SubnetTimeout = w.prefix(), mad.SubnetTimeout
	}
	if p.addressed() == p {
		want = w.Keys.protect(want)
	}
	if p.info.State > mad.Init {
		return want // changing a link that is in use would interrupt it
	}
	if p.peer == nil {
		if p.owner.Enhanced {
			want.NeighborMTU = p.info.MTUCap
		}
		return want
	}
	want.NeighborMTU, want.OperationalVLs = p.agreed()
	want.ErrorLimits = errorLimits
	if p.owner.isSwitch() {
		want.VLStallCount, want.HOQLife = stallCount, edgeLife
		want.EnforceInbound, want.EnforceOutbound = p.checks(nil) // partition would otherwise need a Set of its own
		if p.peer.owner.isSwitch() {
			want.HOQLife = trunkLife
		}
	}
	return want
}

func (w *wave) setPorts(ports []*port, settings func(*port) mad.PortInfo) error {
	return each(w.exchange, ports, func(p *port, done func()) {
		path, reachable := w.view.pathTo(p)
		if !reachable || w.abandoned() {
			w.except(p, nil, errNotSent)
			done()
			return
		}
		want := settings(p)
		w.setPort(p, path, want, func(err error) {
			if err != nil {
				w.except(p, nil, err)
			}
			done()
		})
	})
}

var errIgnored = errors.New("the port did not take its settings")

func (w *wave) setPort(p *port, path mad.DRPath, want mad.PortInfo, done func(error)) {
	check := func(data *mad.Data, err error) {
		if err == nil {
			got := mad.DecodePortInfo(data)
			w.view.record(p, got)
			if want.State > mad.Init && got.State < want.State || p.addressed() == p && (got.LID != want.LID || got.MasterSMLID != want.MasterSMLID || got.LMC != want.LMC) {
				err = errIgnored
			}
			p.reregistered = p.reregistered || want.ClientReregister && err == nil
		}
		done(err)
	}
	w.exchange.set(path, mad.AttrPortInfo, p.modifier(), want.Encode(), func(data *mad.Data, err error) {
		if err == mad.BadValue {
			// A port refuses the state that it is in already, as after a lost answer.
			w.exchange.get(path, mad.AttrPortInfo, p.modifier(), check)
			return
		}
		check(data, err)
	})
}
