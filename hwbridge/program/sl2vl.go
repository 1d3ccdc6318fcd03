package program

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// writeVLs maps SL n to VL n, gives the VLs equal weights, and tells each end port on which SL to reach the SM.
func writeVLs(w *wave) error {
	due := w.ports(func(p *subnet.Port) bool { return p.Peer != nil && !p.VLsWritten && w.State.Routing.MapsVLs() })
	err := w.writePorts(due, func(p *subnet.Port, path mad.DRPath, done func(error)) {
		setAll(w.MADs, path, append(sl2vlWrites(p), vlArbWrites(p)...), func(err error) {
			p.VLsWritten = err == nil
			done(err)
		})
	})
	if err != nil || len(w.failed) > 0 {
		return err
	}
	return setMasterSMSL(w)
}

func setMasterSMSL(w *wave) error {
	sl := func(p *subnet.Port) events.SL { return projector.PlannedSL(w.State, p.ID(), w.Subnet.Origin.ID()) }
	moved := w.State.Routing.GroupLevel != w.State.Multicast.SL // hosts learn a group's SL only as they join
	rejoins := func(p *subnet.Port) bool { return moved && canReregister(p) && p.Info.State == mad.Active }
	due := w.ports(func(p *subnet.Port) bool { return p.NeedsLID() && (p.Info.MasterSMSL != sl(p) || rejoins(p)) })
	return setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := p.Info.AsIs()
		want.MasterSMSL, want.ClientReregister = sl(p), rejoins(p)
		return want
	})
}

func dataVLs(p *subnet.Port) mad.VL { return mad.VL(max(1, p.Info.OperationalVLs.Count())) }

// sl2vlWrites returns the maps for packets that leave by a port. SLs past its VLs wrap around.
func sl2vlWrites(p *subnet.Port) (writes []write) {
	var vls mad.SL2VL
	for sl := range vls {
		vls[sl] = mad.VL(sl) % dataVLs(p)
	}
	data := vls.Encode()
	switch n := p.Node; {
	case n.IsSwitch() && n.Info.OptimizedSL2VL:
		return []write{{mad.AttrSL2VL, mad.AllInputs | mad.SL2VLModifier(0, p.Number), data}}
	case n.IsSwitch():
		for in := range n.AllPorts {
			writes = append(writes, write{mad.AttrSL2VL, mad.SL2VLModifier(in.Number, p.Number), data})
		}
	case p.Info.CapabilityMask&mad.IsSLMappingSupported != 0:
		return []write{{mad.AttrSL2VL, 0, data}}
	}
	return writes
}
