package verify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Backbone is cables on which multicast may make every turn: that closes no loop, alone or with unicast. So any
// entries that keep to them are safe, in any mix. It holds until the fabric, its LFTs or its SL2VL maps change.
type Backbone struct {
	*Delivery
	cables     fabric.Tree
	heldProved bool // the held trees were found to keep to the cables
}

// NoBackbone returns the one that needs no proof, since it has no cables.
func NoBackbone(graph *fabric.Graph) *Backbone { return &Backbone{Delivery: NewDelivery(graph)} }

// Prove checks a decision against the trees that the switches hold: its first wave only takes ports away, after
// that nothing leaves the backbone, and in the end each of these groups is delivered.
func (b *Backbone) Prove(held fabric.Trees, decided *events.Trees, groups map[events.MLID][]fabric.Member) error {
	changed := fabric.Trees{}
	after := func(mlid events.MLID) fabric.Tree {
		if tree, ok := changed[mlid]; ok {
			return tree
		}
		return held[mlid]
	}
	write := func(entry events.MFTEntry) {
		if changed[entry.MLID] == nil {
			changed[entry.MLID] = fabric.Tree{}
			maps.Copy(changed[entry.MLID], held[entry.MLID])
		}
		changed[entry.MLID][entry.Switch] = entry.Ports
	}
	for _, entry := range decided.Prune {
		if !entry.Ports.Less(held[entry.MLID][entry.Switch]).Empty() {
			return fmt.Errorf("the first wave adds to MLID %#x at switch %v", entry.MLID, entry.Switch)
		}
		write(entry)
	}
	if !b.heldProved {
		for _, mlid := range slices.Sorted(maps.Keys(held)) {
			for guid, ports := range after(mlid) {
				if b.leaves(guid, ports) {
					return fmt.Errorf("MLID %#x is left on a cable that was not proved", mlid)
				}
			}
		}
		b.heldProved = len(decided.Prune) == 0
	}
	for _, entry := range decided.Graft {
		if b.leaves(entry.Switch, entry.Ports) {
			return fmt.Errorf("MLID %#x takes a cable of switch %v that was not proved", entry.MLID, entry.Switch)
		}
		write(entry)
	}
	for _, mlid := range slices.Sorted(maps.Keys(groups)) {
		if err := b.Check(after(mlid), groups[mlid]); err != nil {
			return fmt.Errorf("MLID %#x: %w", mlid, err)
		}
	}
	return nil
}

// KeepsCables says whether an entry differs from the held one only in ports that cannot lead to a switch. It then
// makes the same turns, and so needs no backbone.
func KeepsCables(t *fabric.Topology, held fabric.Trees, entry events.MFTEntry) bool {
	was := held[entry.MLID][entry.Switch]
	for number := range was.Less(entry.Ports).Or(entry.Ports.Less(was)).All() {
		port := t.Port(events.PortID{Node: entry.Switch, Port: number})
		if port == nil || port.State == events.Unresponsive {
			return false
		}
		if far := t.Nodes[port.Peer.Node]; far != nil && far.IsSwitch() {
			return false
		}
	}
	return true
}

func (b *Backbone) leaves(guid events.GUID, ports events.PortMask) bool {
	s := b.graph.Find(guid)
	if s == fabric.NoSwitch {
		return true
	}
	for port := range ports.Less(b.cables[guid]).All() {
		if b.graph.Next(s, port) != fabric.NoSwitch {
			return true
		}
	}
	return false
}
