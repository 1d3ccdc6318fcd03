package projector

import (
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// RoutesBefore are the routes as they were before some of the drains, the oldest first, for an undrain to go back to.
// The Baseline does that for the engines on one VL, until a switch is replaced. These are for the other cases.
type RoutesBefore []FormerRoutes

// FormerRoutes are the routes of a converged fabric.
type FormerRoutes struct {
	Seq     events.Seq // of the drain
	Cables  uint64     // a digest of those that routes could use
	Routing events.Routing
	SLs     events.SLs
	LFTs    fabric.LFTs // only those that changed before the next record was made, so that a record costs the damage
}

// maxFormerRoutes bounds the memory under many drains. The first record stays, since undraining them all leads there.
const maxFormerRoutes = 3

// remember is called just before a drain is folded.
func (b *RoutesBefore) remember(s *State) {
	if !s.Converged() || s.Config.Observe || s.Master != 0 {
		return
	}
	records := append(*b, FormerRoutes{Seq: s.Seq, Cables: usableCables(s), Routing: s.Routing, SLs: s.SLs})
	if len(records) > maxFormerRoutes {
		for guid, lft := range records[1].LFTs {
			records[:1].keep(guid, lft)
		}
		records = slices.Delete(records, 1, 2)
	}
	*b = records
}

// keep is called before a switch's LFT is written or forgotten.
func (b RoutesBefore) keep(guid events.GUID, lft fabric.LFT) {
	if len(b) == 0 {
		return
	}
	latest := &b[len(b)-1]
	if latest.LFTs == nil {
		latest.LFTs = fabric.LFTs{}
	}
	if _, kept := latest.LFTs[guid]; !kept {
		latest.LFTs[guid] = slices.Clone(lft)
	}
}

// RoutesToPutBack returns the latest routes from before a drain that were for the cables that routes can use now, or
// nil. They have the LFT of every switch, which the caller must not change.
func RoutesToPutBack(s *State) *FormerRoutes {
	records := s.Maintenance.Before
	if len(records) == 0 || s.Routing.Engine != events.LASH && s.Marks.Latest(Replaced) < records[0].Seq {
		return nil
	}
	cables, lfts := usableCables(s), fabric.LFTs{}
	maps.Copy(lfts, s.LFTs)
	for _, record := range slices.Backward(records) {
		maps.Copy(lfts, record.LFTs)
		if record.Cables == cables {
			record.LFTs = lfts
			return &record
		}
	}
	return nil
}

// usableCables digests the cables between switches that are neither drained nor quarantined. It knows a switch by its
// LID, which a replacement inherits.
func usableCables(s *State) (sum uint64) {
	digest, text := fnv.New64a(), []byte{}
	for _, node := range s.Topology.Nodes {
		for i := range node.Ports {
			port := &node.Ports[i]
			far := s.Topology.Nodes[port.Peer.Node]
			if !node.IsSwitch() || far == nil || !far.IsSwitch() {
				continue
			}
			if isAvoided(s, port) {
				continue
			}
			text = append(text[:0], byte(port.Width))
			for _, id := range []events.PortID{port.PortID, port.Peer} {
				lid := s.LIDs[events.PortID{Node: id.Node}].LID
				text = append(binary.BigEndian.AppendUint16(text, uint16(lid)), byte(id.Port))
			}
			digest.Reset()
			digest.Write(append(text, port.Speed...))
			sum += digest.Sum64()
		}
	}
	return sum
}
