package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Quarantiner takes cables that flap or keep making errors out of use, and lets them back. It is ready for use when
// it is zero.
type Quarantiner struct {
	reviewed events.Seq                 // the plan after which quarantined cables were last found not to be needed
	spared   map[fabric.Cable]time.Time // the report of errors after which each was left in use
}

// Next returns the decision that is due, if any, and its cause.
// A cable is judged as it comes back, when no traffic is on it and no repair waits for it; and quarantines end only
// at rest. A cable that becomes a last path does not wait for that, since no plan excludes one.
// One that makes errors carries traffic, so it is judged at rest, and seamless says whether that can leave it.
func (q *Quarantiner) Next(
	s *projector.State, now time.Time, seamless func(fabric.Cable) bool,
) (*events.Quarantine, events.Seq) {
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
	if len(s.Troubles.Errors) > 0 && s.Converged() && s.UnderWay() == nil && s.Config.Flaps.Failures > 0 {
		held := q.toHoldForErrors(s, now, seamless)
		if len(held) > 0 {
			return &events.Quarantine{Held: held}, s.Seq
		}
	}
	return nil, 0
}

// toHoldForErrors returns at most one cable, the one with the most errors first. Each is judged once for each report.
func (q *Quarantiner) toHoldForErrors(
	s *projector.State, now time.Time, seamless func(fabric.Cable) bool,
) []events.Verdict {
	errors := s.Troubles.Errors
	maps.DeleteFunc(q.spared, func(cable fabric.Cable, at time.Time) bool { return !errors[cable].Latest.Equal(at) })
	var erring []fabric.Cable
	for cable, counts := range errors {
		if counts.Persist(now) && s.Quarantined[cable].Seq == 0 && q.spared[cable].IsZero() {
			erring = append(erring, cable)
		}
	}
	if len(erring) == 0 {
		return nil
	}
	slices.SortFunc(erring, func(a, b fabric.Cable) int {
		return cmp.Or(cmp.Compare(errors[b].Total(), errors[a].Total()), a.Compare(b))
	})
	if q.spared == nil {
		q.spared = map[fabric.Cable]time.Time{}
	}
	spent, most := projector.ErrorBudget(s)
	for _, cable := range erring {
		if spent >= most || !projector.CanSpare(s, cable) {
			q.spared[cable] = errors[cable].Latest
			continue
		}
		if joinsNothing(s, cable) && seamless(cable) {
			why := fmt.Sprintf("it has counted errors in %d reports in a row", errors[cable].Reports)
			return []events.Verdict{{Cable: cable, Why: why, Errors: true}}
		}
		q.spared[cable] = errors[cable].Latest
		break // each trial reads the whole fabric, and a repair must not wait for one of every cable
	}
	return nil
}

// joinsNothing says whether routes could do without a cable, and still without all those that they avoid now.
func joinsNothing(s *projector.State, cable fabric.Cable) bool {
	held := s.Quarantined.Cables()
	return len(Unused(s, append(held, cable))) > len(Unused(s, held))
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
		} else if hold := s.Quarantined[cable]; now.Sub(hold.Failed) >= policy.Hold {
			why := fmt.Sprintf("it has not failed for %v", policy.Hold)
			counts, erring := s.Troubles.Errors[cable]
			if hold.Errors && erring && !counts.Over(now) {
				continue
			}
			if hold.Errors {
				why = "its errors have stopped"
			}
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: why})
		}
	}
	return verdicts
}
