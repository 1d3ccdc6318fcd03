package fabric_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// With random LFTs and some inactive ports, a packet traced through the topology and one traced through the graph
// take the same path.
func TestTraceAndTracerAgree(t *testing.T) {
	const dlid = 1
	outcomes := map[fabric.Outcome]int{}
	for seed := range uint64(400) {
		random, topology := rand.New(rand.NewPCG(seed, 0)), shapes.Random(5, 3, 1, seed)
		lfts, routes := fabric.LFTs{}, fabric.Routes{}
		for _, node := range topology.Sorted() {
			for i := range node.Ports {
				if node.Ports[i].Cabled() && (random.IntN(12) > 0 || !node.IsSwitch()) {
					node.Ports[i].State = events.Active
				}
			}
			if node.IsSwitch() {
				lfts[node.GUID] = fabric.LFT{dlid: events.Port(random.IntN(len(node.Ports) + 1))}
				routes = append(routes, lfts[node.GUID])
			}
		}
		g := fabric.ActiveGraph(topology, topology.SwitchGUIDs())
		tracer, destination := fabric.NewTracer(g, routes), events.PortID{Node: g.Switches[0].GUID}
		routes[0][dlid] = 0
		tracer.SetDestination(dlid, fabric.Home{Switch: 0})
		for s := range fabric.Switch(len(routes)) {
			var want, got []events.PortID
			from := events.PortID{Node: g.Switches[s].GUID}
			last, outcome := topology.Forwarding(lfts).Trace(from, dlid, func(hop fabric.Hop) {
				want = append(want, events.PortID{Node: hop.Node.GUID, Port: hop.Out})
			})
			outcomes[outcome]++
			if outcome != fabric.Delivered || last != destination {
				want = nil
			}
			for at, port := range tracer.Path(s) {
				got = append(got, events.PortID{Node: g.Switches[at].GUID, Port: port})
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, switch %d: the path is %v in the graph and %v in the topology", seed, s, got, want)
			}
		}
	}
	if len(outcomes) != 4 {
		t.Errorf("not every outcome was met: %v", outcomes)
	}
}

func TestBreadthFirstStopsAtSwitchesWithADistance(t *testing.T) {
	g := fabric.NewGraph(shapes.FromCables("a:b", "b:c", "c:d", "e:f"), fabric.HeldLID)
	if got := g.Parts(); !slices.Equal(got, []fabric.Switch{0, 0, 0, 0, 4, 4}) {
		t.Errorf("the parts are %v", got)
	}
	hops := g.NoDistances()
	hops[2] = 9
	order := g.BreadthFirst(hops, 1)
	if !slices.Equal(order, []fabric.Switch{1, 0}) || !slices.Equal(hops, []int32{1, 0, 9, -1, -1, -1}) {
		t.Errorf("it came to %v, at distances %v", order, hops)
	}
}
