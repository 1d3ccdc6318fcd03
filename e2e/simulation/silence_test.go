package simulation

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A switch that falls silent still forwards what its hosts send, on levels that nobody can change any more.
func TestLASHRepairsBesideASilentSwitch(t *testing.T) {
	all := []uint64{243, 344, 502} // without the fence, these close a credit loop
	for n := range *seeds / 5 {
		all = append(all, *firstSeed+n)
	}
	for _, seed := range all {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			cabling := pick(random, []*fabric.Topology{shapes.Torus([]int{5, 2}, 1), shapes.Torus([]int{5, 3}, 1), shapes.Random(12, 3, 1, seed)})
			w := newWorld(t, shapes.Shuffle(cabling, seed), events.LASH, seed)
			w.run(5 * time.Second)
			silent := w.cabling.Nodes[pick(random, fabric.NewGraph(w.cabling, fabric.HeldLID).Switches).GUID]
			w.afflict(silent, sim.Unresponsive)
			for range 3 {
				w.devices.SetCut([]fabric.Cable{pick(random, w.cables())}, true)
				w.run(12 * time.Second)
			}
			w.afflict(silent, sim.Healthy)
			w.run(time.Minute)
			w.requireSound()
			w.requireComplete()
		})
	}
}

func TestWhoseLinksAreFenced(t *testing.T) {
	ring, host, edge := shapes.Torus([]int{5, 2}, 1), "host00004", "sw2-0"
	for name, c := range map[string]struct {
		engine events.Engine
		silent string
		fenced bool
	}{
		"a switch's, on several lanes": {events.LASH, edge, true},
		"not a host's":                 {events.LASH, host, false},
		"none on one lane":             {events.UpDown, edge, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ring.Clone(), c.engine, 1)
			w.run(5 * time.Second)
			node, err := w.cabling.Find(c.silent)
			w.must(err)
			requireCarrying := func(want bool) {
				t.Helper()
				traffic, _ := w.devices.Traffic()
				for _, port := range node.Ports {
					toSwitch := port.Cabled() && w.cabling.Nodes[port.Peer.Node].IsSwitch()
					if toSwitch && traffic.Port(port.PortID).Cabled() != want {
						t.Errorf("%s carries traffic: %t", w.cabling.PortName(port.PortID), !want)
					}
				}
			}
			w.afflict(node, sim.Unresponsive)
			w.Append(w.now, 0, &events.Sweep{})
			w.run(30 * time.Second)
			w.Append(w.now, 0, &events.Rebalance{})
			w.run(30 * time.Second)
			if len(w.bridge.State.Status().Unresponsive) == 0 {
				t.Fatal("no port is silent")
			}
			requireCarrying(!c.fenced)
			w.afflict(node, sim.Healthy)
			w.run(time.Minute)
			requireCarrying(true)
			w.requireSound()
		})
	}
}
