package lash

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/lash/internal/channels"
)

// shortestPaths has a tree towards each switch. All the LIDs of a switch share its tree, since
// they share its SLs and every further path would be harder to fit on their VL.
type shortestPaths struct {
	net   *channels.Net
	parts []part
	next  [][]channels.Channel // by destination, then switch

	// strict keeps a damaged grid to the whole grid's hops even half way round a ring, where load could decide.
	// More pairs then fit the whole grid's VLs.
	strict bool
}

type part struct {
	members []fabric.Switch
	grid    *gridPlan // or nil
}

func (p part) wholeGrid() bool { return p.grid != nil && p.grid.Whole() }

func newShortestPaths(net *channels.Net, budget int) *shortestPaths {
	f := &shortestPaths{net: net, next: make([][]channels.Channel, len(net.Switches))}
	for s := range f.next {
		f.next[s] = slices.Repeat([]channels.Channel{channels.None}, len(net.Switches))
	}
	for _, members := range net.Parts() {
		p := part{members, planGrid(net, members, budget)}
		f.parts = append(f.parts, p)
		if p.wholeGrid() {
			f.followGrid(p)
		} else if len(members) > 1 {
			f.balance(p)
		}
	}
	return f
}

// rebalanceStrictly gives up some balance on damaged grids to save VLs, and says whether there were any.
func (f *shortestPaths) rebalanceStrictly() (changed bool) {
	f.strict = true
	for _, p := range f.parts {
		if p.grid != nil && !p.grid.Whole() {
			f.balance(p)
			changed = true
		}
	}
	return changed
}

func (f *shortestPaths) followGrid(p part) {
	for _, to := range p.members {
		for _, from := range p.members {
			if from != to {
				f.next[to][from] = p.grid.hop(from, to)
			}
		}
	}
}

// path appends the channels from one switch to another.
func (f *shortestPaths) path(p path, from, to fabric.Switch) path {
	for ; from != to; from = f.net.Head[p[len(p)-1]] {
		p = append(p, f.next[to][from])
	}
	return p
}

// routes writes the trees as LFTs.
func (f *shortestPaths) routes() fabric.Routes {
	routes, dealt := f.net.BlankRoutes(), make([]int, len(f.net.Head))
	for to, tree := range f.next {
		for _, lid := range lidsOf(f.net.Graph, fabric.Switch(to)) {
			home := f.net.Homes[lid]
			routes[to][lid] = home.Port
			for s, c := range tree {
				if c != channels.None {
					routes[s][lid] = deal(f.net, routes[s], lid, f.net.Ports[c], &dealt[c])
				}
			}
		}
	}
	return routes
}

// deal chooses among parallel cables. Hosts take them in turn, and so do the LIDs of each.
func deal(net *channels.Net, lft fabric.LFT, lid events.LID, ports []events.Port, dealt *int) events.Port {
	if net.IsAlias(lid) {
		return ports[(slices.Index(ports, lft[lid-1])+1)%len(ports)]
	}
	port := ports[*dealt%len(ports)]
	if net.Homes[lid].IsHost() {
		*dealt++
	}
	return port
}

// lidsOf returns the LIDs of a switch's hosts, and then its own. A LID that two ports claim has only one home.
func lidsOf(g *fabric.Graph, s fabric.Switch) []events.LID {
	var lids []events.LID
	add := func(claimed fabric.Range, port events.Port) {
		for lid := range claimed.All() {
			if g.Homes[lid] == (fabric.Home{Switch: s, Port: port}) {
				lids = append(lids, lid)
			}
		}
	}
	for _, host := range g.Switches[s].Hosts {
		add(host.Range(), host.SwitchPort)
	}
	add(g.Switches[s].Range(), 0)
	return lids
}
