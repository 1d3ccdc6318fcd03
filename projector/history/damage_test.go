package history_test

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// Frames and counts follow only the damage. They must equal whole copies of the state and a trace of each pair, also
// where repairs are late, parts are out of sight and LFTs are wrong.
func TestFollowingTheDamageMissesNothing(t *testing.T) {
	dropped := 0
	for seed := range uint64(12) {
		whole := []*fabric.Topology{
			shapes.Tree2(4, 2, 3, 1), shapes.Torus([]int{3, 3}, 2), shapes.Random(6, 3, 2, seed),
		}[seed%3]
		s := newStory(t, shapes.Shuffle(whole, seed))
		s.changeAtRandom(rand.New(rand.NewPCG(seed, 0)), 30)

		state := projector.NewState()
		recorder, copies := history.NewRecorder(state), []history.Frame{{}}
		var records []*history.Record
		for _, event := range s.log {
			records = append(records, recorder.Apply(event)...)
			copies = append(copies, history.Frame{}.Next(state))
		}
		for _, record := range records[1:] {
			frames := []history.Frame{copies[record.ID-1]}
			for _, event := range s.log[record.ID-1 : record.Last] {
				if event.Kind == events.KindObservation || event.Kind == events.KindApplied {
					frames = append(frames, copies[event.Seq])
				}
			}
			got := record.Measure(nil)
			counts := [3]int{got.Affected + got.Interrupted, got.Lost, got.Moved}
			if want := traceEach(frames); counts != want {
				t.Fatalf("seed %d, %s: cut off, lost and moved are %v, not %v", seed, got.Summary, counts, want)
			}
			if want := history.Measure(frames, nil); !reflect.DeepEqual(got.Impact, want) {
				t.Fatalf("seed %d, %s: %+v, but from whole copies %+v", seed, got.Summary, got.Impact, want)
			}
			kept, traced := history.Drops(record)
			if !maps.Equal(kept, traced) {
				t.Fatalf("seed %d, %s: the drops are %v, not %v", seed, got.Summary, kept, traced)
			}
			dropped += len(traced)
		}
	}
	if dropped == 0 {
		t.Error("no incident left a pair without a route")
	}
}

func (s *story) changeAtRandom(random *rand.Rand, changes int) {
	state := s.router.State()
	whole := state.Topology.Clone()
	nodes, switches := whole.Sorted(), whole.SwitchGUIDs()
	for range changes {
		node, seen := nodes[random.IntN(len(nodes))], new(events.Observation)
		cables, _ := state.Topology.Cables(node.Name())
		switch kind := random.IntN(6); {
		case kind <= 1 && len(cables) > 0:
			seen = state.Topology.Severing(cables[:1+kind*(len(cables)-1)])
			if len(state.Unknown.Nodes) > 0 {
				seen.Unknown = nil
			}
		case kind == 2: // another manager's entry, which is not repaired
			wrong := events.Runs{{First: events.LID(1 + random.IntN(len(nodes))), Ports: []events.Port{events.NoRoute}}}
			seen.Tables = []events.TableChange{{Switch: switches[random.IntN(len(switches))], Runs: wrong}}
			s.add(0, seen)
			s.add(0, &events.Plan{Basis: state.Seq})
			continue
		default:
			seen = returning(whole, state.LastKnown())
		}
		if cause := s.add(0, seen); random.IntN(4) > 0 {
			s.heal(cause)
		}
	}
}

// returning brings back all that a topology lacks.
func returning(whole, now *fabric.Topology) *events.Observation {
	seen := &events.Observation{Unknown: new(events.Unknown)}
	for _, node := range whole.Sorted() {
		if now.Nodes[node.GUID] == nil {
			seen.Nodes = append(seen.Nodes, node.Node)
		}
		for _, port := range node.Ports {
			if held := now.Port(port.PortID); held != nil && held.Peer == port.Peer {
				continue
			}
			if port.LID = 0; port.Cabled() {
				port.State = events.Waiting
			}
			seen.Ports = append(seen.Ports, port)
		}
	}
	return seen
}

func traceEach(frames []history.Frame) (cutOffLostMoved [3]int) {
	hosts := history.Hosts(&projector.State{Observed: projector.Observed{Topology: frames[0].Topology}})
	for _, from := range hosts {
		for _, to := range hosts {
			pair := history.Pair{From: from.NamedPort, To: to.NamedPort}
			arrives := func(f history.Frame) bool {
				path := f.Trace(pair)
				return path.Arrives && path.FromLID.Valid()
			}
			if from == to || !arrives(frames[0]) {
				continue
			}
			last := frames[len(frames)-1]
			cutOff := slices.ContainsFunc(frames, func(f history.Frame) bool { return !arrives(f) })
			samePort := func(a, b history.Hop) bool { return a.GUID == b.GUID && a.Out == b.Out }
			moved := arrives(last) && !slices.EqualFunc(frames[0].Trace(pair).Hops, last.Trace(pair).Hops, samePort)
			for i, is := range []bool{cutOff, !arrives(last), moved} {
				if is {
					cutOffLostMoved[i]++
				}
			}
		}
	}
	return cutOffLostMoved
}
