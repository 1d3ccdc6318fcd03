package program

import (
	"errors"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// Settings that every port gets. Times are 4.096 µs × 2^n. They are OpenSM's defaults, to which sites have
// tuned their applications.
const (
	hoqLifeToSwitch = 18
	hoqLifeToHost   = 16 // shorter, since a host may hang
	vlStallCount    = 7
	errorLimits     = 8<<4 | 8
)

var errIgnored = errors.New("the port did not take its settings")

// addressPorts gives ports their LIDs and arms the links that are new. An armed link carries no traffic yet.
func addressPorts(w *wave) error {
	if err := configureLinks(w); err != nil {
		return err
	}
	// Ports that were passed over are passed over again below, and listed then.
	notSent := func(e events.Exception) bool { return e.Why == errNotSent.Error() }
	w.applied.Exceptions = slices.DeleteFunc(w.applied.Exceptions, notSent)
	due := w.ports(func(p *subnet.Port) bool { return needsAddressing(w, p) && !slices.Contains(w.failed, p) })
	return setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := wantedPortInfo(w, p)
		if p.Info.State <= mad.Init && (p.Peer != nil || p.State() == events.Waiting) {
			want.State = mad.Armed
		}
		want.ClientReregister = canReregister(p)
		return want
	})
}

// configureLinks sets the MTU and VLs of links. A host takes them up only as its link starts again.
func configureLinks(w *wave) error {
	due := w.ports(func(p *subnet.Port) bool {
		if !needsAddressing(w, p) {
			return false
		}
		want := wantedPortInfo(w, p)
		return want.NeighborMTU != p.Info.NeighborMTU || want.OperationalVLs != p.Info.OperationalVLs
	})
	err := setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := wantedPortInfo(w, p)
		if !p.Node.IsSwitch() {
			want.State = mad.Down
		}
		return want
	})
	for _, p := range due {
		far := p.Peer
		if !p.Node.IsSwitch() && far != nil && far.Info.State > mad.Init { // an earlier plan armed it
			restarted := far.Info
			restarted.State = mad.Init
			w.Subnet.SetPortInfo(far, restarted)
		}
	}
	return err
}

func activatePorts(w *wave) error {
	due := w.ports(func(p *subnet.Port) bool { return p.State() == events.Waiting })
	return setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo { return inState(p, mad.Active) })
}

// fencePorts restarts the links by which an unresponsive switch may still send. They come back in Init, where they
// carry only SMPs, so the switch is found when it responds, and any other SM can activate them.
func fencePorts(w *wave) error {
	restart := func(p *subnet.Port, path mad.DRPath, done func(error)) {
		setPortInfo(w, p, path, inState(p, mad.Down), done)
	}
	return madclient.Each(w.MADs, w.ports(needsFence), func(p *subnet.Port, done func()) {
		w.writePort(p, restart, func(err error) {
			if err == nil && needsFence(p) {
				err = errIgnored
			}
			if !slices.Contains(w.failed, p.EndPort()) {
				w.note(p.EndPort(), err) // a switch that keeps failing at this is left out itself
			}
			done()
		})
	})
}

func needsFence(p *subnet.Port) bool {
	return p.Node.IsSwitch() && p.State() == events.Unresponsive && p.Info.State > mad.Init && !p.LedToHost
}

func needsAddressing(w *wave, p *subnet.Port) bool {
	if p.Info.State == mad.Init && p.State() == events.Waiting {
		return true
	}
	if !p.NeedsLID() {
		return false
	}
	want, has := wantedPortInfo(w, p), &p.Info
	sameAddress := want.LID == has.LID && want.LMC == has.LMC && want.GIDPrefix == has.GIDPrefix
	sameMKey := want.MKey == has.MKey && want.MKeyProtectBits == has.MKeyProtectBits
	sameLease := want.MKeyLeasePeriod == has.MKeyLeasePeriod
	// It may have joined groups, or subscribed, with a master before us.
	mustReregister := canReregister(p) && !p.Reregistered
	return !sameAddress || !sameMKey || !sameLease || want.MasterSMLID != has.MasterSMLID || mustReregister
}

func canReregister(p *subnet.Port) bool {
	return p.IsEndPort() && p.Info.CapabilityMask&mad.IsClientReregistrationSupported != 0
}

// inState returns the Set that changes only a port's state.
func inState(p *subnet.Port, state mad.PortState) mad.PortInfo {
	want := p.Info.AsIs()
	want.State = state
	return want
}

// wantedPortInfo returns the Set that configures a port and leaves its state alone.
func wantedPortInfo(w *wave, p *subnet.Port) mad.PortInfo {
	want := p.Info.AsIs()
	want.LinkDownDefaultState = mad.Polling
	if lid := w.State.LIDs[p.ID()].LID; lid != 0 {
		want.LID, want.LMC = lid, w.State.LIDs[p.ID()].LMC
		want.MasterSMLID = w.State.LIDs[w.Subnet.Origin.ID()].LID
		want.GIDPrefix, want.SubnetTimeout = subnet.Prefix(w.State), mad.SubnetTimeout
	}
	if p.IsEndPort() {
		want = w.Keys.Protect(want)
	}
	if p.Info.State > mad.Init {
		return want // changing a link that is in use would interrupt it
	}
	if p.Peer == nil {
		if p.Node.Enhanced {
			want.NeighborMTU = p.Info.MTUCap
		}
		return want
	}
	want.NeighborMTU, want.OperationalVLs = p.LinkSettings()
	want.ErrorLimits = errorLimits
	if p.Node.IsSwitch() {
		want.VLStallCount, want.HOQLife = vlStallCount, hoqLifeToHost
		want = withEnforcement(w, p, want) // which spares writePKeys a Set
		if p.Peer.Node.IsSwitch() {
			want.HOQLife = hoqLifeToSwitch
		}
	}
	return want
}

func setPortInfos(w *wave, ports []*subnet.Port, wanted func(*subnet.Port) mad.PortInfo) error {
	return w.writePorts(ports, func(p *subnet.Port, path mad.DRPath, done func(error)) {
		setPortInfo(w, p, path, wanted(p), done)
	})
}

func setPortInfo(w *wave, p *subnet.Port, path mad.DRPath, want mad.PortInfo, done func(error)) {
	check := func(data *mad.Data, err error) {
		if err != nil {
			done(err)
			return
		}
		got := mad.DecodePortInfo(data)
		pkeys, stayedActive := p.PKeys, p.State() == events.Active && got.State >= p.Info.State
		w.Subnet.SetPortInfo(p, got)
		if stayedActive && got.LID != 0 {
			p.PKeys = pkeys // a new MasterSMLID is our own doing, and no sign of another SM
		}
		wrongState := want.State > mad.Init && got.State < want.State
		wrongAddress := got.LID != want.LID || got.MasterSMLID != want.MasterSMLID || got.LMC != want.LMC
		if wrongState || p.IsEndPort() && wrongAddress {
			done(errIgnored)
			return
		}
		p.Reregistered = p.Reregistered || want.ClientReregister
		done(nil)
	}
	w.MADs.Set(path, mad.AttrPortInfo, p.Modifier(), want.Encode(), func(data *mad.Data, err error) {
		if err == mad.BadValue {
			// A port refuses the state that it is in already, as after a lost response.
			w.MADs.Get(path, mad.AttrPortInfo, p.Modifier(), check)
			return
		}
		check(data, err)
	})
}
