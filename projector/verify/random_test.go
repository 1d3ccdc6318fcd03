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
	sls      fabric.SLs
	maps     fabric.SL2VLs
	tree     fabric.Tree
	treeSL   events.SL
}

func (s *story) oracle(choices ...fabric.Routes) slow {
	return slow{s.graph, choices, []fabric.SL2VLs{s.maps}, s.tree, s.treeSL}
}

// someMaps returns none, one map for all ports, or maps that differ by port. Some drop, and some ports have none.
func (s *story) someMaps() fabric.SL2VLs {
	someMap := func() (sl2vl events.SL2VL) {
		for sl := range sl2vl {
			sl2vl[sl] = events.VL(s.IntN(3))
		}
		return sl2vl
	}
	maps, common, kind := fabric.SL2VLs{}, someMap(), s.IntN(5)
	for _, node := range s.topology.Sorted() {
		for _, port := range node.Ports {
			sl2vl := common
			if kind == 2 || kind == 3 && s.IntN(8) == 0 {
				sl2vl = someMap()
			}
			if kind == 4 && s.IntN(12) == 0 {
				sl2vl[s.IntN(3)] = events.DropVL
			}
			if kind == 1 || kind > 1 && s.IntN(10) > 0 {
				maps[port.PortID] = sl2vl
			}
		}
	}
	return maps
}

// someTree returns a tree of cables that spans each part.
func (s *story) someTree() fabric.Tree {
	tree, joined := fabric.Tree{}, map[fabric.Switch]bool{}
	for _, at := range breadthFirst(s.graph, s.someSwitch()) {
		vertex := s.graph.Switches[at]
		if i := slices.IndexFunc(vertex.Links, func(link fabric.Link) bool { return joined[link.To] }); i >= 0 {
			link := vertex.Links[i]
			far := s.graph.Switches[link.To].GUID
			tree[vertex.GUID], tree[far] = tree[vertex.GUID].With(link.Port), tree[far].With(link.ToPort)
		}
		joined[at] = true
	}
	return tree
}

// stepOnVLs is step, but may also change the maps or the MFTs.
func (s *story) stepOnVLs(gate *Gate) (what string, verdict error, safe bool) {
	switch s.IntN(8) {
	case 0:
		maps, both := s.someMaps(), s.oracle(s.held)
		both.maps = append(both.maps, maps)
		safe = len(maps)+len(s.maps) == 0 || reflect.DeepEqual(maps, s.maps) || !s.deadlocks(both)
		if safe {
			s.maps = maps
		}
		return "maps", gate.ChangeSL2VLs(maps), safe
	case 1:
		s.tree, s.treeSL = s.someTree(), events.SL(s.IntN(3))
		gate.SetMFTs(s.graph, fabric.Trees{events.FirstMLID: s.tree}, s.treeSL)
		return "multicast", gate.Safe(), !s.deadlocks(s.oracle(s.held))
	}
	return s.step(gate)
}

func newStory(seed uint64) *story {
	s := &story{Rand: rand.New(rand.NewPCG(seed, 0))}
	s.topology = shapes.Shuffle([]*fabric.Topology{
		shapes.Random(3+s.IntN(6), 3, 1, seed), shapes.Tree2(3, 2, 2, 1+s.IntN(2)), shapes.Torus([]int{2, 3}, 1),
		shapes.Crosslink(), shapes.Torus([]int{5}, 2),
		shapes.FromCables("host0:a", "host0:b", "host1:c", "a:b", "b:c", "c:a", "c:c"),
	}[s.IntN(6)], seed)
	first := events.LID(1)
	if seed%32 == 0 {
		first = rangeWidth - 8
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
		s.sls = s.someSLs()
	}
	return s
}

func (s *story) someSwitch() fabric.Switch { return fabric.Switch(s.IntN(len(s.graph.Switches))) }

func (s *story) someLID() events.LID {
	first := slices.IndexFunc(s.last, func(h fabric.Home) bool { return h.Switch != fabric.NoSwitch })
	return events.LID(first + s.IntN(len(s.last)-first))
}

func (s *story) someSLs() fabric.SLs {
	sls := make(fabric.SLs, len(s.graph.Switches))
	for from := range sls {
		for range sls {
			sls[from] = append(sls[from], events.SL(s.IntN(3)))
		}
	}
	return sls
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

// someTarget returns LFTs that a wave might lead to.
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

func (s *story) deadlocks(oracle slow) bool {
	if s.sls == nil {
		return oracle.canDeadlock(s.last)
	}
	return oracle.canDeadlock(s.last, s.sls)
}

// step does something to the story and the gate, and returns what, the gate's verdict, and the right one.
func (s *story) step(gate *Gate) (what string, verdict error, safe bool) {
	switch choice := s.IntN(16); {
	case choice < 3:
		s.recable()
		s.tree = nil
		gate.Recable(s.graph)
		return "recable", nil, true
	case choice < 4:
		sls := []fabric.SLs{nil, nil, s.someSLs()}[s.IntN(3)]
		safe = sls == nil && s.sls == nil || !s.oracle(s.held).canDeadlock(s.last, s.sls, sls)
		if safe {
			s.sls = sls
		}
		return "SLs", gate.ChangeSLs(sls), safe
	case choice < 9:
		oracle := s.oracle(s.held)
		return "complete", gate.Complete(), oracle.allArrive() && oracle.dropped(s.sls) == 0 && !s.deadlocks(oracle)
	}
	target := s.someTarget()
	wave := waveBetween(s.held, target)
	safe = reflect.DeepEqual(common(s.held, target), target) ||
		!s.deadlocks(s.oracle(s.held, target)) && !s.oracle(s.held, target).canLoop(s.last)
	if safe {
		s.held = target
	}
	return "wave", gate.Wave(wave), safe
}

func TestGateAgreesWithTheDefinitions(t *testing.T) {
	compareGate(t, false, "wave", "complete", "SLs")
}

func TestGateAgreesWithTheDefinitionsOnRandomMaps(t *testing.T) {
	compareGate(t, true, "wave", "complete", "SLs", "maps", "multicast")
}

func compareGate(t *testing.T, onVLs bool, tried ...string) {
	const stories, steps = 500, 40
	seen := map[string]int{}
	for seed := range uint64(stories) {
		s := newStory(seed)
		gate := NewGate(s.graph, clone(s.held), s.sls)
		// These fabrics are so small that the gate would otherwise check nearly everything whole.
		limit := []int{0, 8, 1 << 20}[seed%3]
		gate.limit, gate.looping.limit, gate.unreached.limit = limit, limit, limit
		next := s.step
		if onVLs {
			s.maps, next = s.someMaps(), s.stepOnVLs
			gate.SetSL2VLs(s.maps)
		}
		for step := range steps {
			what, verdict, safe := next(gate)
			if (verdict == nil) != safe {
				t.Fatalf("seed %d, step %d: %s gives %v, but safe is %t", seed, step, what, verdict, safe)
			}
			if !slices.EqualFunc(gate.held, s.held, slices.Equal) {
				t.Fatalf("seed %d, step %d: the gate holds the wrong LFTs after %s", seed, step, what)
			}
			seen[fmt.Sprint(what, " ", safe)]++
		}
	}
	for _, what := range tried {
		if seen[what+" true"] < 10 || seen[what+" false"] < 10 {
			t.Errorf("the stories hardly try %s both ways: %v", what, seen)
		}
	}
}

func TestCheckAgreesWithTheDefinitions(t *testing.T) {
	for seed := range uint64(900) {
		s := newStory(seed)
		for range s.IntN(3) {
			s.recable()
		}
		routes := s.spoil(s.held, s.IntN(6))
		if seed >= 300 {
			s.maps = s.someMaps()
		}
		oracle := s.oracle(routes)
		unreachable, unmanageable, load := oracle.figures()
		unreachable += oracle.dropped(s.sls)
		loop := oracle.canDeadlock(s.graph.Homes, s.sls)
		got := CheckOnVLs(s.graph, routes, PathSLsOf(s.graph, s.sls), s.maps)
		if got.Unreachable+got.SHARP != unreachable || got.Unmanageable != unmanageable || got.CreditLoop != loop {
			t.Fatalf("seed %d: got %+v, want %d unreachable, %d unmanageable, loop %t",
				seed, got, unreachable, unmanageable, loop)
		}
		if len(got.Broken) != min(unreachable, maxExamples) {
			t.Fatalf("seed %d: %d examples of %d broken pairs", seed, len(got.Broken), unreachable)
		}
		if got := MaxLoad(s.graph, routes); got != load {
			t.Fatalf("seed %d: the busiest channel has %d pairs, want %d", seed, got, load)
		}
	}
}
