package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// MaxLoad returns how many pairs of hosts share the busiest channel between switches, when all talk to all.
// Pairs that do not connect and aggregation nodes carry no load.
func MaxLoad(g *fabric.Graph, routes fabric.Routes) int {
	w, servers := newWiring(g), make([]int, len(g.Switches))
	for s, vertex := range g.Switches {
		for _, host := range vertex.Hosts {
			if !host.InSwitch {
				servers[s]++
			}
		}
	}
	var shares [][]int // of each worker, by channel
	eachColumn(len(g.Homes), func() func(int) {
		paths, flows, load := newTracer(w), make([]int, len(servers)), make([]int, len(w.far))
		shares = append(shares, load)
		return func(lid int) {
			if home := g.Homes[lid]; home.IsHost() && !g.IsAlias(events.LID(lid)) && !hostAt(g, home).InSwitch {
				paths.trace(routes, events.LID(lid), home)
				copy(flows, servers)
				paths.pour(flows, load)
			}
		}
	})
	busiest := 0
	for c := range w.far {
		load := 0
		for _, share := range shares {
			load += share[c]
		}
		busiest = max(busiest, load)
	}
	return busiest
}

// pour sends each switch's flows down the traced paths, and adds them to the load of the channels on the way.
func (t *tracer) pour(flows, load []int) {
	for _, s := range slices.Backward(t.order) {
		if t.hops[s] <= maxHops {
			load[t.channel(s, t.ports[s])] += flows[s]
			flows[t.onward[s]] += flows[s]
		}
	}
}
