package projector_test

import (
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/statetest"
)

func feed(s *projector.State, body events.Body) { s.Apply(events.Event{Seq: s.Seq + 1, Body: body}) }

// withTree returns a converged ring whose MFTs have all cables between switches, and those entries.
func withTree() (s *projector.State, entries []events.MFTEntry) {
	ring := shapes.Torus([]int{3}, 1)
	seen := ring.Observation()
	for _, node := range ring.Sorted() {
		if node.IsSwitch() {
			entry := events.MFTEntry{Switch: node.GUID, MLID: events.FirstMLID, Ports: ring.Trunks(node.GUID)}
			seen.Branches = append(seen.Branches, entry)
		}
	}
	s = projector.NewState()
	feed(s, seen)
	feed(s, &events.Plan{Basis: s.Seq})
	return s, seen.Branches
}

func TestAPauseThatListsNoEntriesFoldsLikeOneThatDoes(t *testing.T) {
	var states []*projector.State
	for _, listed := range []bool{true, false} {
		s, entries := withTree()
		plan := &events.Plan{Basis: s.Seq, Waves: []events.Step{events.PauseMulticast}}
		if listed {
			for i := range entries {
				entries[i].Ports = events.PortMask{}
			}
			plan.MFTs = []events.MFTChange{{Wave: 1, Entries: entries}}
		}
		feed(s, plan)
		feed(s, &events.Applied{Plan: s.Seq, Wave: 1})
		states = append(states, s)
	}
	diff := statetest.Diff(states[0], states[1])
	if diff != "" || len(states[0].Multicast.Trees) > 0 {
		t.Fatalf("the MFTs have %v\n%s", states[0].Multicast.Trees, diff)
	}
}

func TestWhatEndsABackgroundPlan(t *testing.T) {
	type bodies = []events.Body
	start, entries := withTree()
	seq, first := start.Seq+1, entries[0].Switch
	took := func(count int) events.Body { return &events.TreesApplied{Trees: seq, Branches: count} }
	failed := &events.TreesApplied{Trees: seq, Branches: 1, Unsure: []events.GUID{first}, Why: "timeout"}
	for name, c := range map[string]struct {
		then               bodies
		left               int
		unsure, awaitsPlan bool
	}{
		"part of a wave":          {then: bodies{took(1)}, left: 2},
		"both waves":              {then: bodies{took(1), took(2), took(3)}},
		"more than was planned":   {then: bodies{took(4)}, left: 3},
		"a failure in the prune":  {then: bodies{failed}, unsure: true},
		"a failure in the graft":  {then: bodies{took(3), failed}, left: 2, unsure: true},
		"another background plan": {then: bodies{&events.Trees{Basis: seq, Graft: entries[:1]}}, left: 3},
		"any other plan":          {then: bodies{&events.Plan{Basis: seq}}},
		"an observation":          {then: bodies{&events.Observation{}}, awaitsPlan: true},
	} {
		s, _ := withTree()
		feed(s, &events.Trees{Basis: s.Seq, Prune: entries, Graft: entries})
		for _, body := range c.then {
			feed(s, body)
		}
		left := len(s.MFTPlan.NextMFTs())
		unsure := s.Multicast.Trees[events.FirstMLID][first].Has(fabric.Unacknowledged)
		if left != c.left || unsure != c.unsure || s.Converged() == c.awaitsPlan {
			t.Errorf("after %s, %d entries are left; unsure: %t, converged: %t", name, left, unsure, s.Converged())
		}
	}
}

func TestEvenAVoidDecisionAnswersAJoin(t *testing.T) {
	s, entries := withTree()
	s.Apply(events.Event{Seq: s.Seq + 1, Header: events.Header{Time: time.Unix(1, 0)}, Body: &events.Memberships{}})
	feed(s, &events.Trees{Graft: entries})
	if !s.Multicast.Asked.IsZero() || s.UnderWay() != nil {
		t.Fatalf("asked at %v, with %+v under way", s.Multicast.Asked, s.UnderWay())
	}
}
