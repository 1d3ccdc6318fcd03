package simulation

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// TestAnyDuplicateIsLeftOut gives some node a GUID of another, and later its own again.
func TestAnyDuplicateIsLeftOut(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(1, *seeds*3/5); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			all := []*fabric.Topology{shapes.Tree2(4, 2, 2, 2), shapes.Tree3(2, 2), shapes.Torus([]int{3, 3}, 1)}
			cabling := pick(random, all)
			w := newWorld(t, shapes.Shuffle(cabling, seed), events.Auto, seed)
			first, second := someDuplicate(w, random)
			w.run(time.Second)
			w.devices.Node(second).DuplicateGUID(first, pick(random, []sim.Copied{sim.NodeGUID, sim.PortGUID}))
			w.devices.Node(second).Reboot()
			for range 2 {
				w.run(2 * sweep)
				logged := len(w.log)
				w.run(2 * sweep)
				state := w.bridge.State
				duplicates := projector.Duplicates(state.Topology)
				if len(w.log) > logged || len(duplicates) == 0 || state.Topology.Nodes[second] != nil {
					w.fail("%d events at rest, and duplicates %v", len(w.log)-logged, duplicates)
				}
				requireSound(w)
				w.restart()
			}
			w.devices.Node(second).DuplicateGUID(first, sim.Nothing)
			w.run(2 * sweep)
			requireSound(w)
			requireComplete(w)
		})
	}
}

// someDuplicate picks two nodes, of which the manager can do without the second.
func someDuplicate(w *world, random *rand.Rand) (first, second events.GUID) {
	for {
		a, b := pick(random, w.cabling.Sorted()), pick(random, w.cabling.Sorted())
		cables, err := w.cabling.Cables(b.GUID.String())
		w.must(err)
		rest := w.cabling.Clone()
		seen := rest.Severing(cables)
		rest.Observe(seen)
		if a != b && rest.Nodes[a.GUID] != nil && rest.Nodes[b.GUID] == nil && len(seen.Unknown.Parts) == 0 {
			return a.GUID, b.GUID
		}
	}
}

func copyGUID(s *story, args []string) {
	copied := map[string]sim.Copied{"": sim.Firmware, "node": sim.NodeGUID, "port": sim.PortGUID, "none": sim.Nothing}
	s.w.devices.Node(s.node(args[0]).Node).DuplicateGUID(s.node(args[1]).Node, copied[strings.Join(args[2:], "")])
}

func requireDuplicate(s *story, text string) {
	told := fmt.Sprint(s.w.bridge.State.Status().Duplicates)
	if !strings.Contains(told, text) {
		s.t.Fatalf("the duplicates are %s", told)
	}
}
