package verify

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// MaxLoad returns how many pairs of hosts share the busiest channel between switches, when all talk to all.
// Pairs that do not connect and aggregation nodes carry no load.
func MaxLoad(g *fabric.Graph, routes fabric.Routes) int { return LoadOf(g, routes).Max }

// Load is how the pairs of hosts are spread over the channels between switches, when all talk to all.
type Load struct {
	Max  int // pairs on the busiest channel
	Hops int // of all pairs together

	// A channel's strain is its pairs, times how much slower it is than the fastest.
	Peak    float64 // the highest strain
	Squares float64 // the sum of each strain's square, which is least when they are even
}

// LoadOf measures routes.
func LoadOf(g *fabric.Graph, routes fabric.Routes) (load Load) {
	w, fastest := newWiring(g), fabric.Rate(1)
	for _, v := range g.Switches {
		for _, link := range v.Links {
			fastest = max(fastest, link.Rate)
		}
	}
	pairs := pairsByChannel(g, w, routes)
	for s, v := range g.Switches {
		for _, link := range v.Links {
			n := pairs[w.channel(fabric.Switch(s), link.Port)]
			strain := float64(n) * float64(fastest) / float64(cmp.Or(link.Rate, fastest))
			load.Max, load.Hops = max(load.Max, n), load.Hops+n
			load.Peak, load.Squares = max(load.Peak, strain), load.Squares+strain*strain
		}
	}
	return load
}

func pairsByChannel(g *fabric.Graph, w *wiring, routes fabric.Routes) []int {
	servers := make([]int, len(g.Switches))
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
				paths.addLoad(flows, load)
			}
		}
	})
	pairs := make([]int, len(w.far))
	for _, share := range shares {
		for c, n := range share {
			pairs[c] += n
		}
	}
	return pairs
}

// addLoad sends each switch's flows down the traced paths, and adds them to the load of the channels on the way.
func (t *tracer) addLoad(flows, load []int) {
	for _, s := range slices.Backward(t.order) {
		if t.hops[s] <= maxHops {
			load[t.channel(s, t.ports[s])] += flows[s]
			flows[t.onward[s]] += flows[s]
		}
	}
}
