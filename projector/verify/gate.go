package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// localShare is the part of all entries, as one in so many, up to which it pays to check entries singly.
const localShare = 64

// Gate follows the tables that the switches hold, and lets only safe changes through. It remembers what it has
// proved, so on one lane a small change costs little however large the fabric is. With service levels, each wave
// costs a pass over the hosts' paths.
//
// On one lane every entry is taken to carry traffic; with levels, only those that hosts' packets can come to.
// Packets for a host that has gone are still sent. Those for a switch are too few to deadlock, so they need only
// arrive and never circle.
//
// A change that is refused is not made, and the gate stays usable. A Gate is not safe for concurrent use.
type Gate struct {
	*wiring
	held  fabric.Routes
	homes []fabric.Home // by LID, as in the graph
	last  []fabric.Home // by LID: its home now, or when it last had one

	levels fabric.SLs
	hosts  traffic
	shared shared
	ledger *ledger // on one lane; nil until it is needed
	proved bool    // with levels: held has no credit loop

	circling doubts // every forwarding loop passes one of these
	stranded doubts // every path that should arrive and does not passes one of these, unless parts have merged
	reached  []part // the parts within which all paths last arrived
	limit    int    // of entries that are checked singly
}

// NewGate starts from the tables that the switches hold, in whatever state, and takes ownership of them.
// They must have the graph's dimensions.
func NewGate(g *fabric.Graph, held fabric.Routes, levels fabric.SLs) *Gate {
	gate := &Gate{
		held: held, homes: slices.Clone(g.Homes), last: slices.Clone(g.Homes),
		hosts: traffic{senders: sendersOf(g), wanted: make([]bool, len(g.Homes))},
		limit: len(g.Switches) * len(g.Homes) / localShare,
	}
	for lid, home := range g.Homes {
		gate.hosts.wanted[lid] = carriesData(events.LID(lid), home)
	}
	gate.rewire(g)
	gate.setLevels(levels, gate.lanesFor(levels))
	return gate
}

func carriesData(lid events.LID, last fabric.Home) bool {
	return lid.Valid() && (last.IsHost() || last.Switch == fabric.NoSwitch)
}

// rewire takes the cabling afresh and forgets all proofs.
func (g *Gate) rewire(graph *fabric.Graph) {
	g.wiring, g.ledger = newWiring(graph), nil
	g.circling, g.stranded = doubts{all: true, limit: g.limit}, doubts{all: true, limit: g.limit}
}

// Recable moves on to a graph with the same switches and as many LIDs, in which cables and hosts have come or gone.
func (g *Gate) Recable(graph *fabric.Graph) {
	g.share(shared{})
	g.hosts.senders, g.proved = sendersOf(graph), false
	g.rehouse(graph.Homes)
	for s := range fabric.Switch(len(graph.Switches)) {
		now, known := graph.Switches[s].Far, g.neighbours(s)
		if len(now) > len(known) {
			g.rewire(graph)
			return
		}
		if slices.Equal(now, known) {
			continue
		}
		for port := range events.Port(len(known)) {
			if far := graph.Next(s, port); far != known[port] {
				g.moveCable(outlet{s, port}, far)
			}
		}
	}
}

func (g *Gate) rehouse(homes []fabric.Home) {
	moved := false
	for i, home := range homes {
		if home == g.homes[i] {
			continue
		}
		g.homes[i] = home
		if home.Switch == fabric.NoSwitch {
			continue
		}
		lid := events.LID(i)
		g.stranded.addColumn(lid, g.switches())
		moved, g.last[lid] = moved || g.last[lid].Switch != home.Switch, home
		if wanted := carriesData(lid, home); wanted != g.hosts.wanted[lid] {
			g.hosts.wanted[lid], g.ledger = wanted, nil
			g.circling.addColumn(lid, g.switches())
		}
	}
	if moved {
		g.hosts.lanes = g.lanesFor(g.levels)
	}
}

func (g *Gate) moveCable(out outlet, far fabric.Switch) {
	g.replug(out, far)
	if g.ledger != nil {
		g.ledger.reset(g.channel(out.at, out.port))
	}
	for lid, port := range g.held[out.at] {
		if port != out.port {
			continue
		}
		e := entry{out.at, events.LID(lid)}
		g.stranded.add(e)
		if far != fabric.NoSwitch && g.mayCircle(e.lid) {
			g.circling.add(e)
		}
		if g.ledger != nil && g.hosts.wanted[lid] {
			g.ledger.add(g.ledger.turnAt(g.held, e, port))
		}
	}
}

// Complete returns nil if every switch reaches every LID of its connected part, and there is no credit loop.
func (g *Gate) Complete() error {
	if err := g.proveReach(); err != nil {
		return err
	}
	if g.circling.all && g.circlesIn(steady(g.held)) == nil {
		g.circling.clear() // now, so that the first repair need not
	}
	return g.Safe()
}

// counted returns the ledger of the held tables.
func (g *Gate) counted() *ledger {
	if g.ledger == nil {
		g.ledger = g.shared.enter(newLedger(g.wiring))
		g.ledger.count(steady(g.held), g.hosts.wanted)
	}
	return g.ledger
}
