package verify

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// multicast is the turns that the MFTs make, all on one SL.
type multicast struct {
	turns   []turn
	sl      events.SL
	withSL0 bool // it shares the VL of SL 0 on every link, so its turns are counted with those of unicast
}

// SetMFTs counts the turns of these trees in every proof from now on, in place of any before, until Recable.
// The graph is the gate's. Packets that loop in a tree make a credit loop, so that is found as well.
func (g *Gate) SetMFTs(graph *fabric.Graph, trees fabric.Trees, sl events.SL) {
	onward := map[channel]events.PortMask{}
	for _, tree := range trees {
		for guid, ports := range tree {
			s := graph.Find(guid)
			if s == fabric.NoSwitch {
				continue
			}
			for port := range ports.All() {
				if far := g.next(s, port); far != fabric.NoSwitch {
					c := g.channel(s, port)
					onward[c] = onward[c].Or(tree[g.guids[far]].Less(arrival(graph, s, port)))
				}
			}
		}
	}
	now := multicast{sl: sl}
	for c, ports := range onward {
		for port := range ports.All() {
			if g.next(g.far[c], port) != fabric.NoSwitch {
				now.turns = append(now.turns, turn{c, port})
			}
		}
	}
	g.setMulticast(now)
}

// HasMulticast says whether multicast makes any turn.
func (g *Gate) HasMulticast() bool { return len(g.multicast.turns) > 0 }

// arrival returns the port at the far end of a cable, or none for one that loops back to its switch.
func arrival(graph *fabric.Graph, s fabric.Switch, port events.Port) (far events.PortMask) {
	for _, link := range graph.Switches[s].Links {
		if link.Port == port {
			return far.With(link.ToPort)
		}
	}
	return far
}

func (g *Gate) setMulticast(now multicast) {
	if len(g.multicast.turns)+len(now.turns) == 0 {
		return
	}
	always, _ := sharingWithSL0(g.wiring)
	now.withSL0 = always&slBit(now.sl) != 0
	if g.counts != nil {
		if g.multicast.withSL0 {
			g.counts.retired = append(g.counts.retired, g.multicast.turns...)
		}
		now.addTo(g.counts)
		g.counts.dropRetired()
	}
	g.multicast, g.proved = now, false
	g.chooseProof()
}

// addTo counts the turns beside those of unicast on SL 0, if they share its VL.
func (m multicast) addTo(counts *turnCounts) *turnCounts {
	if m.withSL0 {
		for _, t := range m.turns {
			counts.add(t)
		}
	}
	return counts
}

// mark adds the turns to those that are marked by SL, and returns the SL.
func (m multicast) mark(all *turns) slSet {
	for _, t := range m.turns {
		all.marks[t.from][t.port] |= uint32(slBit(m.sl))
	}
	return slBit(m.sl)
}

// ProveBackbone proves that cables, given by both their ends, are a backbone for the gate's LFTs and graph.
func (g *Gate) ProveBackbone(graph *fabric.Graph, cables fabric.Tree, sl events.SL) (*Backbone, error) {
	g.SetMFTs(graph, fabric.Trees{events.FirstMLID: cables}, sl)
	if err := g.Safe(); err != nil {
		return nil, err
	}
	backbone := &Backbone{Delivery: NewDelivery(graph), cables: cables}
	backbone.SetSL2VLs(g.vls.given(), sl)
	return backbone, nil
}
