package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Quarantiner takes flapping cables out of use, and lets them back. It is ready for use when it is zero.
type Quarantiner struct {
	reviewed events.Seq // the plan after which quarantined cables were last found not to be needed
}

// Next returns the decision that is due, if any, and its cause.
// A cable is judged as it comes back, when no traffic is on it and no repair waits for it; and quarantines end only
// at rest. A cable that becomes a last path does not wait for that, since no plan excludes one.
func (q *Quarantiner) Next(s *projector.State, now time.Time) (*events.Quarantine, events.Seq) {
	switch {
	case s.AwaitsPlan():
		held := toHold(s)
		if len(held) > 0 {
			return &events.Quarantine{Held: held}, s.LastObservation()
		}
	case s.AtRest() && len(s.Quarantined) > 0:
		freed := q.toFreeAsNeeded(s)
		if len(freed) > 0 {
			return &events.Quarantine{Freed: freed}, s.Plan.Seq
		}
		freed = toFreeInTime(s, now)
		if len(freed) > 0 {
			return &events.Quarantine{Freed: freed}, s.Quarantined[freed[0].Cable].Seq
		}
	}
	return nil, 0
}

func toHold(s *projector.State) (verdicts []events.Verdict) {
	policy := s.Config.Flaps
	span := func(times []time.Time) time.Duration {
		return times[len(times)-1].Sub(times[len(times)-policy.Failures])
	}
	var flapping []fabric.Cable
	for cable, times := range s.Health.Failures {
		_, held := s.Quarantined[cable]
		port := s.Topology.Port(cable[0])
		back := port != nil && port.Peer == cable[1] && port.State == events.Waiting
		if back && !held && policy.Failures > 0 && len(times) >= policy.Failures && span(times) <= policy.Within {
			flapping = append(flapping, cable)
		}
	}
	if len(flapping) == 0 {
		return nil
	}
	slices.SortFunc(flapping, fabric.Cable.Compare)
	for _, cable := range Unused(s, slices.Concat(flapping, s.Quarantined.Cables())) {
		if slices.Contains(flapping, cable) {
			within := span(s.Health.Failures[cable]).Round(time.Millisecond)
			why := fmt.Sprintf("it failed %d times in %v", policy.Failures, within)
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: why})
		}
	}
	return verdicts
}

// Unused returns the cables that routes would do without, if these were the quarantined ones.
func Unused(s *projector.State, held []fabric.Cable) (cables []fabric.Cable) {
	g := fabric.NewGraph(s.Topology, s.DecidedLID)
	g.Prune(s.Topology)
	for _, t := range excluded(g, s, held) {
		cables = append(cables, t.cable(g))
	}
	return cables
}

func (q *Quarantiner) toFreeAsNeeded(s *projector.State) (verdicts []events.Verdict) {
	if q.reviewed == s.Plan.Seq {
		return nil
	}
	held := s.Quarantined.Cables()
	unused := Unused(s, held)
	for _, cable := range held {
		port := s.Topology.Port(cable[0])
		if port != nil && port.Peer == cable[1] && cable[0].Node != cable[1].Node && !slices.Contains(unused, cable) {
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: "it has become a last path", Needed: true})
		}
	}
	if len(verdicts) == 0 {
		q.reviewed = s.Plan.Seq
	}
	return verdicts
}

func toFreeInTime(s *projector.State, now time.Time) (verdicts []events.Verdict) {
	for _, cable := range s.Quarantined.Cables() {
		if policy := s.Config.Flaps; policy.Failures <= 0 {
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: "quarantines are turned off"})
		} else if now.Sub(s.Quarantined[cable].Failed) >= policy.Hold {
			why := fmt.Sprintf("it has not failed for %v", policy.Hold)
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: why})
		}
	}
	return verdicts
}
