package discovery_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

func sweepDue(s *fixture.Site) {
	s.Must(s.MADs.Listen(0))
	sweep, trigger := s.Discovery.Due(false)
	if sweep != nil {
		s.Must(s.RunSweep(sweep, trigger, 0))
	}
}

func TestAStandbyFindsEveryCableAndSendsNoSet(t *testing.T) {
	s := fixture.New(t)
	s.Master = false
	s.Discover()
	for _, node := range s.Cabling.Nodes {
		for _, want := range node.Ports {
			got := s.State.Topology.Port(want.PortID)
			if got == nil || got.Peer != want.Peer {
				t.Errorf("%v leads to %v, but the log has %+v", want.PortID, want.Peer, got)
			}
		}
	}
	if sets := s.Devices.Writes().Sets; sets > 0 {
		t.Errorf("%d Sets were sent", sets)
	}
}

func TestALightSweepThatFindsNothingPublishesNothing(t *testing.T) {
	s := fixture.Running(t)
	before := len(s.Events)
	s.Clock = s.Clock.Add(fixture.SweepInterval)
	sweepDue(s)
	if s.Discovery.Sweeps() != 1 || len(s.Events) != before {
		t.Fatalf("%d sweeps published %+v", s.Discovery.Sweeps(), s.Events[before:])
	}
}

func TestATrapIsFollowedWithNoTimeoutAndLoggedFirst(t *testing.T) {
	s := fixture.Running(t)
	before := len(s.Events)
	s.Cut("host00003", true)
	sweepDue(s)
	published := s.Events[before:]
	if len(published) != 2 || published[0].Kind() != new(events.Traps).Kind() {
		t.Fatalf("the events are %+v", published)
	}
	seen := published[1].(*events.Observation)
	if seen.Trigger != events.OnTrap || !slices.Equal(seen.Gone, []events.GUID{s.ID("host00003", 1).Node}) {
		t.Errorf("the observation is %+v", seen)
	}
	if lost := s.MADs.Stats.Lost.Load(); lost > 0 {
		t.Errorf("%d SMPs were lost", lost)
	}
}

func TestALightSweepFindsARestartThatSentNoTrap(t *testing.T) {
	s := fixture.Running(t)
	leaf := s.ID("leaf1", 0)
	lid := s.State.LIDs[leaf].LID
	s.Devices.Node(leaf.Node).Reboot()
	s.Clock = s.Clock.Add(fixture.SweepInterval)
	sweepDue(s)
	if port := s.State.LFTs[leaf.Node].Port(lid); port != events.NoRoute {
		t.Fatalf("the log still routes LID %d to port %d", lid, port)
	}
}

func TestWhatIsBehindACutIsUnknownAndNotGone(t *testing.T) {
	s := fixture.Running(t)
	s.Cut("leaf1:3", true)
	sweepDue(s)
	host := s.ID("host00003", 1).Node
	if s.State.Topology.Nodes[host] != nil || s.State.Unknown.Nodes[host] == nil {
		t.Fatalf("%d nodes are reached, and %d unknown", len(s.State.Topology.Nodes), len(s.State.Unknown.Nodes))
	}
}

func TestAPortThatKeepsFailingItsSetsIsLeftOut(t *testing.T) {
	s := fixture.Running(t)
	id := s.ID("host00003", 1)
	failures := 0
	for ; s.Subnet.Nodes[id.Node] != nil && failures < 10; failures++ {
		failed := []*subnet.Port{&s.Subnet.Nodes[id.Node].Ports[id.Port]}
		s.Must(s.RunSweep(s.Discovery.AfterFailure(failed), events.OnFailure, 0))
	}
	state := s.State.Topology.Port(s.Cabling.Port(id).Peer).State
	if failures != 3 || state != events.Unresponsive {
		t.Fatalf("after %d failures its switch port is %v", failures, state)
	}
}
