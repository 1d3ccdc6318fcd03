package lash

import (
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// balanceRounds is how often each tree is chosen. After the first round it is chosen knowing all the others.
const balanceRounds = 3

// A balancer chooses among shortest paths.
//
// A path costs the traffic that it meets: all that is on its first channel, and all that joins it later.
// Traffic that travels along with it counts once, since it can only slow a flow down once. That also draws
// paths onto turns that are already in use, which makes them easier to fit on a VL.
type balancer struct {
	*shortestPaths
	grid   *gridPlan // or nil
	load   []int64   // by channel: pairs of hosts
	turned []int64   // by turn: pairs of hosts

	// The search from the destination at hand.
	nearestFirst []fabric.Switch
	hops         []int32

	cost, senders []int64 // scratch, by switch
}

func (f *shortestPaths) balance(part part) {
	p := &balancer{
		shortestPaths: f, grid: part.grid, load: make([]int64, len(f.net.Head)), turned: make([]int64, f.net.Turns()),
		cost: make([]int64, len(f.next)), senders: make([]int64, len(f.next)),
	}
	for round := range balanceRounds {
		for _, to := range part.members {
			if round > 0 && !hasHosts(f.net.Graph, to) {
				continue
			}
			p.hops = f.net.NoDistances()
			p.nearestFirst = f.net.Merged.BreadthFirst(p.hops, to)
			if round > 0 {
				p.weigh(to, -1)
			}
			p.chooseTree(to)
			p.weigh(to, 1)
		}
	}
}

// chooseTree gives each switch, nearest first, its cheapest hop. On a damaged grid it keeps to the axis that the
// whole grid would take, wherever that is still on a shortest path.
func (p *balancer) chooseTree(to fabric.Switch) {
	tree := p.next[to]
	p.cost[to] = 0
	for _, s := range p.nearestFirst[1:] {
		tree[s] = channels.None
		if p.grid != nil {
			tree[s] = p.cheapest(s, tree, p.gridHops(s, to))
		}
		if tree[s] == channels.None {
			tree[s] = p.cheapest(s, tree, nil)
		}
		// Without this, all the switches behind a choice of equals would pick the same one.
		if far := p.net.Head[tree[s]]; p.grid == nil && far != to {
			p.cost[far] += p.hosts(s) * p.hosts(to) / p.width(tree[far])
		}
	}
}

type hopFilter func(channels.Channel) bool

// gridHops says which hops keep to the whole grid's way.
func (p *balancer) gridHops(s, to fabric.Switch) hopFilter {
	planned, axis := p.grid.hop(s, to), p.grid.FirstAxis(s, to)
	return func(c channels.Channel) bool { return c == planned || !p.strict && p.grid.Axis(c) == axis }
}

// cheapest returns the best of the hops on a shortest path, or of those that a filter allows, or channels.None.
func (p *balancer) cheapest(s fabric.Switch, tree []channels.Channel, allowed hopFilter) channels.Channel {
	best, hops := channels.None, p.hops
	p.cost[s] = math.MaxInt64
	for c := range p.net.Out(s) {
		far := p.net.Head[c]
		if hops[far] >= hops[s] || allowed != nil && !allowed(c) {
			continue
		}
		cost := p.cost[far] + p.load[c]/p.width(c)
		if onward := tree[far]; onward != channels.None {
			cost -= p.turned[p.net.Turn(c, onward)] / (p.width(c) * p.width(onward))
		}
		if cost < p.cost[s] {
			best, p.cost[s] = c, cost
		}
	}
	return best
}

// weigh adds the traffic of a destination's tree to the loads, or with sign -1 takes it off.
func (p *balancer) weigh(to fabric.Switch, sign int64) {
	tree := p.next[to]
	for _, s := range p.nearestFirst {
		p.senders[s] = p.hosts(s)
	}
	for _, s := range slices.Backward(p.nearestFirst[1:]) {
		far, pairs := p.net.Head[tree[s]], sign*p.senders[s]*p.hosts(to)
		p.load[tree[s]] += pairs
		p.senders[far] += p.senders[s]
		if far != to {
			p.turned[p.net.Turn(tree[s], tree[far])] += pairs
		}
	}
}

func (p *balancer) hosts(s fabric.Switch) int64 { return int64(len(p.net.Switches[s].Hosts)) }

func (p *balancer) width(c channels.Channel) int64 { return int64(len(p.net.Ports[c])) }
