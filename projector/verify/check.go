// Package verify proves forwarding tables safe and complete. It shares no logic with the engines that compute
// them, and knows only how a switch forwards a packet.
//
// A channel is one direction of a cable. A packet that holds buffers of one channel while it waits for the next
// makes a turn, and turns that form a cycle on one lane are a credit loop, which can deadlock.
//
// Check judges one set of tables. A Gate follows tables through their changes.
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
	CreditLoop   bool
	VLs          int // that host traffic uses

	Broken []Pair          // the first few unreachable pairs
	Loop   []events.PortID // the output ports of one credit loop: each waits for the next
	LoopVL events.SL
}

// Sound says whether all hosts and aggregation nodes reach each other, with no credit loop.
func (r Report) Sound() bool { return r.Unreachable+r.SHARP == 0 && !r.CreditLoop }

// Pair is two host ports.
type Pair struct{ From, To events.PortID }

// Check follows the traffic of all hosts through the routes, which must have the graph's dimensions.
func Check(g *fabric.Graph, routes fabric.Routes, lanes PathSLs) Report {
	w := newWiring(g)
	report := checkReach(g, w, routes)
	hosts := traffic{senders: sendersOf(g), lanes: lanes, wanted: make([]bool, len(g.Homes))}
	for lid, home := range g.Homes {
		hosts.wanted[lid] = home.IsHost()
	}
	turns := newTurns(w)
	used := turns.carry(hosts, steady(routes))
	report.VLs = used.count()
	if loop := turns.loopOnAny(used); loop != nil {
		report.CreditLoop, report.Loop, report.LoopVL = true, loop.ports, loop.lane
	}
	return report
}

func checkReach(g *fabric.Graph, w *wiring, routes fabric.Routes) (total Report) {
	parts, blocks := w.parts(), make([]Report, blockCount(len(g.Homes)))
	eachColumn(len(g.Homes), func() func(int) {
		paths := newTracer(w)
		return func(lid int) {
			if home := g.Homes[lid]; home.Switch != fabric.NoSwitch && !g.IsAlias(events.LID(lid)) {
				blocks[lid/blockSize].tally(g, parts, home, paths.longest(g, routes, events.LID(lid)))
			}
		}
	})
	for _, block := range blocks {
		total.Unreachable += block.Unreachable
		total.SHARP += block.SHARP
		total.Unmanageable += block.Unmanageable
		total.Broken = append(total.Broken, block.Broken[:min(len(block.Broken), maxExamples-len(total.Broken))]...)
	}
	return total
}

// tally counts the paths to one home that fail.
func (r *Report) tally(g *fabric.Graph, parts []part, home fabric.Home, hops []int32) {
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
			if (fabric.Home{Switch: fabric.Switch(s), Port: from.SwitchPort}) == home {
				continue
			}
			if from.InSwitch || to.InSwitch {
				r.SHARP++
			} else {
				r.Unreachable++
			}
			if len(r.Broken) < maxExamples {
				r.Broken = append(r.Broken, Pair{from.PortID, to.PortID})
			}
		}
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
