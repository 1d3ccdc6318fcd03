package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// address gives all ports LIDs from first on, in the order of GUIDs.
func address(t *fabric.Topology, first events.LID) *fabric.Topology {
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			port.LID = first
			first++
		}
	}
	return t
}

func graphOf(t *fabric.Topology) *fabric.Graph { return fabric.NewGraph(t, fabric.HeldLID) }

// without returns the graph that lacks these cables but keeps its dimensions. A switch with no cable has no LID.
func without(t *fabric.Topology, cut []fabric.Cable) *fabric.Graph {
	lids := len(graphOf(t).Homes)
	t = t.Clone()
	for _, cable := range cut {
		t.Port(cable[0]).Peer, t.Port(cable[1]).Peer = events.PortID{}, events.PortID{}
	}
	for _, node := range t.Nodes {
		if !slices.ContainsFunc(node.Ports, events.PortStatus.Cabled) {
			node.Ports[0].LID = 0
		}
	}
	g := graphOf(t)
	for len(g.Homes) < lids {
		g.Homes = append(g.Homes, fabric.Home{Switch: fabric.NoSwitch})
	}
	return g
}

// ring is four switches, each with a host in port 1, the next switch behind port 2 and the previous behind port 3.
// Switch n has LID n+1, and its host LID n+5.
func ring() *fabric.Topology {
	t := shapes.FromCables("host0:a", "host1:b", "host2:c", "host3:d", "a:b", "b:c", "c:d", "d:a")
	nodes := address(t, 1).Sorted()
	for s, node := range nodes[:4] {
		t.Connect(node.Ports[2].PortID, nodes[(s+1)%4].Ports[3].PortID, 4, "QDR")
	}
	return t
}

// clockwise sends everything the same way round the ring.
func clockwise(g *fabric.Graph) fabric.Routes {
	routes := g.BlankRoutes()
	for lid, home := range g.Homes {
		if home.Switch != fabric.NoSwitch {
			for s := range routes {
				routes[s][lid] = 2
			}
			routes[home.Switch][lid] = home.Port
		}
	}
	return routes
}

// dateline puts the clockwise paths that pass from the last switch to the first on SL 1.
var dateline = fabric.SLs{{0, 0, 0, 0}, {1, 0, 0, 0}, {1, 1, 0, 0}, {1, 1, 1, 0}}

// upDown returns safe and complete routes, which keep those entries of old that are as good as any.
func upDown(g *fabric.Graph, root fabric.Switch, old fabric.Routes) fabric.Routes {
	order, routes := breadthFirst(g, root), clone(old)
	for to, vertex := range g.Switches {
		choices := legalPorts(g, order, fabric.Switch(to))
		for _, host := range append([]fabric.Host{{LID: vertex.LID}}, vertex.Hosts...) {
			if host.LID == 0 {
				continue
			}
			for s, ports := range choices {
				if len(ports) > 0 && !slices.Contains(ports, old[s][host.LID]) {
					routes[s][host.LID] = ports[int(host.LID)%len(ports)]
				}
			}
			routes[to][host.LID] = host.SwitchPort
		}
	}
	return routes
}

func breadthFirst(g *fabric.Graph, root fabric.Switch) (order []fabric.Switch) {
	seen := make([]bool, len(g.Switches))
	for offset := range g.Switches {
		next := len(order)
		if s := (int(root) + offset) % len(seen); !seen[s] {
			seen[s], order = true, append(order, fabric.Switch(s))
		}
		for ; next < len(order); next++ {
			for _, link := range g.Switches[order[next]].Links {
				if !seen[link.To] {
					seen[link.To], order = true, append(order, link.To)
				}
			}
		}
	}
	return order
}

// legalPorts returns each switch's best ports to a target: down the order if it can, and otherwise up.
func legalPorts(g *fabric.Graph, order []fabric.Switch, target fabric.Switch) [][]events.Port {
	const far = 1 << 20
	ports, place := make([][]events.Port, len(order)), make([]int, len(order))
	distance := slices.Repeat([]int{far}, len(order))
	for i, s := range order {
		place[s] = i
	}
	distance[target] = 0
	choose := func(s fabric.Switch, down bool) {
		if distance[s] != far {
			return
		}
		for _, link := range g.Switches[s].Links {
			via := distance[link.To] + 1
			if place[link.To] > place[s] != down || via > distance[s] {
				continue
			}
			if via < distance[s] {
				distance[s], ports[s] = via, ports[s][:0]
			}
			ports[s] = append(ports[s], link.Port)
		}
	}
	for _, s := range slices.Backward(order) {
		choose(s, true)
	}
	for _, s := range order {
		choose(s, false)
	}
	return ports
}

func clone(routes fabric.Routes) fabric.Routes {
	routes = slices.Clone(routes)
	for s := range routes {
		routes[s] = slices.Clone(routes[s])
	}
	return routes
}

func waveBetween(from, to fabric.Routes) (wave fabric.Wave) {
	for s := range from {
		if runs := from[s].Diff(to[s]); len(runs) > 0 {
			wave = append(wave, fabric.Edit{Switch: fabric.Switch(s), Runs: runs})
		}
	}
	return wave
}

// common returns routes with only the entries on which a and b agree.
func common(a, b fabric.Routes) fabric.Routes {
	both := clone(a)
	for s := range both {
		for lid := range both[s] {
			if a[s][lid] != b[s][lid] {
				both[s][lid] = events.NoRoute
			}
		}
	}
	return both
}
