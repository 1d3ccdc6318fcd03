package sim

import (
	"cmp"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// servePortInfo serves an SMP that came in by this port.
func servePortInfo(p *port, set bool, modifier mad.Modifier, key mad.Key, data *mad.Data) mad.Status {
	n, number := p.node, int(modifier&^mad.SMSupportsExtendedSpeeds)
	extended := modifier&mad.SMSupportsExtendedSpeeds != 0
	if number >= len(n.ports) {
		return mad.BadValue
	}
	asked := &n.ports[number]
	if number == 0 && !n.IsSwitch() {
		asked = p
	}
	// A port that has extended speeds must be told in every Set that its manager knows of them.
	untold := !extended && p.addressed().info.CapabilityMask&mad.IsExtendedSpeedsSupported != 0
	if set && (untold || !n.IsSwitch() && asked != p || !setPortInfo(asked, mad.DecodePortInfo(data))) {
		return mad.BadValue
	}
	info := asked.info
	if info.MKeyProtectBits > 0 && key != info.MKey {
		info.MKey = 0
	}
	info.LocalPort = p.spec.Port
	if !extended {
		info = info.WithoutExtendedSpeed()
	}
	*data = info.Encode()
	return mad.OK
}

func setPortInfo(p *port, want mad.PortInfo) bool {
	info := &p.info
	validVLs := 0 < want.OperationalVLs && want.OperationalVLs <= info.VLCap
	if !mayTakePhysicalState(p, want) || want.NeighborMTU > info.MTUCap || !validVLs || !mayBecome(p, want) {
		return false
	}
	p.touch()
	if p.addressed() == p {
		p.spec.LID, p.spec.LMC = want.LID, want.LMC
		if !want.LID.Valid() {
			p.spec.LID = 0
		}
		info.LID, info.LMC, info.GIDPrefix = want.LID, want.LMC, want.GIDPrefix
		info.MasterSMLID, info.MasterSMSL = want.MasterSMLID, want.MasterSMSL
		info.MKey, info.MKeyProtectBits, info.MKeyLeasePeriod = want.MKey, want.MKeyProtectBits, want.MKeyLeasePeriod
	}
	if p.node.fault != IgnoresEnforcement {
		info.EnforceInbound, info.EnforceOutbound = want.EnforceInbound, want.EnforceOutbound
	}
	if want.ClientReregister {
		p.reregistered++
	}
	info.NeighborMTU, info.OperationalVLs, info.HOQLife = want.NeighborMTU, want.OperationalVLs, want.HOQLife
	info.VLHighLimit = want.VLHighLimit
	if want.PhysicalState != 0 {
		setPhysicalState(p.node.fabric, p, want.PhysicalState)
	} else if want.State > mad.Init {
		info.State = want.State
	} else if want.State == mad.Down && p.peer != nil {
		plug(p, p.peer) // the link starts again
	}
	return true
}

// mayBecome is the link's state machine. Both ends must agree on MTU and VLs before traffic flows.
func mayBecome(p *port, want mad.PortInfo) bool {
	switch want.State {
	case mad.Unchanged, mad.Down:
		return true
	case mad.Armed:
		return p.info.State == mad.Init && (p.addressed() != p || want.LID.Valid())
	case mad.Active:
		far := cmp.Or(p.peer, p).info
		agreed := far.NeighborMTU == want.NeighborMTU && far.OperationalVLs == want.OperationalVLs
		return p.info.State == mad.Armed && far.State >= mad.Armed && agreed
	}
	return false
}
