package sa

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const testLIDs = 3 * lftPageSize

// dump prints all that a snapshot says of a fabric.
func dump(s *Snapshot, whole *fabric.Topology) string {
	var text strings.Builder
	for _, node := range whole.Sorted() {
		fmt.Fprintln(&text, s.node(node.GUID))
		for lid := events.LID(0); node.IsSwitch() && lid < testLIDs; lid++ {
			text.WriteByte(byte(s.outPort(node.GUID, lid)))
		}
	}
	for _, mgid := range slices.SortedFunc(maps.Keys(s.groups), events.MGID.Compare) {
		g := s.groups[mgid]
		fmt.Fprintln(&text, g.Group, g.mlid, g.members.Items())
	}
	return text.String()
}

func randomEvent(random *rand.Rand, whole *fabric.Topology, state *projector.State) events.Body {
	nodes := whole.Sorted()
	node := nodes[random.IntN(len(nodes))]
	port := node.Ports[1]
	switch choice := random.IntN(10); {
	case choice == 0:
		return whole.Observation()
	case choice == 1:
		return &events.Observation{Gone: []events.GUID{node.GUID}}
	case choice == 2:
		return &events.Observation{Ports: []events.PortStatus{{PortID: port.PortID, State: events.Down}}}
	case choice == 3 && state.Plan.Live:
		return &events.Applied{Plan: state.Plan.Seq, Wave: state.Plan.Done + 1}
	case choice == 3:
		return &events.Plan{Basis: state.Seq, Waves: []events.Step{events.Activate}}
	case node.IsSwitch():
		first := events.LID(random.IntN(testLIDs - 600))
		run := events.Runs{{First: first, Ports: make([]events.Port, 1+random.IntN(600))}}
		for i := range run[0].Ports {
			run[0].Ports[i] = events.Port(random.IntN(8))
		}
		return &events.Observation{Tables: []events.TableChange{{Switch: node.GUID, Runs: run}}}
	}
	mgid := events.MGID{0xff, 0x12, 15: byte(random.IntN(2))}
	change := events.Membership{MGID: mgid, PortID: port.PortID, Join: events.JoinState(random.IntN(3))}
	return &events.Memberships{Created: []events.Group{{MGID: mgid}}, Changes: []events.Membership{change}}
}

func TestSnapshotsFollowTheFoldAndNeverChange(t *testing.T) {
	whole := shapes.Tree2(2, 1, 3, 1)
	for seed := range uint64(20) {
		random, f := rand.New(rand.NewPCG(seed, 0)), newFixture(projector.NewState())
		said := map[*Snapshot]string{}
		f.fold(whole.Observation())
		for range 60 {
			for range 1 + random.IntN(4) {
				f.fold(randomEvent(random, whole, f.state))
			}
			snapshot := f.snapshots.Snapshot(f.state, nil, false)
			said[snapshot] = dump(snapshot, whole)
			if said[snapshot] != dump(new(Builder).Snapshot(f.state, nil, false), whole) {
				t.Fatalf("seed %d: the snapshot at %d differs from one made from scratch", seed, f.state.Seq)
			}
			for guid, held := range f.state.LFTs {
				for lid := range events.LID(testLIDs) {
					if snapshot.outPort(guid, lid) != held.Port(lid) {
						t.Fatalf("seed %d: %v has another entry for LID %d", seed, guid, lid)
					}
				}
			}
		}
		for snapshot, text := range said {
			if dump(snapshot, whole) != text {
				t.Fatalf("seed %d: the snapshot at %d has changed since", seed, snapshot.seq)
			}
		}
	}
}

// BenchmarkSnapshot has 40,960 hosts. A repair changes the entries for one leaf's hosts in every switch.
func BenchmarkSnapshot(b *testing.B) {
	const lids, perLeaf = 45_000, 32
	f := newFixture(projector.NewState())
	f.fold(shapes.Tree3(40, 32).Observation())
	repair := new(events.Observation)
	for guid, node := range f.state.Topology.Nodes {
		if node.IsSwitch() {
			f.state.LFTs[guid] = fabric.BlankLFT(lids)
			runs := events.Runs{{First: 9000, Ports: slices.Repeat([]events.Port{events.Port(guid % 32)}, perLeaf)}}
			repair.Tables = append(repair.Tables, events.TableChange{Switch: guid, Runs: runs})
		}
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			new(Builder).Snapshot(f.state, nil, false)
		}
	})
	b.Run("fold-and-repair", func(b *testing.B) {
		f.publish()
		b.ReportAllocs()
		for b.Loop() {
			f.fold(repair)
			f.publish()
		}
	})
}
