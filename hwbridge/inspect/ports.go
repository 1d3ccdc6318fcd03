package inspect

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sa"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

func (i *inspection) checkLink(p *subnet.Port) {
	state := p.State()
	switch {
	case state == events.Down && p == i.Subnet.Origin:
		i.breaks(p, preflight.Reach, "our own port is down, so it sees no fabric")
	case state == events.Unresponsive && p.Info.State == mad.Active:
		i.breaks(p, preflight.Reach,
			"what is behind an active link does not answer, and would lose its routes; it may have another M_Key")
	case state == events.Unresponsive:
		i.unknown(p, preflight.Reach, "what is behind a link that is up but does not answer")
	}
	if p.Peer == nil || p.ID().Compare(p.Peer.ID()) > 0 {
		return
	}
	if state == events.Waiting {
		i.changes(p, preflight.Reach,
			"links that carry nothing now become active, with the MTU and VLs that both ends allow")
		return
	}
	const change = "links go from %d to %d %s, each when it next starts"
	mtu, vls := p.LinkCaps()
	if mtu != p.Info.NeighborMTU {
		i.changes(p, preflight.MTU, fmt.Sprintf(change, p.Info.NeighborMTU.Bytes(), mtu.Bytes(), "bytes"))
	}
	if vls != p.Info.OperationalVLs {
		i.changes(p, preflight.VLs, fmt.Sprintf(change, p.Info.OperationalVLs.Count(), vls.Count(), "VLs"))
	}
}

func (i *inspection) checkEndPort(p *subnet.Port) {
	info, prefix := p.Info, subnet.Prefix(i.State)
	hidden := info.MKey == 0 && info.MKeyProtectBits > 0 // it shows 0 to a wrong key
	switch {
	case hidden || info.MKey != 0 && info.MKey != i.Keys.MKey:
		i.breaks(p, preflight.MKey, "ports have another M_Key, and would refuse every write; give it with --keys")
	case i.Keys.Require(p.Name(), subnet.MKeyOptions(info)) != nil:
		i.breaks(p, preflight.MKey, "ports have a protection level or lease that --keys does not give")
	case info.MKey != 0 && i.Keys.Unlock:
		i.changes(p, preflight.MKey, "ports lose their M_Key")
	case info.MKey != i.Keys.Protect(info).MKey:
		i.changes(p, preflight.MKey, "open ports get our M_Key, which every other manager then needs too")
	}
	if info.State == mad.Active && info.GIDPrefix != prefix && info.GIDPrefix != 0 {
		i.changes(p, preflight.LIDs, fmt.Sprintf("ports get the subnet prefix %v, and so another GID", prefix))
	}
	if info.MasterSMSL != 0 {
		i.changes(p, preflight.VLs,
			"ports use an SL above 0, so paths have SLs now; ours replace them in new connections only")
	}
}

func (i *inspection) checkGroups(p *subnet.Port, keys []events.PKey) {
	if p.Node.IsSwitch() {
		return
	}
	for _, key := range keys {
		for _, group := range i.groups[key.Number()] {
			if !sa.Carries(p.Status(), group) {
				what := fmt.Sprintf("ports cannot join %v: its MTU or rate is above their links'", group.MGID)
				i.changes(p, preflight.Multicast, what)
			}
		}
	}
}
