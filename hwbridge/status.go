package hwbridge

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// status returns the port as the log tells it.
func (p *port) status() events.PortStatus {
	status := events.PortStatus{PortID: p.end(), State: p.state()}
	if status.State == events.Down {
		return status
	}
	status.Duplicate = p.duplicate
	if p.peer != nil {
		status.Peer = p.peer.end()
		status.Width, status.Speed = p.info.Link(p.addressed().info.CapabilityMask)
		if status.Speed == "QDR" && (p.fdr10 || p.peer.fdr10) {
			status.Speed = "FDR10"
		}
		if best := p.offer().Best(p.peer.offer()); fabric.LinkRate(best) > fabric.RateOf(&status) && fabric.RateOf(&status) > 0 {
			status.Able = best
		}
		mtu, lanes := p.agreed()
		status.MTU, status.Lanes = mtu.Bytes(), lanes.Count()
	}
	if p.addressed() == p {
		status.GUID, status.LID, status.LMC, status.Manager = p.guid, p.info.LID, p.info.LMC, p.info.MasterSMLID
	}
	return status
}

func (p *port) offer() mad.Offer { return p.info.Offer(p.addressed().info.CapabilityMask) }

// agreed returns a cabled port's packet size and lanes: the most that both ends can do, unless the link is
// past Init, when changing them would interrupt it.
func (p *port) agreed() (mad.MTU, mad.VLCode) {
	if p.info.State > mad.Init {
		return p.info.NeighborMTU, p.info.OperationalVLs
	}
	return p.utmost()
}

func (p *port) utmost() (mad.MTU, mad.VLCode) {
	return min(p.info.MTUCap, p.peer.info.MTUCap), max(1, min(p.info.VLCap, p.peer.info.VLCap))
}

func (p *port) state() events.PortState {
	switch own := p.number == 0 && p.owner.isSwitch(); {
	case own && (!p.owner.Enhanced || !p.isUp()):
		return events.Active // it has no link to bring up
	case !p.isUp():
		return events.Down
	case !own && p.peer == nil:
		return events.Unresponsive
	case p.info.State == mad.Active:
		return events.Active
	}
	return events.Waiting
}
