package router_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

func hostPort(t *fabric.Topology, place string) *events.PortStatus {
	cables, _ := t.Cables(place)
	if t.Nodes[cables[0][0].Node].IsSwitch() {
		return t.Port(cables[0][1])
	}
	return t.Port(cables[0][0])
}

func withCapacity(t *fabric.Topology, entries int) *fabric.Topology {
	spine, _ := t.Find("spine0")
	spine.Capacity = entries
	return t
}

func TestLIDsOfARunningFabricAreKept(t *testing.T) {
	tree := withCapacity(shapes.Tree2(2, 1, 3, 1), 1024)
	kept, twin := hostPort(tree, "leaf0:1"), hostPort(tree, "leaf0:2")
	otherTwin, high := hostPort(tree, "leaf1:1"), hostPort(tree, "leaf1:2")
	kept.LID, kept.LMC, twin.LID, otherTwin.LID, high.LID = 1000, 2, 7, 7, 1024
	now := upWorld(t, tree, auto).State().Topology
	port := now.Port(kept.PortID)
	if port.LID != 1000 || port.LMC != 2 || port.Manager != now.Port(now.Origin).LID {
		t.Errorf("a port with a valid LID is now %+v", port)
	}
	a, b := now.Port(twin.PortID).LID, now.Port(otherTwin.PortID).LID
	if a != 7 || b == 7 {
		t.Errorf("two ports with LID 7 now have %d and %d", a, b)
	}
	lid := now.Port(high.PortID).LID
	if lid >= 1024 {
		t.Errorf("LID %d does not fit the smallest LFT", lid)
	}
}

func TestASwitchAndItsHostsHaveConsecutiveLIDs(t *testing.T) {
	for _, v := range upWorld(t, shapes.Shuffle(shapes.Tree2(5, 2, 4, 1), 1), auto).graph().Switches {
		for i, host := range v.Hosts {
			if host.LID != v.LID+1+events.LID(i) {
				t.Errorf("host %d of the switch with LID %d has LID %d", i, v.LID, host.LID)
			}
		}
	}
}

func TestAnAbsentPortLosesItsLIDOnlyWhenNoneIsFree(t *testing.T) {
	w := newWorld(t, withCapacity(shapes.Tree2(2, 1, 3, 1), 1+8), auto)
	w.set(true, w.at("leaf1:1", "leaf1:2")...)
	w.settle()
	away := hostPort(w.whole, "leaf0:2").PortID
	lid := w.State().LIDs[away].LID
	w.set(true, w.at("leaf0:2")...)
	w.set(false, w.at("leaf1:1")...)
	w.settle()
	if w.State().LIDs[away].LID != lid {
		t.Fatalf("LID %d was taken while another was free", lid)
	}
	w.set(false, w.at("leaf1:2")...)
	w.settle()
	lids := w.State().LIDs
	if lids[away].LID != 0 || lids[hostPort(w.whole, "leaf1:2").PortID].LID != lid {
		t.Fatalf("LID %d was not reused: %v", lid, lids[hostPort(w.whole, "leaf1:2").PortID])
	}
}

func TestMorePortsThanLIDsAreRefused(t *testing.T) {
	plan, err := whatif.Rehearse(withCapacity(shapes.Tree2(2, 1, 3, 1), 9), auto).Settle()
	if err == nil || !strings.Contains(err.Error(), "9 ports need a LID") || len(plan.Waves)+len(plan.LIDs) > 0 {
		t.Fatalf("got %+v and error %v", plan, err)
	}
}

func TestAHostThatMovesKeepsItsLID(t *testing.T) {
	w := newWorld(t, shapes.Tree2(3, 2, 2, 1), auto)
	w.set(true, w.at("leaf2:1")...)
	w.settle()
	host, socket := *w.State().Topology.Port(hostPort(w.whole, "leaf0:2").PortID), hostPort(w.whole, "leaf2:1").Peer
	host.Peer, host.State = socket, events.Waiting
	// The old leaf has not yet been read again, and still claims the host.
	plugged := events.PortStatus{PortID: socket, Peer: host.PortID, State: events.Waiting}
	w.Feed(&events.Observation{Ports: []events.PortStatus{host, plugged}})
	_, err := w.Settle()
	if err != nil {
		t.Fatal(err)
	}
	s := w.State()
	if s.LIDs[host.PortID].LID != host.LID || s.LFTs[socket.Node].Port(host.LID) != socket.Port {
		t.Fatalf("LID %d is now %d, and its new leaf sends it to port %d",
			host.LID, s.LIDs[host.PortID].LID, s.LFTs[socket.Node].Port(host.LID))
	}
}

func TestClashesAtATakeoverAreSettledAndNoted(t *testing.T) {
	w := upWorld(t, withCapacity(shapes.Tree2(2, 1, 3, 1), 1024), auto)
	running := w.State().Topology.Clone()
	onRecord := hostPort(running, "leaf1:1")
	hostPort(running, "leaf0:1").LID = onRecord.LID
	hostPort(running, "leaf0:2").LMC = 1 // with LID 3
	hostPort(running, "leaf0:3").LID = 2000
	hostPort(running, "leaf1:2").LID = 0xFFFF
	startOn(w, running, w.State().LFTs)
	plan, _ := w.settle()
	if want := []string{
		"host00000:1 had LID 6 and gets LID 2, since host00003:1 has LID 6",
		"host00001:1 had LIDs 3 to 4 and gets LID 3, since a range must begin at a multiple of its size",
		"host00002:1 had LID 2000 and gets LID 4, since the smallest LFT ends at LID 1023",
		"and 1 more ports change their LIDs",
	}; !slices.Equal(plan.Notes, want) {
		t.Errorf("the notes are %q", plan.Notes)
	}
}

func TestRangesLeaveALIDForEveryPort(t *testing.T) {
	w := newWorld(t, withCapacity(shapes.Tree2(2, 1, 3, 1), 16), events.Config{LMC: 2})
	w.observe()
	plan, _ := w.settle()
	if len(plan.LIDs) != 9 || !notes(plan, "no range of 4 LIDs is left for 4 ports") {
		t.Fatalf("gave %v, with the notes %q", plan.LIDs, plan.Notes)
	}
}

func TestANewHostWithAStaleLIDGetsARange(t *testing.T) {
	tree := shapes.Tree2(2, 1, 3, 1)
	stale := hostPort(tree, "leaf0:2")
	stale.LID = 100
	port := upWorld(t, tree, events.Config{LMC: 2}).State().Topology.Port(stale.PortID)
	if port.LMC != 2 {
		t.Errorf("it has %v", fabric.HeldLID(port))
	}
}
