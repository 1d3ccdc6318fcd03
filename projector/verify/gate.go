package verify

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// localShare is the part of all entries, as one in so many, up to which it pays to check entries singly.
const localShare = 64

// Gate follows the LFTs, SLs and SL2VL maps that are in force, and lets only safe changes through. It remembers what
// it has proved, so a small change costs little however large the fabric is.
//
// On SL 0 alone every entry is taken to carry traffic; with several, only those that hosts' packets can come to.
// Packets for a host that has gone are still sent. Those for a switch are too few to deadlock, so they need only
// arrive and never loop.
//
// A change that is refused is not made, and the gate stays usable. A Gate is not safe for concurrent use.
type Gate struct {
	*wiring
	graph *fabric.Graph
	held  fabric.Routes
	homes lidHomes

	sls       fabric.SLs
	hosts     traffic
	multicast multicast

	bySL   bool        // proofs follow the packets of each SL, since counting turns would not be exact
	proved bool        // if so: held has no credit loop
	counts *turnCounts // if not; nil until it is needed
	perSL  *slCounts   // if so, and paths have SLs; likewise

	looping   unproved // every forwarding loop passes one of these
	unreached reachProof
	limit     int // of entries that are checked singly
}

// NewGate starts from the LFTs that the switches hold, in whatever state, and writes its waves into them.
// They must have the graph's dimensions.
func NewGate(g *fabric.Graph, held fabric.Routes, sls fabric.SLs) *Gate {
	gate := &Gate{
		wiring: new(wiring), graph: g, held: held, homes: newLIDHomes(g),
		hosts: traffic{senders: sendersOf(g), wanted: make([]bool, len(g.Homes))},
		limit: len(g.Switches) * len(g.Homes) / localShare,
	}
	for lid, home := range g.Homes {
		gate.hosts.wanted[lid] = carriesData(events.LID(lid), home)
	}
	gate.rewire(g)
	gate.setSLs(sls, gate.homes.pathSLs(sls, gate.wiring, held))
	return gate
}

func carriesData(lid events.LID, last fabric.Home) bool {
	return lid.Valid() && (last.IsHost() || last.Switch == fabric.NoSwitch)
}

// Held returns the LFTs in which the gate writes.
func (g *Gate) Held() fabric.Routes { return g.held }

// rewire takes the cabling afresh and forgets all proofs.
func (g *Gate) rewire(graph *fabric.Graph) {
	maps := g.vls.alternatives()
	g.wiring, g.counts = newWiring(graph), nil
	g.vls = newVLMaps(g.wiring, maps...)
	g.looping, g.unreached.unproved = unproved{all: true, limit: g.limit}, unproved{all: true, limit: g.limit}
}

// Recable moves on to a graph with the same switches and as many LIDs, in which cables and hosts have come or gone.
func (g *Gate) Recable(graph *fabric.Graph) {
	g.setMulticast(multicast{})
	defer g.chooseProof()
	g.graph, g.hosts.senders, g.proved = graph, sendersOf(graph), false
	g.moveLIDs(graph.Homes)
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

func (g *Gate) moveLIDs(homes []fabric.Home) {
	moved := false
	for i, home := range homes {
		if home == g.homes.now[i] {
			continue
		}
		lid := events.LID(i)
		moved = g.homes.move(lid, home) || moved
		if home.Switch != fabric.NoSwitch {
			g.unreached.addColumn(lid, g.switches())
			setWanted(g, lid, carriesData(lid, home))
		}
	}
	if moved {
		g.hosts.pathSLs = g.homes.pathSLs(g.sls, g.wiring, g.held)
	}
}

func (g *Gate) moveCable(out outlet, far fabric.Switch) {
	g.replug(out, far)
	if g.counts != nil {
		g.counts.reset(out)
	}
	for lid, port := range g.held[out.at] {
		if port != out.port {
			continue
		}
		e := entry{out.at, events.LID(lid)}
		g.unreached.add(e)
		if far != fabric.NoSwitch && g.loops().needsLoopSearch(e.lid) {
			g.looping.add(e)
		}
		if g.counts != nil && g.hosts.wanted[lid] {
			g.counts.add(g.counts.turnAt(g.held, e, port))
		}
	}
}

// Complete returns nil if every switch reaches every LID of its connected part, no SL2VL map drops packets between
// hosts, and there is no credit loop.
func (g *Gate) Complete() error {
	err := g.unreached.prove(reachCheck{g.wiring, g.held, g.homes.now})
	if err != nil {
		return err
	}
	if g.vls.mayDrop(g.hosts.pathSLs) {
		report := checkReach(g.graph, g.wiring, g.held, g.hosts.pathSLs)
		if report.Dropped > 0 {
			pair := report.Broken[0]
			return fmt.Errorf("an SL2VL map drops the packets from %v to %v", pair.From, pair.To)
		}
	}
	if g.looping.all && g.loops().forwardingLoopIn(unchanging(g.held)) == nil {
		g.looping.clear() // now, so that the first repair need not
	}
	return g.Safe()
}

// Safe returns a credit loop that the held LFTs and MFTs make, or nil.
func (g *Gate) Safe() error {
	if g.bySL {
		if g.proved || g.perSL != nil && g.provedByCounts(nil) {
			g.proved = true
			return nil
		}
		err := g.proveTraffic(g.traffic(), nil)
		g.proved = err == nil
		return err
	}
	if g.HasMulticast() && !g.multicast.withSL0 {
		alone := newTurns(g.wiring)
		loop := alone.findLoop(g.multicast.mark(alone))
		if loop != nil {
			return loop
		}
	}
	return g.counted().prove()
}

// counted returns the turn counts of the held LFTs.
func (g *Gate) counted() *turnCounts {
	if g.counts == nil {
		g.counts = g.multicast.addTo(newTurnCounts(g.wiring))
		g.counts.count(unchanging(g.held), g.hosts.wanted)
	}
	return g.counts
}

func (g *Gate) loops() loopCheck {
	if g.bySL {
		return loopCheck{g.wiring, g.held, nil}
	}
	return loopCheck{g.wiring, g.held, g.hosts.wanted}
}
