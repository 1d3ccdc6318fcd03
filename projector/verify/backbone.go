package verify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Backbone is cables on which multicast may make every turn: that closes no loop, alone or with unicast. So any
// entries that keep to them are safe, in any mix. It holds until the fabric or its unicast tables change.
type Backbone struct {
	*Delivery
	cables fabric.Tree
	tidy   bool // the held trees were found to keep to the cables
}

// ProveBackbone proves that cables, given by both their ends, are a backbone for the gate's tables and graph.
func (g *Gate) ProveBackbone(graph *fabric.Graph, cables fabric.Tree, level events.SL) (*Backbone, error) {
	g.SetMFTs(graph, fabric.Trees{events.FirstMLID: cables}, level)
	if err := g.Safe(); err != nil {
		return nil, err
	}
	return &Backbone{Delivery: NewDelivery(graph), cables: cables}, nil
}

// NoBackbone returns the one that needs no proof, since it has no cables.
func NoBackbone(graph *fabric.Graph) *Backbone { return &Backbone{Delivery: NewDelivery(graph)} }

// Prove checks a decision against the trees that the switches hold: its first wave only takes ports away, after
// that nothing strays from the backbone, and in the end each of these groups is delivered.
func (b *Backbone) Prove(held fabric.Trees, decided *events.Trees, groups map[events.MLID][]fabric.Member) error {
	changed := fabric.Trees{}
	after := func(mlid events.MLID) fabric.Tree {
		if tree, ok := changed[mlid]; ok {
			return tree
		}
		return held[mlid]
	}
	write := func(branch events.MFTEntry) {
		if changed[branch.MLID] == nil {
			changed[branch.MLID] = fabric.Tree{}
			maps.Copy(changed[branch.MLID], held[branch.MLID])
		}
		changed[branch.MLID][branch.Switch] = branch.Ports
	}
	for _, branch := range decided.Prune {
		if !branch.Ports.Less(held[branch.MLID][branch.Switch]).Empty() {
			return fmt.Errorf("the first wave adds to MLID %#x at switch %v", branch.MLID, branch.Switch)
		}
		write(branch)
	}
	if !b.tidy {
		for _, mlid := range slices.Sorted(maps.Keys(held)) {
			for guid, ports := range after(mlid) {
				if b.strays(guid, ports) {
					return fmt.Errorf("MLID %#x is left on a cable that was not proved", mlid)
				}
			}
		}
		b.tidy = len(decided.Prune) == 0
	}
	for _, branch := range decided.Graft {
		if b.strays(branch.Switch, branch.Ports) {
			return fmt.Errorf("MLID %#x takes a cable of switch %v that was not proved", branch.MLID, branch.Switch)
		}
		write(branch)
	}
	for _, mlid := range slices.Sorted(maps.Keys(groups)) {
		if err := b.Check(after(mlid), groups[mlid]); err != nil {
			return fmt.Errorf("MLID %#x: %w", mlid, err)
		}
	}
	return nil
}

func (b *Backbone) strays(guid events.GUID, ports events.PortMask) bool {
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
