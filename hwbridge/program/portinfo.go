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

var errLinkDown = errors.New("its link is down")

// addressPorts gives ports their LIDs and arms the links that are new. An armed link carries no traffic yet.
func addressPorts(w *wave) error {
	if err := configurePorts(w); err != nil {
		return err
	}
	// Ports that were passed over are passed over again below, and listed then.
	notSent := func(e events.Exception) bool { return e.Why == errNotSent.Error() }
	w.applied.Exceptions = slices.DeleteFunc(w.applied.Exceptions, notSent)
	due := w.ports(func(p *subnet.Port) bool { return needsAddressing(w, p) && !slices.Contains(w.failed, p) })
	err := setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := wantedPortInfo(w, p)
		if needsArming(p) {
			want.State = mad.Armed
		}
		want.ClientReregister = mustReregister(w, p)
		return want
	})
	if err != nil || len(w.applied.Exceptions) > 0 {
		return err
	}
	return growLFTs(w)
}

// configurePorts sets the MTU and VLs of links, which a host takes up only as its link starts again. It also gives
// ports their LIDs before they are armed: OpenSM does so in separate SMPs, and firmware may check the new state
// against the old LID.
func configurePorts(w *wave) error {
	var restarting []*subnet.Port
	due := w.ports(func(p *subnet.Port) bool {
		if !needsAddressing(w, p) {
			return false
		}
		want := wantedPortInfo(w, p)
		return !sameLink(want, p.Info) || needsArming(p) && p.IsEndPort() && !sameAddress(want, p.Info)
	})
	err := setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := wantedPortInfo(w, p)
		if !p.Node.IsSwitch() && !sameLink(want, p.Info) {
			want.State, restarting = mad.Down, append(restarting, p)
		}
		return want
	})
	for _, p := range restarting {
		far := p.Peer
		if far != nil && far.Info.State > mad.Init { // an earlier plan armed it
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

func needsArming(p *subnet.Port) bool {
	return p.Info.State <= mad.Init && (p.Peer != nil || p.State() == events.Waiting)
}

func sameLink(a, b mad.PortInfo) bool {
	return a.NeighborMTU == b.NeighborMTU && a.OperationalVLs == b.OperationalVLs
}

func sameAddress(a, b mad.PortInfo) bool {
	return a.LID == b.LID && a.LMC == b.LMC && a.MasterSMLID == b.MasterSMLID
}

func sameMKey(a, b mad.PortInfo) bool {
	sameLease := a.MKeyLeasePeriod == b.MKeyLeasePeriod || a.MKey == 0
	return a.MKey == b.MKey && a.MKeyProtectBits == b.MKeyProtectBits && sameLease
}

func needsAddressing(w *wave, p *subnet.Port) bool {
	if p.Info.State == mad.Init && p.State() == events.Waiting {
		return true
	}
	if !p.NeedsLID() {
		return false
	}
	want := wantedPortInfo(w, p)
	return moves(want, p.Info) || !sameMKey(want, p.Info) || mustReregister(w, p)
}

func moves(want, has mad.PortInfo) bool {
	return !sameAddress(want, has) || want.GIDPrefix != has.GIDPrefix
}

// mustReregister says whether a port may have registered something that the log lacks. It also holds for a new
// MasterSMLID, which Linux reads only on such an event.
func mustReregister(w *wave, p *subnet.Port) bool {
	return canReregister(p) &&
		(!w.State.Clients.Registered(p.ID()) || needsArming(p) || moves(wantedPortInfo(w, p), p.Info))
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
	if p.Info.MasterSMLID == 0 {
		want.MasterSMSL = 0 // no SM chose the one that it has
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
		if got.State == mad.Down && want.State != mad.Down && p.Node.IsSwitch() && p.Peer != nil {
			done(errLinkDown) // nothing else may tell, since the first sweep clears PortStateChange last
			return
		}
		if !tookPortInfo(p, want, got) {
			done(errIgnored)
			return
		}
		setting := ignoredSetting(p, want, got)
		if setting != "" && !w.warned[setting] {
			w.warned[setting] = true
			w.Logger.Warn("a port is the first not to take a setting", "port", p.Name(), "setting", setting)
		}
		done(nil)
	}
	w.MADs.Set(path, mad.AttrPortInfo, p.Modifier(), want.Encode(), func(data *mad.Data, err error) {
		// A port refuses the state that it is in already, as after a lost response. It may also respond before its
		// link has reached the new one.
		early := err == nil && want.State > mad.Init && mad.DecodePortInfo(data).State < want.State
		if early || err == mad.BadValue && want.State != mad.Unchanged {
			w.MADs.Get(path, mad.AttrPortInfo, p.Modifier(), check)
			return
		}
		check(data, err)
	})
}

// tookPortInfo compares what a port cannot work without. The external ports of a switch have no address.
func tookPortInfo(p *subnet.Port, want, got mad.PortInfo) bool {
	inState := want.State <= mad.Init || got.State >= want.State
	return inState && (!p.IsEndPort() || sameAddress(want, got)) &&
		(p.Peer == nil || want.OperationalVLs == 0 || got.OperationalVLs == want.OperationalVLs)
}

// ignoredSetting names one that a port did not take, or is empty. These are only warned of, since ibsim stores none
// of them. Timers are not compared: a device may round or fix them.
func ignoredSetting(p *subnet.Port, want, got mad.PortInfo) string {
	if got.MKeyProtectBits > 0 && got.MKey == 0 {
		got.MKey = want.MKey // it is hidden from the SMP that changed it
	}
	switch {
	case p.IsEndPort() && !sameMKey(want, got):
		return "M_Key"
	case p.IsEndPort() && got.GIDPrefix != want.GIDPrefix:
		return "GIDPrefix"
	case p.IsEndPort() && got.MasterSMSL != want.MasterSMSL:
		return "MasterSMSL"
	case p.Peer != nil && got.NeighborMTU != want.NeighborMTU:
		return "NeighborMTU"
	case got.VLHighLimit != want.VLHighLimit:
		return "VLHighLimit"
	}
	return ""
}
