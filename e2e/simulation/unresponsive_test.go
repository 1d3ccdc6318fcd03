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

// A switch that stops answering still forwards what its hosts send, on SLs that nobody can change any more.
func TestLASHRepairsBesideAnUnresponsiveSwitch(t *testing.T) {
	all := []uint64{243, 344, 502} // without the fence, these close a credit loop
	for n := range *seeds / 8 {
		all = append(all, *firstSeed+n)
	}
	for _, seed := range all {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			cabling := pick(random, []*fabric.Topology{
				shapes.Torus([]int{5, 2}, 1), shapes.Torus([]int{5, 3}, 1), shapes.Random(12, 3, 1, seed),
			})
			w := newWorld(t, shapes.Shuffle(cabling, seed), events.LASH, seed)
			w.run(5 * time.Second)
			unresponsive := w.cabling.Nodes[pick(random, fabric.NewGraph(w.cabling, fabric.HeldLID).Switches).GUID]
			setNodeFault(w, unresponsive, sim.Unresponsive)
			for range 3 {
				w.devices.SetCut([]fabric.Cable{pick(random, w.cables())}, true)
				w.run(12 * time.Second)
			}
			setNodeFault(w, unresponsive, sim.Healthy)
			w.run(time.Minute)
			requireSound(w)
			requireComplete(w)
		})
	}
}

func TestWhoseLinksAreFenced(t *testing.T) {
	ring, host, edge := shapes.Torus([]int{5, 2}, 1), "host00004", "sw2-0"
	for name, c := range map[string]struct {
		engine       events.Engine
		unresponsive string
		fenced       bool
	}{
		"a switch's, on several VLs": {events.LASH, edge, true},
		"not a host's":               {events.LASH, host, false},
		"none on one VL":             {events.UpDown, edge, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ring.Clone(), c.engine, 1)
			w.run(5 * time.Second)
			node, err := w.cabling.Find(c.unresponsive)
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
			setNodeFault(w, node, sim.Unresponsive)
			w.Append(w.now, 0, &events.Sweep{})
			w.run(30 * time.Second)
			w.Append(w.now, 0, &events.Rebalance{})
			w.run(30 * time.Second)
			if len(w.bridge.State.Status().Unresponsive) == 0 {
				t.Fatal("no port is unresponsive")
			}
			requireCarrying(!c.fenced)
			setNodeFault(w, node, sim.Healthy)
			w.run(time.Minute)
			requireCarrying(true)
			requireSound(w)
		})
	}
}
