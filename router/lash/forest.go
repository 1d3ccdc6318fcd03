package lash

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/wiring"
)

// balanceRounds is how often each tree is planted. After the first round it is chosen knowing all the others.
const balanceRounds = 3

// A forest is a tree of shortest paths towards each switch. All the LIDs of a switch share its tree, since
// they share its levels and every further path would be harder to fit on their lane.
type forest struct {
	net   *wiring.Net
	parts []part
	next  [][]wiring.Channel // by destination, then switch

	survey wiring.Survey
	load   []int64 // by channel: pairs of hosts
	cost   []int64 // scratch, by switch
}

type part struct {
	members []fabric.Switch
	grid    *gridPlan // or nil
}

func (p part) wholeGrid() bool { return p.grid != nil && p.grid.Whole() }

func newForest(net *wiring.Net, budget int) *forest {
	f := &forest{
		net: net, next: make([][]wiring.Channel, len(net.Switches)),
		load: make([]int64, len(net.Head)), cost: make([]int64, len(net.Switches)),
	}
	for s := range f.next {
		f.next[s] = slices.Repeat([]wiring.Channel{wiring.None}, len(net.Switches))
	}
	for _, members := range net.Parts() {
		p := part{members, planGrid(net, members, budget)}
		if f.parts = append(f.parts, p); p.wholeGrid() {
			f.followGrid(p)
		} else {
			f.balance(p)
		}
	}
	return f
}

func (f *forest) followGrid(p part) {
	for _, to := range p.members {
		for _, from := range p.members {
			if from != to {
				f.next[to][from] = p.grid.hop(from, to)
			}
		}
	}
}

func (f *forest) balance(p part) {
	for round := range balanceRounds {
		for _, to := range p.members {
			if round > 0 && !hasHosts(f.net.Graph, to) {
				continue
			}
			f.survey.Measure(f.net, to)
			if round > 0 {
				f.weigh(to, -1)
			}
			f.plant(to, p.grid)
			f.weigh(to, 1)
		}
	}
}

// plant gives each switch, nearest first, the shortest path with the least summed load. On a damaged grid it
// keeps the whole grid's hop wherever that is still on a shortest path.
func (f *forest) plant(to fabric.Switch, grid *gridPlan) {
	hops := f.survey.Hops
	f.cost[to] = 0
	for _, s := range f.survey.Order[1:] {
		first, end := f.net.Span(s)
		if grid != nil {
			if c := grid.hop(s, to); c != wiring.None && hops[f.net.Head[c]] < hops[s] {
				first, end = c, c+1
			}
		}
		f.cost[s] = math.MaxInt64
		for c := first; c < end; c++ {
			if far := f.net.Head[c]; hops[far] < hops[s] {
				if cost := f.cost[far] + f.load[c]/int64(len(f.net.Ports[c])); cost < f.cost[s] {
					f.cost[s], f.next[to][s] = cost, c
				}
			}
		}
	}
}

// weigh adds the traffic of the surveyed tree to the load, or with sign -1 takes it off.
func (f *forest) weigh(to fabric.Switch, sign int64) {
	senders, receivers := f.cost, sign*int64(len(f.net.Switches[to].Hosts))
	for _, s := range f.survey.Order {
		senders[s] = int64(len(f.net.Switches[s].Hosts))
	}
	for _, s := range slices.Backward(f.survey.Order[1:]) {
		c := f.next[to][s]
		f.load[c] += senders[s] * receivers
		senders[f.net.Head[c]] += senders[s]
	}
}

// path appends the channels from one switch to another.
func (f *forest) path(p path, from, to fabric.Switch) path {
	for ; from != to; from = f.net.Head[p[len(p)-1]] {
		p = append(p, f.next[to][from])
	}
	return p
}

// routes writes the trees as tables. Where cables are parallel, hosts' LIDs take them in turn.
func (f *forest) routes() fabric.Routes {
	routes, dealt := f.net.BlankRoutes(), make([]int, len(f.net.Head))
	for to, tree := range f.next {
		for _, lid := range lidsOf(f.net.Graph, fabric.Switch(to)) {
			home := f.net.Homes[lid]
			routes[to][lid] = home.Port
			for s, c := range tree {
				if c == wiring.None {
					continue
				}
				ports := f.net.Ports[c]
				if routes[s][lid] = ports[dealt[c]%len(ports)]; home.IsHost() {
					dealt[c]++
				}
			}
		}
	}
	return routes
}

// lidsOf returns the LIDs of a switch's hosts, and then its own. A LID that two ports claim has only one home.
func lidsOf(g *fabric.Graph, s fabric.Switch) []events.LID {
	var lids []events.LID
	for _, host := range g.Switches[s].Hosts {
		if g.Homes[host.LID] == (fabric.Home{Switch: s, Port: host.SwitchPort}) {
			lids = append(lids, host.LID)
		}
	}
	if own := g.Switches[s].LID; g.Homes[own] == (fabric.Home{Switch: s}) {
		lids = append(lids, own)
	}
	return lids
}
