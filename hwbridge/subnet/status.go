package subnet

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// State returns the port's state as the log tells it.
func (p *Port) State() events.PortState {
	port0 := p.Number == 0 && p.Node.IsSwitch()
	switch {
	case port0 && (!p.Node.Enhanced || !p.IsUp()):
		return events.Active // it has no link to bring up
	case !p.IsUp():
		return events.Down
	case !port0 && p.Peer == nil:
		return events.Unresponsive
	case p.Info.State == mad.Active:
		return events.Active
	}
	return events.Waiting
}

// Status returns the port as the log tells it.
func (p *Port) Status() events.PortStatus {
	status := events.PortStatus{PortID: p.ID(), State: p.State()}
	if status.State == events.Down {
		status.Disabled = p.Info.PhysicalState == mad.Disabled
		return status
	}
	status.Duplicate, status.Loopback = p.Duplicate, p.Loopback
	if p.Peer != nil {
		status.Peer = p.Peer.ID()
		status.Width, status.Speed = p.Info.Link(p.EndPort().Info.CapabilityMask)
		if status.Speed == "QDR" && (p.FDR10 || p.Peer.FDR10) {
			status.Speed = "FDR10"
		}
		best, rate := p.offer().Best(p.Peer.offer()), fabric.RateOf(&status)
		if rate > 0 && fabric.LinkRate(best) > rate {
			status.Able = best
		}
		mtu, vls := p.LinkSettings()
		status.MTU, status.Lanes = mtu.Bytes(), vls.Count()
	}
	if p.IsEndPort() {
		status.GUID, status.LID, status.LMC, status.Manager = p.GUID, p.Info.LID, p.Info.LMC, p.Info.MasterSMLID
	}
	return status
}

func (p *Port) offer() mad.Offer { return p.Info.Offer(p.EndPort().Info.CapabilityMask) }

// LinkSettings returns the MTU and VLs for a cabled port: its LinkCaps, unless the link is past Init, when
// changing them would interrupt it.
func (p *Port) LinkSettings() (mad.MTU, mad.VLCode) {
	if p.Info.State > mad.Init {
		return p.Info.NeighborMTU, p.Info.OperationalVLs
	}
	return p.LinkCaps()
}

// LinkCaps returns the largest MTU and the most VLs that both ends of a cable support.
func (p *Port) LinkCaps() (mad.MTU, mad.VLCode) {
	return min(p.Info.MTUCap, p.Peer.Info.MTUCap), max(1, min(p.Info.VLCap, p.Peer.Info.VLCap))
}
