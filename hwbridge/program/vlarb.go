package program

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// vlArbWrites returns a Set for every block that a port has of one of its VLArb tables.
func vlArbWrites(p *subnet.Port, priority mad.Modifier, entries []events.VLWeight) (writes []write) {
	first, capacity := priority, int(p.Info.VLArbLowCap)
	if priority == mad.HighPriority {
		capacity = int(p.Info.VLArbHighCap)
	}
	if p.Node.IsSwitch() {
		first |= mad.Modifier(p.Number)
	}
	entries = entries[:min(capacity, len(entries))]
	for block, left := 0, capacity; block < 2 && left > 0; block, left = block+1, left-len(mad.VLArb{}) {
		modifier := first + mad.Modifier(block)*mad.NextBlock
		writes = append(writes, write{mad.AttrVLArb, modifier, vlArbBlock(entries, block), sameWeights(p, left)})
	}
	return writes
}

// fitted sees to what the log does not have: the VLs of a port 0, and the size of a port's VLArb tables. If those are
// so small that a VL would lose its only weight, all VLs get equal ones.
func fitted(w *wave, p *subnet.Port, want events.VLTables) events.VLTables {
	if p.Number == 0 {
		want = qos.Wrap(want, dataVLs(p))
	}
	low := want.Low[:min(int(p.Info.VLArbLowCap), len(want.Low))]
	high := want.High[:min(int(p.Info.VLArbHighCap), len(want.High))]
	loses := func(vl events.VL) bool {
		return qos.Starves(want, vl) == nil && !qos.HasWeight(low, vl) && !qos.HasWeight(high, vl)
	}
	if !hasVLTables(p) || !slices.ContainsFunc(want.SL2VL[:], loses) {
		return want
	}
	if !w.warned["VLArb"] {
		w.warned["VLArb"] = true
		w.Logger.Warn("a port is the first with no room for its VLArb tables, so its VLs get equal shares",
			"port", p.Name())
	}
	want.Low, want.High = qos.EqualShares(dataVLs(p)).Low, nil
	return want
}

func vlArbBlock(entries []events.VLWeight, number int) mad.Data {
	var block mad.VLArb
	for i, entry := range entries {
		if i/len(block) == number {
			at := &block[i%len(block)]
			at.VL, at.Weight = mad.VL(entry.VL), entry.Weight
		}
	}
	return block.Encode()
}

// sameWeights compares the entries that a port has room for. The VL of one with no weight means nothing.
func sameWeights(p *subnet.Port, room int) func(sent, got *mad.Data) bool {
	return func(sent, got *mad.Data) bool {
		want, held := mad.DecodeVLArb(sent), mad.DecodeVLArb(got)
		for i := range min(room, len(want)) {
			if want[i] != held[i] && max(want[i].Weight, held[i].Weight) > 0 && hasVLTables(p) {
				return false
			}
		}
		return true
	}
}
