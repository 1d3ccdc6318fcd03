package projector_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/statetest"
)

func TestFoldsShareTheirPortsAndNeverEditThem(t *testing.T) {
	cabling := shapes.Tree2(4, 2, 2, 1)
	adapter := cabling.Sorted()[slices.IndexFunc(cabling.Sorted(), (*fabric.Node).IsHost)]
	host := adapter.Ports[1]
	leaf := cabling.Nodes[host.Peer.Node]
	log := []events.Body{
		cabling.Observation(),
		&events.Plan{
			Basis: 1, Waves: []events.Step{events.Address, events.Activate},
			LIDs: []events.Assignment{{PortID: host.PortID, LID: 7}},
		},
		&events.Applied{Plan: 2, Wave: 1},
		&events.Applied{Plan: 2, Wave: 2},
		&events.Observation{Ports: []events.PortStatus{{PortID: leaf.Ports[len(leaf.Ports)-1].PortID}}},
		&events.Observation{Unknown: &events.Unknown{Parts: []events.GUID{leaf.GUID}}},
	}
	ahead, behind, alone := projector.NewState(), projector.NewState(), projector.NewState()
	pool := new(fabric.PortPool)
	projector.SharePorts(ahead, pool)
	projector.SharePorts(behind, pool)
	for i, body := range log {
		event := events.Event{Seq: events.Seq(i + 1), Body: body}
		ahead.Apply(event)
		for guid, node := range behind.Topology.Nodes {
			if !slices.Equal(node.Ports, alone.Topology.Nodes[guid].Ports) {
				t.Fatalf("event %d has changed %s in a state that has not folded it", event.Seq, node.Name())
			}
		}
		behind.Apply(event)
		alone.Apply(event)
		for guid, node := range behind.Topology.Nodes {
			if len(behind.Unknown.Nodes) == 0 && &node.Ports[0] != &ahead.Topology.Nodes[guid].Ports[0] {
				t.Fatalf("after event %d there are two copies of the ports of %s", event.Seq, node.Name())
			}
		}
	}
	if port := behind.LastKnown().Port(host.PortID); port.LID != 7 || port.State != events.Active {
		t.Errorf("the host's port is %+v", port)
	}
}

func TestASnapshotInManyPiecesIsRestoredWhole(t *testing.T) {
	s, seen := projector.NewState(), shapes.Tree2(30, 2, 20, 1).Observation()
	for i, node := range seen.Nodes {
		runs := events.Runs{}.Add(events.LID(i+1), 1)
		seen.Tables = append(seen.Tables, events.TableChange{Switch: node.GUID, Runs: runs})
	}
	s.Apply(events.Event{Seq: 1, Body: seen})
	packed, err := s.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	restored, err := projector.Restore(packed)
	if err != nil {
		t.Fatal(err)
	}
	if diff := statetest.Diff(s, restored); diff != "" {
		t.Error(diff)
	}
	if _, err := projector.Restore(packed[:len(packed)/2]); err == nil {
		t.Error("half a snapshot was restored")
	}
}
