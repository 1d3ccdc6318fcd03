package program

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// writeVLs writes SL2VL and VLArb tables. Where the routes have SLs, it then tells each end port on which to reach
// the SM.
func writeVLs(w *wave, changes []events.VLChange) error {
	tables := map[*subnet.Port]*events.VLTables{}
	for i, change := range changes {
		for id := range change.Ports {
			if n := w.Subnet.Nodes[id.Node]; n != nil && int(id.Port) < len(n.Ports) {
				tables[&n.Ports[id.Port]] = &changes[i].Tables
			}
		}
	}
	// Neighbours in the list are on different devices, and so can work at once.
	due := slices.SortedFunc(maps.Keys(tables), func(a, b *subnet.Port) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Node.GUID, b.Node.GUID))
	})
	err := w.writePorts(due, func(p *subnet.Port, path mad.DRPath, done func(error)) {
		writePortVLs(w, p, path, fitted(w, p, *tables[p]), done)
	})
	s := w.State
	hasSLs := s.Plan.NewLevels || len(s.SLs) > 0 || s.Routing.MapsVLs() || s.Multicast.SL != 0
	if err != nil || len(w.failed) > 0 || !hasSLs && len(changes) > 0 {
		return err
	}
	return setMasterSMSL(w)
}

// writePortVLs gives a VL its weight before it maps an SL to it, and takes a weight away only after that. So while a
// port in use changes its tables, all of its VLs have a turn at low priority.
func writePortVLs(w *wave, p *subnet.Port, path mad.DRPath, want events.VLTables, done func(error)) {
	var writes []write
	if p.Info.State == mad.Active {
		writes = vlArbWrites(p, mad.LowPriority, qos.EqualShares(dataVLs(p)).Low)
	}
	if held := w.State.VLs[p.ID()]; held == nil || held.SL2VL != want.SL2VL || p.Number == 0 {
		writes = append(writes, sl2vlWrites(p, want.SL2VL)...)
	}
	writes = append(writes, vlArbWrites(p, mad.HighPriority, want.High)...)
	writes = append(writes, vlArbWrites(p, mad.LowPriority, want.Low)...)
	if p.Info.VLHighLimit == want.HighLimit || len(want.High) == 0 || !hasVLTables(p) {
		setAll(w.MADs, path, writes, done)
		return
	}
	// VLHighLimit goes first. Not every device stores it, so only the tables can show that a port ignores Sets.
	info := p.Info.AsIs()
	info.VLHighLimit = want.HighLimit
	setPortInfo(w, p, path, info, func(err error) {
		if err != nil {
			done(err)
			return
		}
		setAll(w.MADs, path, writes, done)
	})
}

func dataVLs(p *subnet.Port) uint8 { return max(1, p.Info.OperationalVLs.Count()) }

func setMasterSMSL(w *wave) error {
	sl := func(p *subnet.Port) events.SL { return projector.PlannedSL(w.State, p.ID(), w.Subnet.Origin.ID()) }
	moved := w.State.Routing.GroupLevel != w.State.Multicast.SL // hosts learn a group's SL only as they join
	// Linux on mlx5 reads MasterSMSL only on ClientReregister.
	rejoins := func(p *subnet.Port) bool {
		return (moved || p.Info.MasterSMSL != sl(p)) && canReregister(p) && p.Info.State == mad.Active
	}
	due := w.ports(func(p *subnet.Port) bool { return p.NeedsLID() && (p.Info.MasterSMSL != sl(p) || rejoins(p)) })
	err := setPortInfos(w, due, func(p *subnet.Port) mad.PortInfo {
		want := p.Info.AsIs()
		want.MasterSMSL, want.ClientReregister = sl(p), rejoins(p)
		return want
	})
	if err != nil || len(w.failed) > 0 {
		return err
	}
	// A device that never stores the field, as in ibsim, must not be shut out for it. Any other has failed.
	stores := map[uint16]bool{} // by DeviceID
	for _, p := range w.ports(func(p *subnet.Port) bool { return p.NeedsLID() && p.Info.MasterSMSL != 0 }) {
		stores[p.Node.Device] = true
	}
	for _, p := range due {
		if _, reached := w.Subnet.PathTo(p); reached && p.Info.MasterSMSL != sl(p) && stores[p.Node.Device] {
			w.note(p, errIgnored)
		}
	}
	return nil
}

// sl2vlWrites returns the Sets that give a map to all packets that leave by a port.
func sl2vlWrites(p *subnet.Port, sl2vl events.SL2VL) (writes []write) {
	var vls mad.SL2VL
	for sl, vl := range sl2vl {
		vls[sl] = mad.VL(vl)
	}
	data := vls.Encode()
	same := func(_, got *mad.Data) bool { return mad.DecodeSL2VL(got) == vls || !hasVLTables(p) }
	switch n := p.Node; {
	case n.IsSwitch() && n.Info.OptimizedSL2VL:
		return []write{{mad.AttrSL2VL, mad.AllInputs | mad.SL2VLModifier(0, p.Number), data, same}}
	case n.IsSwitch():
		for in := range n.AllPorts {
			writes = append(writes, write{mad.AttrSL2VL, mad.SL2VLModifier(in.Number, p.Number), data, same})
		}
	case p.Info.CapabilityMask&mad.IsSLMappingSupported != 0:
		return []write{{mad.AttrSL2VL, 0, data, same}}
	}
	return writes
}

// hasVLTables is false for a port that need not store SL2VL and VLArb: one with a single VL, or a base port 0.
func hasVLTables(p *subnet.Port) bool {
	return p.Info.VLCap.Count() > 1 && (p.Number != 0 || p.Node.Enhanced)
}
