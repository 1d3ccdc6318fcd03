package simulation

import (
	"fmt"
	"math/rand/v2"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

type shape struct {
	kind  string
	build func(*rand.Rand) *fabric.Topology
}

var smallShapes = []shape{
	{"tree of two levels", func(r *rand.Rand) *fabric.Topology { return shapes.Tree2(4, 2, 2, 1+r.IntN(2)) }},
	{"tree of three levels", func(*rand.Rand) *fabric.Topology { return shapes.Tree3(2, 2) }},
	{"irregular", func(r *rand.Rand) *fabric.Topology { return shapes.Random(8, 3, 1, r.Uint64()) }},
	{"irregular", func(*rand.Rand) *fabric.Topology { return shapes.Crosslink() }},
	{"irregular", func(*rand.Rand) *fabric.Topology { return shapes.Service() }},
	{"torus", func(*rand.Rand) *fabric.Topology { return shapes.Torus([]int{3, 3}, 1) }},
	{"torus", func(*rand.Rand) *fabric.Topology { return shapes.Torus([]int{5, 2}, 1) }},
}

// largeShapes have from 200 to 216 hosts, and so LFTs of four blocks.
var largeShapes = []shape{
	{"tree of two levels", func(r *rand.Rand) *fabric.Topology {
		return shapes.Tree2(10, 2+r.IntN(3), 20, 1+r.IntN(2))
	}},
	{"tree of three levels", func(r *rand.Rand) *fabric.Topology { return taperedTree(3+r.IntN(2), 3, 200) }},
	{"irregular", func(r *rand.Rand) *fabric.Topology { return shapes.Random(20, 3+r.IntN(2), 10, r.Uint64()) }},
	{"torus", func(r *rand.Rand) *fabric.Topology {
		sides := pick(r, [][]int{{5, 5}, {6, 4}, {3, 3, 3}})
		return shapes.Torus(sides, map[int]int{5: 8, 6: 9, 3: 8}[sides[0]])
	}},
}

func someShape(random *rand.Rand) shape { return pick(random, smallShapes) }

// taperedTree has three levels, and two uplinks from each leaf and from each middle switch.
func taperedTree(pods, leaves, hosts int) *fabric.Topology {
	var cables []string
	for host := range hosts {
		cables = append(cables, fmt.Sprintf("host%05d:leaf%d-%d", host, host%pods, host/pods%leaves))
	}
	for pod := range pods {
		for middle := range 2 {
			for leaf := range leaves {
				cables = append(cables, fmt.Sprintf("leaf%d-%d:agg%[1]d-%[3]d", pod, leaf, middle))
			}
			for core := range 2 {
				cables = append(cables, fmt.Sprintf("agg%d-%d:core%[2]d-%[3]d", pod, middle, core))
			}
		}
	}
	return shapes.FromCables(cables...)
}
