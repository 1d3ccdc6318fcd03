package simulation

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A fenced switch that answers again closes rings, round which paths have gone the long way meanwhile.
func TestAFencedSwitchReturnsWithoutStoppingAPair(t *testing.T) {
	for _, c := range []struct {
		sides []int
		hosts int
		name  string
	}{{[]int{5, 3}, 2, "sw2-1"}, {[]int{5, 5}, 1, "sw1-2"}, {[]int{8}, 1, "sw3"}} {
		t.Run(fmt.Sprint(c.sides, c.name), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shapes.Torus(c.sides, c.hosts), events.LASH, 1)
			w.run(5 * time.Second)
			all := len(workingPairs(w))
			node, err := w.cabling.Find(c.name)
			w.must(err)
			setNodeFault(w, node, sim.Unresponsive)
			w.run(25 * time.Second)
			if len(workingPairs(w)) == all {
				t.Fatal("the switch was not fenced")
			}
			setNodeFault(w, node, sim.Healthy)
			stopped := pairsStoppedIn(w, 25*time.Second)
			if stopped > 0 {
				t.Errorf("%d working pairs were stopped", stopped)
			}
			working := len(workingPairs(w))
			if working != all {
				t.Errorf("%d pairs of %d work", working, all)
			}
			requireSound(w)
		})
	}
}

// pairsStoppedIn runs the manager, and counts the pairs that work at one moment and not after some later Set.
func pairsStoppedIn(w *world, d time.Duration) int {
	worked, stopped, sets := workingPairs(w), map[[2]events.PortID]bool{}, w.devices.Writes().Sets
	var check func()
	check = func() {
		w.wire.triggers[w.wire.sent+1] = check
		if sets == w.devices.Writes().Sets {
			return
		}
		sets = w.devices.Writes().Sets
		working := workingPairs(w)
		for pair := range worked {
			if !working[pair] {
				stopped[pair] = true
			}
		}
		maps.Copy(worked, working)
	}
	check()
	w.run(d)
	clear(w.wire.triggers)
	return len(stopped)
}

// workingPairs returns the ordered pairs of host ports whose packets the devices deliver.
func workingPairs(w *world) map[[2]events.PortID]bool {
	topology, lfts := w.devices.Traffic()
	g, pairs := fabric.NewGraph(topology, fabric.HeldLID), map[[2]events.PortID]bool{}
	delivers := func(s fabric.Switch, lid events.LID) bool {
		for hops := 0; s != fabric.NoSwitch && hops < len(g.Switches); hops++ {
			port := lfts[g.Switches[s].GUID].Port(lid)
			if g.Homes[lid] == (fabric.Home{Switch: s, Port: port}) {
				return true
			}
			s = g.Next(s, port)
		}
		return false
	}
	var hosts []fabric.Host
	for _, v := range g.Switches {
		hosts = append(hosts, v.Hosts...)
	}
	for _, from := range hosts {
		for _, to := range hosts {
			if from.PortID != to.PortID && delivers(g.Homes[from.LID].Switch, to.LID) {
				pairs[[2]events.PortID{from.PortID, to.PortID}] = true
			}
		}
	}
	return pairs
}
