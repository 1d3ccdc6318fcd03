package simulation

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// requireSafe holds after every write: in the devices themselves, hosts' unicast and multicast make no credit loop.
// MFTs that the log does not know yet are someone else's.
func requireSafe(w *world) {
	state := w.router.State()
	loop := w.waits.findLoop(state, !w.foreignMFTs || state.Converged())
	if loop != nil {
		w.fail("after SMP %d there is a credit loop through %v", w.wire.sent, loop)
	}
}

// A buffer is one VL of one switch port's output.
type buffer int32

// waits is the graph of which buffer waits for which. It shares no code with the verifier, which it judges.
//
// A write only adds to it, so it costs no more than the LIDs that it changes. The graph thus holds more than the
// devices do, and when it has a cycle, it is made afresh to see whether they have one.
type waits struct {
	plane *dataPlane
	next  [][]buffer // by buffer
	added []buffer   // that wait for more than when the graph last had no cycle

	seq       events.Seq // of the state that the next three are from
	sls       events.SLs
	groupSL   events.SL
	multicast bool
	rows      []int  // of each switch in sls
	ignored   []bool // by switch: no link joins it to what the manager reads. Nil unless such ones have a loop.

	passed []uint16 // by switch, the SLs on which a LID has been traced from there
	marks  []int    // by buffer: search while it is on the search's path, and search+1 after that
	search int
}

// findLoop returns the output ports of a credit loop, or nil.
func (g *waits) findLoop(state *projector.State, multicast bool) []events.PortID {
	gains, changed := g.plane.takeGains()
	news := state.Seq != g.seq
	if !changed && !news && multicast == g.multicast {
		return nil
	}
	afresh := g.rows == nil || g.ignored != nil || multicast != g.multicast
	if news {
		afresh = afresh || g.groupSL != state.Multicast.SL || !slices.Equal(g.sls, state.SLs)
		g.seq, g.sls, g.groupSL = state.Seq, append(g.sls[:0], state.SLs...), state.Multicast.SL
	}
	g.multicast = multicast
	if !afresh {
		g.add(gains)
		if g.cycle() == nil {
			return nil
		}
	}
	if g.rebuild(nil) == nil {
		return nil
	}
	return g.rebuild(g.plane.apartFrom(state.Topology))
}

func (g *waits) rebuild(ignored []bool) []events.PortID {
	for b := range g.next {
		g.next[b] = g.next[b][:0]
	}
	g.added, g.rows, g.ignored = g.added[:0], g.rows[:0], ignored
	for _, s := range g.plane.switches {
		g.rows = append(g.rows, g.sls.Row(s.guid))
	}
	g.add(gains{allLIDs: true, multicast: true})
	return g.cycle()
}

func (g *waits) add(gained gains) {
	if gained.allLIDs {
		for lid := range g.plane.homes {
			g.addLID(events.LID(lid))
		}
	} else {
		slices.Sort(gained.lids)
		for _, lid := range slices.Compact(gained.lids) {
			g.addLID(lid)
		}
	}
	if gained.multicast && g.multicast {
		g.addMulticast()
	}
}

// addLID follows the packets of all hosts to one of them.
func (g *waits) addLID(lid events.LID) {
	switches, home := g.plane.switches, g.plane.homes[lid]
	if home == nil {
		return
	}
	g.passed = append(g.passed[:0], make([]uint16, len(switches))...)
	for _, from := range switches {
		if from.hosts == 0 || g.isIgnored(from) {
			continue
		}
		sl := g.sls.At(g.rows[from.index], g.rows[home.index]) % events.NoSL
		for at := from; g.passed[at.index]&(1<<sl) == 0; {
			g.passed[at.index] |= 1 << sl
			far := at.behind(at.LFT[lid])
			if far == nil || far.behind(far.LFT[lid]) == nil {
				break
			}
			g.addTurn(at, at.LFT[lid], far.LFT[lid], sl)
			at = far
		}
	}
}

func (g *waits) addMulticast() {
	for _, at := range g.plane.switches {
		if g.isIgnored(at) {
			continue
		}
		for _, entry := range at.MFT {
			for _, out := range at.trunks {
				if entry.Ports.Has(out) {
					g.addCopies(at, out, entry.MLID)
				}
			}
		}
	}
}

// addCopies adds what a multicast packet waits for at the far end of a link.
func (g *waits) addCopies(at *planeSwitch, out events.Port, mlid events.MLID) {
	far, in := at.behind(out), at.Links[out].Peer.Port
	for _, entry := range far.MFT {
		if entry.MLID != mlid {
			continue
		}
		for _, onward := range far.trunks {
			if onward != in && entry.Ports.Has(onward) {
				g.addTurn(at, out, onward, g.groupSL)
			}
		}
	}
}

func (g *waits) isIgnored(s *planeSwitch) bool { return g.ignored != nil && g.ignored[s.index] }

// addTurn adds what a packet waits for, on each VL that the two ports' SL2VL tables may give it.
func (g *waits) addTurn(at *planeSwitch, out, onward events.Port, sl events.SL) {
	far := at.behind(out)
	for from := g.vlsAt(at, out, sl); from != 0; from &= from - 1 {
		for to := g.vlsAt(far, onward, sl); to != 0; to &= to - 1 {
			g.addWait(g.bufferAt(at, out, bits.TrailingZeros16(from)), g.bufferAt(far, onward, bits.TrailingZeros16(to)))
		}
	}
}

// vlsAt puts all on one VL where hosts may use any SL. That has every loop that any SL could make under any maps.
func (g *waits) vlsAt(s *planeSwitch, out events.Port, sl events.SL) uint16 {
	if len(g.sls) == 0 && g.groupSL == 0 {
		return 1
	}
	return s.Links[out].VLs[sl] &^ (1 << events.DropVL)
}

func (g *waits) bufferAt(s *planeSwitch, out events.Port, vl int) buffer {
	return buffer(vl*len(g.plane.ports) + s.firstPort + int(out))
}

func (g *waits) addWait(from, to buffer) {
	if short := int(max(from, to)) + 1 - len(g.next); short > 0 {
		g.next, g.marks = append(g.next, make([][]buffer, short)...), append(g.marks, make([]int, short)...)
	}
	if !slices.Contains(g.next[from], to) {
		g.next[from], g.added = append(g.next[from], to), append(g.added, from)
	}
}

// cycle searches from the waits that were added, since any new cycle has one of them.
func (g *waits) cycle() (ports []events.PortID) {
	g.search += 2
	added := g.added
	g.added = g.added[:0]
	for _, from := range added {
		back := g.pathToCycle(from)
		if back == nil {
			continue
		}
		for _, b := range slices.Backward(back[:1+slices.Index(back[1:], back[0])]) {
			ports = append(ports, g.plane.ports[int(b)%len(g.plane.ports)])
		}
		return ports
	}
	return nil
}

// pathToCycle returns, last buffer first, a path that ends where it has already been, or nil.
func (g *waits) pathToCycle(from buffer) []buffer {
	switch g.marks[from] {
	case g.search:
		return []buffer{from}
	case g.search + 1:
		return nil
	}
	g.marks[from] = g.search
	for _, to := range g.next[from] {
		back := g.pathToCycle(to)
		if back != nil {
			return append(back, from)
		}
	}
	g.marks[from]++
	return nil
}

// The judge of every write must itself find just the loops that there are. Here the verifier is the other opinion.
func TestWaitsAgreeWithTheVerifier(t *testing.T) {
	loops, checks := 0, 0
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 5))
		cabling, engine := someShape(random).build(random), someEngine(random)
		if seed%4 == 0 { // which needs several SLs
			cabling, engine = shapes.Torus([]int{5, 5}, 1), events.LASH
		}
		w := newWorld(t, cabling, engine, seed)
		w.run(time.Second)
		recordJoins(w, someGroup(0), events.FullMember, w.hostPorts()...)
		w.run(time.Second)
		for range 60 {
			damageForwarding(w, random)
			found, want := w.waits.findLoop(w.router.State(), true), verifierFindsLoop(w)
			if (found != nil) != want {
				t.Fatalf("seed %d: the loop is %v, and the verifier finds one: %t", seed, found, want)
			}
			checks++
			if want {
				loops++
				w.devices.Resume(w.router.State().Topology, w.router.State().LFTs)
				w.devices.SetMFTs(w.router.State().Multicast.Trees)
			}
		}
	}
	if loops < checks/20 || loops > checks/2 {
		t.Errorf("%d of %d checks had a loop to find", loops, checks)
	}
}

// damageForwarding changes an LFT entry or an MFT entry, or takes a link down or back into use.
func damageForwarding(w *world, random *rand.Rand) {
	state := w.router.State()
	node := state.Topology.Nodes[pick(random, state.Topology.SwitchGUIDs())]
	port := pick(random, node.Ports[1:])
	switch random.IntN(8) {
	case 0:
		w.devices.SetCut([]fabric.Cable{fabric.CableAt(&port)}, true)
	case 1:
		w.devices.SetCut(w.cables(), false)
		w.devices.Resume(state.Topology, nil)
	case 2:
		ports := state.Multicast.Trees[events.FirstMLID][node.GUID].With(port.Port)
		w.devices.SetMFTs(fabric.Trees{events.FirstMLID: {node.GUID: ports}})
	default:
		var held sim.Forwarding
		w.devices.Node(node.GUID).ReadForwarding(&held, len(state.LFTs[node.GUID]))
		held.LFT[state.Topology.Port(pick(random, w.hostPorts())).LID] = port.Port
		w.devices.Resume(state.Topology, fabric.LFTs{node.GUID: held.LFT})
	}
}

func verifierFindsLoop(w *world) bool {
	topology, lfts := w.devices.Traffic()
	graph, state := fabric.NewGraph(topology, fabric.HeldLID), w.router.State()
	routes, sls := graph.Routes(lfts), state.SLsIn(graph)
	for lid, home := range graph.Homes {
		for s := 0; s < len(routes) && !home.IsHost(); s++ {
			routes[s][lid] = events.NoRoute
		}
	}
	if sls == nil {
		sls = fabric.SLs{} // so that only the paths of hosts count
	}
	gate := verify.NewGate(graph, routes, sls)
	gate.SetMFTs(graph, w.devices.MFTs(), state.Multicast.SL)
	return gate.Safe() != nil
}
