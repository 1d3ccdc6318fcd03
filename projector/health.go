package projector

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Health is what is known of cables that are going bad.
type Health struct {
	Failures map[fabric.Cable][]time.Time // of cables between switches: the latest that the flap policy counts
	Held     map[fabric.Cable]Hold        // in quarantine
	Judged   events.Seq                   // the latest event that began or ended a quarantine

	Former map[events.PortID]Former // by a switch's port whose link is down, or slower than it was
}

// A Hold is one cable's quarantine.
type Hold struct {
	Seq    events.Seq // that decided it
	Failed time.Time  // when the cable last did
}

// HeldCables returns the quarantined cables in order.
func (h *Health) HeldCables() []fabric.Cable {
	return slices.SortedFunc(maps.Keys(h.Held), fabric.Cable.Compare)
}

func (s *State) foldHealth(event events.Event) {
	switch body := event.Body.(type) {
	case *events.Observation:
		s.countFailures(body)
		s.rememberLinks(body)
	case *events.Quarantine:
		for _, verdict := range body.Held {
			put(&s.Health.Held, verdict.Cable, Hold{s.Seq, s.Stamp.UTC()})
			s.Health.Judged, s.Redrained = s.Seq, s.Seq
		}
		for _, verdict := range body.Freed {
			s.free(verdict.Cable, verdict.Needed)
		}
	case *events.Release:
		for _, cable := range body.Cables {
			s.free(cable, false)
		}
	}
}

func put[Key comparable, Value any](m *map[Key]Value, key Key, value Value) {
	if *m == nil {
		*m = map[Key]Value{}
	}
	(*m)[key] = value
}

// free ends a quarantine. That calls for a plan unless the cable is down, or was needed and so is in use already.
func (s *State) free(cable fabric.Cable, needed bool) {
	if _, held := s.Health.Held[cable]; !held {
		return
	}
	delete(s.Health.Held, cable)
	if needed {
		return
	}
	delete(s.Health.Failures, cable)
	if port := s.Topology.Port(cable[0]); port != nil && port.Peer == cable[1] {
		s.Health.Judged, s.Redrained, s.Undrained = s.Seq, s.Seq, s.Seq
	}
}

// countFailures notes the cables between switches that went down or started again by themselves. A switch that leaves or
// reboots explains its own, and also those just before, since its links need not be seen to fall together.
func (s *State) countFailures(seen *events.Observation) {
	h, policy, now := &s.Health, s.Config.Flaps, s.Stamp.UTC()
	if policy.Failures <= 0 {
		h.Failures = nil
		return
	}
	failed, restarted := s.failedTrunks(seen)
	for _, cable := range failed {
		times := append(h.Failures[cable], now)
		put(&h.Failures, cable, times[max(0, len(times)-policy.Failures):])
		if hold, held := h.Held[cable]; held && !restarted[cable[0].Node] && !restarted[cable[1].Node] {
			h.Held[cable] = Hold{hold.Seq, now}
		}
	}
	maps.DeleteFunc(h.Failures, func(cable fabric.Cable, times []time.Time) bool {
		return restarted[cable[0].Node] || restarted[cable[1].Node] || now.Sub(times[len(times)-1]) > policy.Within
	})
}

// failedTrunks returns the cables between switches that failed, and the switches that left, forgot their LID or lost
// every link.
func (s *State) failedTrunks(seen *events.Observation) (failed []fabric.Cable, restarted map[events.GUID]bool) {
	t, fell := s.Topology, map[events.PortID]bool{}
	restarted = map[events.GUID]bool{}
	for _, guid := range seen.Gone {
		restarted[guid] = true
	}
	for _, now := range seen.Ports {
		switch was := t.Port(now.PortID); {
		case was == nil || !t.Nodes[now.Node].IsSwitch():
		case now.Port == 0 && was.LID != 0 && now.LID == 0:
			restarted[now.Node] = true
		case was.Cabled() && (now.State == events.Down || was.State == events.Active && now.State == events.Waiting):
			peer := t.Nodes[was.Peer.Node]
			fell[now.PortID] = true
			if peer != nil && peer.IsSwitch() && !fell[was.Peer] {
				failed = append(failed, fabric.CableAt(was))
			}
		}
	}
	stands := func(port events.PortStatus) bool { return port.Cabled() && !fell[port.PortID] }
	for _, cable := range failed {
		for _, end := range cable {
			restarted[end.Node] = restarted[end.Node] || !slices.ContainsFunc(t.Nodes[end.Node].Ports, stands)
		}
	}
	return failed, restarted
}

func (s *State) quarantined() (cables []string) {
	for _, cable := range s.Health.HeldCables() {
		cables = append(cables, fmt.Sprintf("%s, by event %d", s.Topology.CableName(cable), s.Health.Held[cable].Seq))
	}
	return cables
}
