package verify

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// reshape changes cables and LIDs, and takes switches away or brings them back with any LFT. It returns the LFTs of
// the new graph, which share no memory with the old.
func (s *story) reshape() fabric.Routes {
	old, last := s.graph, s.last
	s.recable()
	nodes := s.topology.Sorted()
	if s.IntN(4) == 0 {
		port := slices.Collect(nodes[s.IntN(len(nodes))].Addressed())[0]
		port.LID = events.LID(len(last) + s.IntN(2))
	}
	present := s.topology.Clone()
	for _, cable := range s.cut {
		for _, id := range cable {
			*present.Port(id) = events.PortStatus{PortID: id}
		}
	}
	switches := slices.DeleteFunc(nodes, func(n *fabric.Node) bool { return !n.IsSwitch() })
	if s.sls == nil && s.IntN(2) == 0 {
		gone := present.Nodes[switches[s.IntN(len(switches))].GUID]
		for _, port := range gone.Ports {
			if port.Cabled() {
				*present.Port(port.Peer) = events.PortStatus{PortID: port.Peer}
			}
		}
		delete(present.Nodes, gone.GUID)
	}
	s.graph = graphOf(present)
	s.graph.Widen(max(len(last), len(graphOf(s.topology).Homes)))
	routes := s.graph.BlankRoutes()
	if s.IntN(2) == 0 {
		routes = upDown(s.graph, s.someSwitch(), routes)
	}
	for was, now := range fabric.Renumbering(old, s.graph) {
		if now != fabric.NoSwitch {
			copy(routes[now], s.held[was])
		}
	}
	s.last, s.root = slices.Clone(s.graph.Homes), 0
	return routes
}

// driftTo writes LFTs into a gate's rows behind its back.
func driftTo(gate *Gate, routes fabric.Routes) (drift fabric.Drift) {
	for lid := range events.LID(len(gate.homes.now)) {
		for at, row := range gate.held {
			if is := routes[at][lid]; is != row[lid] {
				drift = append(drift, fabric.Rewrite{Switch: fabric.Switch(at), LID: lid, Was: row[lid], Is: is})
			}
		}
	}
	drift.Redo(gate.held)
	return drift
}

func TestAKeptGateJudgesAsANewOne(t *testing.T) {
	const stories, plans, steps = 250, 8, 4
	seen := map[string]int{}
	for seed := range uint64(stories) {
		s := newStory(2*seed + 1)
		kept := NewGate(s.graph, clone(s.held), s.sls)
		for plan := range plans {
			if s.IntN(2) == 0 {
				s.held = s.someTarget()
			}
			drift := driftTo(kept, s.held)
			s.held = s.reshape()
			if !Follow(kept, s.graph, clone(s.held), drift) {
				kept = NewGate(s.graph, clone(s.held), s.sls)
			}
			// These fabrics are so small that the gate would otherwise check nearly everything whole.
			limit := []int{8, 1 << 20}[seed%2]
			kept.limit, kept.looping.limit, kept.unreached.limit = limit, limit, limit
			fresh := NewGate(s.graph, clone(s.held), s.sls)
			s.maps, s.tree, s.treeSL = nil, nil, events.SL(s.IntN(2))
			if s.IntN(4) == 0 {
				s.maps = s.someMaps()
			}
			if s.IntN(3) == 0 {
				s.tree = s.someTree()
			}
			for _, gate := range []*Gate{kept, fresh} {
				gate.SetSL2VLs(s.maps)
				gate.SetMFTs(s.graph, fabric.Trees{events.FirstMLID: s.tree}, s.treeSL)
			}
			for step := range steps {
				what, judge := "complete", (*Gate).Complete
				if step%2 == 0 {
					wave := waveBetween(s.held, s.someTarget())
					what, judge = "wave", func(g *Gate) error { return g.Wave(wave) }
				}
				got, want := judge(kept), judge(fresh)
				if (got == nil) != (want == nil) {
					t.Fatalf("seed %d, plan %d: %s gives %v, but with a new gate %v", seed, plan, what, got, want)
				}
				s.held = clone(fresh.held)
				seen[fmt.Sprint(what, " ", got == nil)]++
			}
		}
	}
	for _, verdict := range []string{"wave true", "wave false", "complete true", "complete false"} {
		if seen[verdict] < stories {
			t.Errorf("the stories hardly come to %q: %v", verdict, seen)
		}
	}
}
