package verify

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// shared is the turns that multicast makes, all on one level.
type shared struct {
	turns []turn
	level events.SL
}

// SetMFTs counts the turns of these trees in every proof from now on, in place of any before, until Recable.
// The graph is the gate's. Packets that circle in a tree make a credit loop, so that is found as well.
func (g *Gate) SetMFTs(graph *fabric.Graph, trees fabric.Trees, level events.SL) {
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
	now := shared{level: level}
	for c, ports := range onward {
		for port := range ports.All() {
			if g.next(g.far[c], port) != fabric.NoSwitch {
				now.turns = append(now.turns, turn{c, port})
			}
		}
	}
	g.share(now)
}

// HasMulticast says whether multicast makes any turn.
func (g *Gate) HasMulticast() bool { return len(g.shared.turns) > 0 }

// arrival returns the port at the far end of a cable, or none for one that loops back to its switch.
func arrival(graph *fabric.Graph, s fabric.Switch, port events.Port) (far events.PortMask) {
	for _, link := range graph.Switches[s].Links {
		if link.Port == port {
			return far.With(link.ToPort)
		}
	}
	return far
}

func (g *Gate) share(now shared) {
	if len(g.shared.turns)+len(now.turns) == 0 {
		return
	}
	if g.ledger != nil {
		if g.shared.level == 0 {
			g.ledger.retired = append(g.ledger.retired, g.shared.turns...)
		}
		now.enter(g.ledger)
		g.ledger.settle()
	}
	g.shared, g.proved = now, false
}

// enter adds the turns to a ledger, which is of lane 0.
func (s shared) enter(l *ledger) *ledger {
	if s.level == 0 {
		for _, t := range s.turns {
			l.add(t)
		}
	}
	return l
}

// mark adds the turns to those of traffic on several lanes, and returns the lane.
func (s shared) mark(all *turns) laneSet {
	for _, t := range s.turns {
		all.marks[t.from][t.port] |= uint32(laneOf(s.level))
	}
	return laneOf(s.level)
}

// Safe returns a credit loop that the held tables and the shared trees make, or nil.
func (g *Gate) Safe() error {
	if g.levels != nil {
		if !g.proved {
			if err := g.proveLanes(g.hosts, nil); err != nil {
				return err
			}
			g.proved = true
		}
		return nil
	}
	if g.HasMulticast() && g.shared.level != 0 {
		alone := newTurns(g.wiring)
		if loop := alone.loopOnAny(g.shared.mark(alone)); loop != nil {
			return loop
		}
	}
	return g.counted().prove()
}
