package roce

import (
	"flag"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

var seeds = flag.Uint64("seeds", 40, "how many fabrics to draw for each property")

func anyShape(chance *rand.Rand) rocetest.Shape {
	shape := rocetest.Shape{Pods: 1, Leaves: 2 + chance.IntN(4), Spines: 2 + chance.IntN(5), Hosts: 2 + chance.IntN(6)}
	if chance.IntN(4) > 0 {
		shape.Pods, shape.Leaves, shape.Cores = 2+chance.IntN(3), 1+chance.IntN(3), 1+chance.IntN(4)
		shape.Mesh = chance.IntN(4) == 0
	}
	shape.Parallel = chance.IntN(4) / 3
	return shape
}

// anyJob returns the pairs of a ring or an all-to-all, in one of the orders in which programs connect.
func anyJob(w *world, chance *rand.Rand) (pairs []events.Pair) {
	hosts := chance.Perm(w.Size())[:2+chance.IntN(w.Size()-1)]
	ring := chance.IntN(2) == 0
	if !ring {
		hosts = hosts[:min(len(hosts), 20)]
	}
	if chance.IntN(2) == 0 {
		slices.Sort(hosts)
	}
	for i, from := range hosts {
		if ring {
			pairs = append(pairs, slices.Repeat([]events.Pair{w.pair(from, hosts[(i+1)%len(hosts)])}, 1+len(hosts)%4)...)
			continue
		}
		for _, to := range hosts {
			if to != from {
				pairs = append(pairs, w.pair(from, to))
			}
		}
	}
	if chance.IntN(2) == 0 {
		chance.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	}
	return pairs
}

// A judge counts connections where the switches send them, beside a lower bound for any choice of ports: what
// leaves or enters a leaf or a pod, over its cables.
type judge struct {
	*world
	load   map[*rocetest.Port]int
	across map[cut]int
}

type cut struct {
	pod, up bool
	number  int
}

func newJudge(w *world) *judge { return &judge{w, map[*rocetest.Port]int{}, map[cut]int{}} }

// count adds or removes a connection, and returns by how much the busiest link is above the bound.
func (j *judge) count(c ethernet.Connection, by int) (excess int) {
	j.add(c, by)
	return j.excess()
}

func (j *judge) add(c ethernet.Connection, by int) {
	for _, out := range j.Path(c.Pair, c.Port) {
		j.load[out] += by
	}
	from, to := int(c.From.As4()[2]), int(c.To.As4()[2])
	if from != to {
		j.across[cut{false, true, from}] += by
		j.across[cut{false, false, to}] += by
	}
	if from/j.Leaves != to/j.Leaves {
		j.across[cut{true, true, from / j.Leaves}] += by
		j.across[cut{true, false, to / j.Leaves}] += by
	}
}

func (j *judge) excess() int {
	least, busiest := 0, 0
	for at, flows := range j.across {
		cables := j.Spines * (1 + j.Parallel)
		if at.pod {
			cables = j.Spines * j.Cores
		}
		least = max(least, (flows+cables-1)/cables)
	}
	for _, flows := range j.load {
		busiest = max(busiest, flows)
	}
	return busiest - least
}
