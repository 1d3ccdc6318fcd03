package router_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var auto = events.Config{Engine: events.Auto}

// crossings counts, for each output port of a switch, the flows between hosts that leave by it for another switch.
func crossings(w *world, flows func(yield func(from, to events.PortID))) map[events.PortID]int {
	t, counts := w.State().Topology, map[events.PortID]int{}
	flows(func(from, to events.PortID) {
		for at := t.Port(from).Peer.Node; at != t.Port(to).Peer.Node; {
			out := events.PortID{Node: at, Port: w.State().LFTs[at].Port(t.Port(to).LID)}
			counts[out]++
			at = t.Port(out).Peer.Node
		}
	})
	return counts
}

// worstShift returns the most flows on one channel when each host sends to the one so many places on.
func worstShift(w *world, hosts []events.PortID) (worst int) {
	for shift := 1; shift < len(hosts); shift++ {
		for _, flows := range crossings(w, func(yield func(from, to events.PortID)) {
			for i, from := range hosts {
				yield(from, hosts[(i+shift)%len(hosts)])
			}
		}) {
			worst = max(worst, flows)
		}
	}
	return worst
}

func TestRegularTreesHaveNoCollisionInAnyShift(t *testing.T) {
	for name, test := range map[string]struct {
		tree    *fabric.Topology
		maxLoad int
	}{
		"two levels":      {shapes.Tree2(12, 6, 6, 1), 72 - 6},
		"parallel cables": {shapes.Tree2(6, 3, 6, 2), 36 - 6},
		"three levels":    {shapes.Tree3(5, 4), 80 - 4},
		"two pods":        {shapes.Tree3(2, 3), 18 - 3},
	} {
		for seed := range uint64(3) {
			tree := shapes.Shuffle(test.tree, seed)
			byTree := upWorld(t, tree, auto)
			for _, w := range []*world{byTree, upWorld(t, tree, events.Config{Engine: events.UpDown})} {
				worst, load := worstShift(w, byTree.HostOrder()), w.maxLoad()
				if worst != 1 || load != test.maxLoad {
					t.Errorf("%s, seed %d, %s: worst shift %d and max load %d, want 1 and %d",
						name, seed, w.State().Routing.Engine, worst, load, test.maxLoad)
				}
			}
		}
	}
}

func TestHostsListedForIODoNotDisturbTheComputeHosts(t *testing.T) {
	tree, config := shapes.Shuffle(shapes.Service(), 1), auto
	for spine := range 4 {
		node, _ := tree.Find(fmt.Sprint("hostio", spine))
		config.IO = append(config.IO, node.GUID)
	}
	w := upWorld(t, tree, config)
	hosts := w.HostOrder()
	isIO := func(id events.PortID) bool { return slices.Contains(config.IO, id.Node) }
	if len(hosts) != 20 || slices.ContainsFunc(hosts[:16], isIO) {
		t.Fatalf("the order %v does not end with the I/O hosts %v", hosts, config.IO)
	}
	worst := worstShift(w, hosts[:16])
	if worst != 1 {
		t.Errorf("worst shift %d among the compute hosts", worst)
	}
}

func TestFasterLinksTakeLoadInProportion(t *testing.T) {
	tree := shapes.Tree2(8, 3, 8, 1)
	fast, _ := tree.Find("spine0")
	for _, port := range fast.Ports[1:] {
		tree.Connect(port.PortID, port.Peer, 12, port.Speed)
	}
	w := upWorld(t, tree, auto)
	hosts := w.HostOrder()
	for out, pairs := range crossings(w, func(yield func(from, to events.PortID)) {
		for _, from := range hosts {
			for _, to := range hosts {
				yield(from, to)
			}
		}
	}) {
		fair := 8 * 56 * int(tree.Port(out).Width) / (12 + 4 + 4)
		if pairs > fair*11/10 {
			t.Errorf("%s carries %d pairs, and its fair share is %d", tree.PortName(out), pairs, fair)
		}
	}
}

func requireBalanced(t *testing.T, w *world) {
	t.Helper()
	load, fresh := w.maxLoad(), upWorld(t, w.whole, auto).maxLoad()
	if 100*load > 105*fresh {
		t.Errorf("max load is %d, and %d on fresh routes", load, fresh)
	}
}

func eachTree(t *testing.T, test func(t *testing.T, tree *fabric.Topology, random *rand.Rand)) {
	for name, tree := range map[string]*fabric.Topology{
		"regular":        shapes.Tree2(4, 4, 4, 1),
		"damaged":        shapes.Cut(shapes.Tree3(2, 3), 2, 1),
		"oversubscribed": shapes.Tree2(4, 3, 5, 1),
	} {
		t.Run(name, func(t *testing.T) { test(t, shapes.Shuffle(tree, 1), rand.New(rand.NewPCG(1, 2))) })
	}
}

func TestBalanceSurvivesAThousandCutsAndRestores(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *fabric.Topology, random *rand.Rand) {
		w := upWorld(t, tree, auto)
		trunks := w.cables(true)
		var down []fabric.Cable
		for step := 0; step < 1000 || len(down) > 0; step++ {
			if step < 1000 && random.IntN(6) >= len(down) {
				down = append(down, trunks[random.IntN(len(trunks))])
				w.set(true, down[len(down)-1])
			} else {
				i := random.IntN(len(down))
				w.set(false, down[i])
				down = slices.Delete(down, i, i+1)
			}
			_, err := w.Settle()
			if err != nil {
				t.Fatal(err)
			}
		}
		requireBalanced(t, w)
	})
}

func TestBalanceSurvivesPowerOnInAnyOrder(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *fabric.Topology, random *rand.Rand) {
		for _, switchesFirst := range []bool{false, true} {
			w, nodes, on := newWorld(t, tree, auto), tree.Sorted(), map[events.GUID]bool{}
			random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
			for _, node := range nodes {
				on[node.GUID] = switchesFirst && node.IsSwitch()
			}
			for _, node := range nodes {
				on[node.GUID] = true
				for _, cable := range w.cables(false) {
					w.cut[cable] = !on[cable[0].Node] || !on[cable[1].Node]
				}
				w.observe()
				w.settle()
			}
			requireBalanced(t, w)
		}
	})
}

func TestBalanceSurvivesANewRack(t *testing.T) {
	w := newWorld(t, shapes.Cut(shapes.Tree3(4, 3), 2, 1), auto)
	rack := w.at("leaf3-0", "leaf3-1", "leaf3-2", "agg3-0", "agg3-1", "agg3-2")
	w.set(true, rack...)
	w.settle()
	w.set(false, rack...)
	_, a := w.settle()
	if len(a.dropped) > 0 {
		t.Errorf("%d paths were dropped", len(a.dropped))
	}
	requireBalanced(t, w)
}

func TestAReturningCableTakesItsShareWhileOthersAreStillDown(t *testing.T) {
	w := upWorld(t, shapes.Tree3(4, 6), auto)
	w.set(true, w.at("agg2-1:9")...)
	w.settle()
	before := w.maxLoad()
	w.set(true, w.at("leaf1-1:7", "leaf1-1:8")...)
	repair, _ := w.settle()
	w.set(false, w.at("leaf1-1:7", "leaf1-1:8")...)
	plan, a := w.settle()
	load := w.maxLoad()
	if 100*load > 105*before || len(a.dropped) > 0 || blocks(plan.Tables) > 2*blocks(repair.Tables) {
		t.Errorf("max load %d (it was %d), %d paths dropped, %d blocks (the repair took %d)",
			load, before, len(a.dropped), blocks(plan.Tables), blocks(repair.Tables))
	}
}
