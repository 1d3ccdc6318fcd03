// Package verify proves forwarding LFTs safe and complete. It shares no logic with the engines that compute
// them, and knows only how a switch forwards a packet.
//
// A channel is one direction of a cable, and has buffers and credits for each VL. A packet keeps its SL, and each
// output port's SL2VL map picks its VL there. While it holds the buffer of one channel and VL and waits for the next,
// it makes a turn. Turns that form a cycle are a credit loop, which can deadlock.
//
// Check judges one set of LFTs. A Gate follows LFTs through their changes.
package verify

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	// maxHops is the most cables between switches that Check lets a path cross, as far as a directed route goes.
	maxHops     = 63
	maxExamples = 5
)

// Report is what Check found. Only ports in one connected part of the fabric are expected to reach each other.
type Report struct {
	Unreachable  int // ordered pairs of host ports whose packets do not arrive
	SHARP        int // the same for pairs with a SHARP aggregation node, which is no host
	Unmanageable int // paths from a host to a switch's own LID, or from a switch to a host, that do not arrive
	Dropped      int // those of Unreachable and SHARP that have a route, on which an SL2VL map drops their SL
	CreditLoop   bool
	VLs          int // that host traffic uses

	Broken []Pair          // the first few unreachable pairs
	Loop   []events.PortID // the output ports of one credit loop: each waits for the next
	LoopVL events.VL       // at the first of them
}

// Sound says whether all hosts and aggregation nodes reach each other, with no credit loop.
func (r Report) Sound() bool { return r.Unreachable+r.SHARP == 0 && !r.CreditLoop }

// Pair is two host ports.
type Pair struct{ From, To events.PortID }

// Check is CheckOnVLs where SL n is VL n.
func Check(g *fabric.Graph, routes fabric.Routes, sls PathSLs) Report {
	return CheckOnVLs(g, routes, sls, nil)
}

// CheckOnVLs follows the traffic of all hosts through the routes, which must have the graph's dimensions.
func CheckOnVLs(g *fabric.Graph, routes fabric.Routes, sls PathSLs, maps fabric.SL2VLs) Report {
	w := newWiring(g)
	w.vls = newVLMaps(w, maps)
	report := checkReach(g, w, routes, sls)
	hosts := traffic{senders: sendersOf(g), pathSLs: sls, wanted: make([]bool, len(g.Homes))}
	for lid, home := range g.Homes {
		hosts.wanted[lid] = home.IsHost()
	}
	turns := newTurns(w)
	used := turns.carry(hosts, unchanging(routes))
	report.VLs = turns.countVLs(used)
	loop := turns.findLoop(used)
	if loop != nil {
		report.CreditLoop, report.Loop, report.LoopVL = true, loop.ports, loop.vls[0]
	}
	return report
}

func checkReach(g *fabric.Graph, w *wiring, routes fabric.Routes, sls PathSLs) (total Report) {
	parts, blocks, mayDrop := w.parts(), make([]Report, blockCount(len(g.Homes))), w.vls.mayDrop(sls)
	eachColumn(len(g.Homes), func() func(int) {
		paths := newTracer(w)
		return func(column int) {
			lid, home, block := events.LID(column), g.Homes[column], &blocks[column/blockSize]
			if home.Switch == fabric.NoSwitch || g.IsAlias(lid) {
				return
			}
			hops := paths.longest(g, routes, lid)
			block.countUnreachable(g, parts, home, hops)
			if mayDrop && home.IsHost() {
				block.countDropped(g, paths, routes, sls, hostAt(g, home))
			}
		}
	})
	for _, block := range blocks {
		total.Unreachable += block.Unreachable
		total.SHARP += block.SHARP
		total.Unmanageable += block.Unmanageable
		total.Dropped += block.Dropped
		total.Broken = append(total.Broken, block.Broken[:min(len(block.Broken), maxExamples-len(total.Broken))]...)
	}
	return total
}

// countUnreachable counts the paths to one home that fail.
func (r *Report) countUnreachable(g *fabric.Graph, parts []part, home fabric.Home, hops []int32) {
	for s, length := range hops {
		if length <= maxHops || parts[s] != parts[home.Switch] {
			continue
		}
		senders := g.Switches[s].Hosts
		if !home.IsHost() {
			r.Unmanageable += len(senders)
			continue
		}
		r.Unmanageable++
		to := hostAt(g, home)
		for _, from := range senders {
			if from != to {
				r.addBroken(from, to)
			}
		}
	}
}

// countDropped counts the hosts whose routes to one host arrive, but whose SL a map on the way drops.
func (r *Report) countDropped(g *fabric.Graph, paths *tracer, routes fabric.Routes, sls PathSLs, to fabric.Host) {
	for s := range fabric.Switch(len(paths.hops)) {
		if paths.hops[s] > maxHops {
			continue
		}
		var used, dropped slSet
		for lid := range to.Range().All() {
			used |= sls.between(s, lid)
			dropped |= sls.between(s, lid) & droppedOnPath(paths.wiring, routes, s, lid)
		}
		for _, from := range g.Switches[s].Hosts {
			if from != to && dropped|used&droppedAt(paths.vls.maps, from.PortID) != 0 {
				r.Dropped++
				r.addBroken(from, to)
			}
		}
	}
}

func (r *Report) addBroken(from, to fabric.Host) {
	if from.InSwitch || to.InSwitch {
		r.SHARP++
	} else {
		r.Unreachable++
	}
	if len(r.Broken) < maxExamples {
		r.Broken = append(r.Broken, Pair{from.PortID, to.PortID})
	}
}

func hostAt(g *fabric.Graph, home fabric.Home) fabric.Host {
	for _, host := range g.Switches[home.Switch].Hosts {
		if host.SwitchPort == home.Port {
			return host
		}
	}
	return fabric.Host{}
}
