package verify

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// story is a fabric to which random things happen, and what a gate should know of it.
type story struct {
	*rand.Rand
	topology *fabric.Topology
	cut      []fabric.Cable
	graph    *fabric.Graph
	last     []fabric.Home
	root     fabric.Switch
	held     fabric.Routes
	levels   fabric.SLs
}

func newStory(seed uint64) *story {
	s := &story{Rand: rand.New(rand.NewPCG(seed, 0))}
	s.topology = shapes.Shuffle([]*fabric.Topology{
		shapes.Random(3+s.IntN(6), 3, 1, seed), shapes.Tree2(3, 2, 2, 1+s.IntN(2)), shapes.Torus([]int{2, 3}, 1),
		shapes.Crosslink(), shapes.Torus([]int{5}, 2), shapes.FromCables("host0:a", "host0:b", "host1:c", "a:b", "b:c", "c:a", "c:c"),
	}[s.IntN(6)], seed)
	first := events.LID(1)
	if seed%32 == 0 {
		first = slabWidth - 8
	}
	if nodes := address(s.topology, first).Sorted(); s.IntN(2) == 0 {
		nodes[len(nodes)-1].Description = "Aggregation Node"
	}
	s.graph = graphOf(s.topology)
	s.last, s.held = slices.Clone(s.graph.Homes), s.graph.BlankRoutes()
	if s.IntN(4) > 0 {
		s.held = s.spoil(s.blend(upDown(s.graph, s.root, s.held), s.IntN(8)), s.IntN(3))
	}
	if s.IntN(3) == 0 {
		s.levels = s.someLevels()
	}
	return s
}

func (s *story) someSwitch() fabric.Switch { return fabric.Switch(s.IntN(len(s.graph.Switches))) }

func (s *story) someLID() events.LID {
	first := slices.IndexFunc(s.last, func(h fabric.Home) bool { return h.Switch != fabric.NoSwitch })
	return events.LID(first + s.IntN(len(s.last)-first))
}

func (s *story) someLevels() fabric.SLs {
	levels := make(fabric.SLs, len(s.graph.Switches))
	for from := range levels {
		for range levels {
			levels[from] = append(levels[from], events.SL(s.IntN(3)))
		}
	}
	return levels
}

// spoil returns routes with some entries set to any port, or to one that does not exist.
func (s *story) spoil(routes fabric.Routes, entries int) fabric.Routes {
	routes, lid := clone(routes), s.someLID()
	for range entries {
		if s.IntN(3) == 0 {
			lid = s.someLID()
		}
		at := s.someSwitch()
		routes[at][lid] = events.Port(s.IntN(len(s.graph.Switches[at].Far)+2) - 1)
	}
	return routes
}

// blend takes some LIDs' entries from routes with another root. Packets still arrive, but may deadlock.
func (s *story) blend(routes fabric.Routes, lids int) fabric.Routes {
	routes = clone(routes)
	for range lids {
		lid := s.someLID()
		for at, row := range upDown(s.graph, s.someSwitch(), s.graph.BlankRoutes()) {
			routes[at][lid] = row[lid]
		}
	}
	return routes
}

// someTarget returns tables that a wave might lead to.
func (s *story) someTarget() fabric.Routes {
	switch s.IntN(8) {
	case 0, 1:
		return s.spoil(s.held, 1+s.IntN(4))
	case 2:
		return s.blend(s.held, 1+s.IntN(3))
	case 3:
		s.root = s.someSwitch()
		return upDown(s.graph, s.root, s.held)
	case 4, 5:
		return common(s.held, upDown(s.graph, s.root, s.graph.BlankRoutes()))
	}
	return upDown(s.graph, s.root, s.held)
}

// recable cuts a cable or all of a node's, restores some, or swaps two LIDs.
func (s *story) recable() {
	nodes := s.topology.Sorted()
	node := nodes[s.IntN(len(nodes))]
	cables, _ := s.topology.Cables(node.GUID.String())
	switch s.IntN(8) {
	case 0, 1:
		s.cut = append(s.cut, cables[s.IntN(len(cables))])
	case 2:
		s.cut = append(s.cut, cables...)
	case 3:
		a, b := slices.Collect(node.Addressed())[0], slices.Collect(nodes[0].Addressed())[0]
		a.LID, b.LID = b.LID, a.LID
	default:
		s.cut = s.cut[:s.IntN(len(s.cut)+1)/2]
	}
	s.graph = without(s.topology, s.cut)
	for lid, home := range s.graph.Homes {
		if home.Switch != fabric.NoSwitch {
			s.last[lid] = home
		}
	}
}

func (s *story) canDeadlock(choices ...fabric.Routes) bool {
	if s.levels == nil {
		return slow{s.graph, choices}.canDeadlock(s.last)
	}
	return slow{s.graph, choices}.canDeadlock(s.last, s.levels)
}

// step does something to the story and the gate, and returns what, the gate's verdict, and the right one.
func (s *story) step(gate *Gate) (what string, verdict error, safe bool) {
	switch choice := s.IntN(16); {
	case choice < 3:
		s.recable()
		gate.Recable(s.graph)
		return "recable", nil, true
	case choice < 4:
		levels := []fabric.SLs{nil, nil, s.someLevels()}[s.IntN(3)]
		safe = levels == nil && s.levels == nil || !slow{s.graph, []fabric.Routes{s.held}}.canDeadlock(s.last, s.levels, levels)
		if safe {
			s.levels = levels
		}
		return "relevel", gate.ChangeSLs(levels), safe
	case choice < 9:
		return "complete", gate.Complete(), slow{s.graph, []fabric.Routes{s.held}}.allArrive() && !s.canDeadlock(s.held)
	}
	target := s.someTarget()
	wave := waveBetween(s.held, target)
	safe = reflect.DeepEqual(common(s.held, target), target) ||
		!s.canDeadlock(s.held, target) && !slow{s.graph, []fabric.Routes{s.held, target}}.canCircle(s.last)
	if safe {
		s.held = target
	}
	return "wave", gate.Wave(wave), safe
}

func TestGateAgreesWithTheDefinitions(t *testing.T) {
	const stories, steps = 500, 40
	seen := map[string]int{}
	for seed := range uint64(stories) {
		s := newStory(seed)
		gate := NewGate(s.graph, clone(s.held), s.levels)
		// These fabrics are so small that the gate would otherwise check nearly everything whole.
		limit := []int{0, 8, 1 << 20}[seed%3]
		gate.limit, gate.circling.limit, gate.stranded.limit = limit, limit, limit
		for step := range steps {
			what, verdict, safe := s.step(gate)
			if (verdict == nil) != safe {
				t.Fatalf("seed %d, step %d: %s gives %v, but safe is %t", seed, step, what, verdict, safe)
			}
			if !slices.EqualFunc(gate.held, s.held, slices.Equal) {
				t.Fatalf("seed %d, step %d: the gate holds the wrong tables after %s", seed, step, what)
			}
			seen[fmt.Sprint(what, " ", safe)]++
		}
	}
	for _, verdict := range []string{"wave true", "wave false", "complete true", "complete false", "relevel true", "relevel false"} {
		if seen[verdict] < 10 {
			t.Errorf("the stories hardly try %s: %v", verdict, seen)
		}
	}
}

func TestCheckAgreesWithTheDefinitions(t *testing.T) {
	for seed := range uint64(300) {
		s := newStory(seed)
		for range s.IntN(3) {
			s.recable()
		}
		routes := s.spoil(s.held, s.IntN(6))
		oracle := slow{s.graph, []fabric.Routes{routes}}
		unreachable, unmanageable, load := oracle.figures()
		loop := oracle.canDeadlock(s.graph.Homes, s.levels)
		got := Check(s.graph, routes, PathSLsOf(s.graph, s.levels))
		if got.Unreachable+got.SHARP != unreachable || got.Unmanageable != unmanageable || got.CreditLoop != loop {
			t.Fatalf("seed %d: got %+v, want %d unreachable, %d unmanageable, loop %t", seed, got, unreachable, unmanageable, loop)
		}
		if len(got.Broken) != min(unreachable, maxExamples) {
			t.Fatalf("seed %d: %d examples of %d broken pairs", seed, len(got.Broken), unreachable)
		}
		if got := MaxLoad(s.graph, routes); got != load {
			t.Fatalf("seed %d: the busiest channel has %d pairs, want %d", seed, got, load)
		}
	}
}
