package router

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// quarantine applies the flap policy. A cable is judged as it comes back, when no traffic is on it and no repair
// waits for it; and quarantines end only at rest. A cable that becomes a last path does not wait for that, since
// no plan shuns one.
func (r *Router) quarantine(now time.Time) (*events.Quarantine, events.Seq) {
	switch s := r.state; {
	case s.AwaitsPlan():
		if held := r.toHold(); len(held) > 0 {
			return &events.Quarantine{Held: held}, s.Observed
		}
	case s.AtRest() && len(s.Health.Held) > 0:
		if freed := r.toFreeAsNeeded(); len(freed) > 0 {
			return &events.Quarantine{Freed: freed}, s.Plan.Seq
		}
		if freed := toFreeInTime(s, now); len(freed) > 0 {
			return &events.Quarantine{Freed: freed}, s.Health.Held[freed[0].Cable].Seq
		}
	}
	return nil, 0
}

func (r *Router) toHold() (verdicts []events.Verdict) {
	s, policy := r.state, r.state.Config.Flaps
	span := func(times []time.Time) time.Duration {
		return times[len(times)-1].Sub(times[len(times)-policy.Failures])
	}
	var flapping []fabric.Cable
	for cable, times := range s.Health.Failures {
		_, held := s.Health.Held[cable]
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
	for _, cable := range spare(s, slices.Concat(flapping, s.Health.HeldCables())) {
		if slices.Contains(flapping, cable) {
			why := fmt.Sprintf("it failed %d times in %v", policy.Failures, span(s.Health.Failures[cable]).Round(time.Millisecond))
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: why})
		}
	}
	return verdicts
}

// spare returns the cables that routes would do without, if these were the quarantined ones.
func spare(s *projector.State, held []fabric.Cable) (cables []fabric.Cable) {
	g := fabric.NewGraph(s.Topology, s.DecidedLID)
	g.Prune(s.Topology)
	for _, t := range shunnedWith(g, s, held) {
		cables = append(cables, t.cable(g))
	}
	return cables
}

func (r *Router) toFreeAsNeeded() (verdicts []events.Verdict) {
	s := r.state
	if r.reviewed == s.Plan.Seq {
		return nil
	}
	held := s.Health.HeldCables()
	unused := spare(s, held)
	for _, cable := range held {
		port := s.Topology.Port(cable[0])
		if port != nil && port.Peer == cable[1] && cable[0].Node != cable[1].Node && !slices.Contains(unused, cable) {
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: "it has become a last path", Needed: true})
		}
	}
	if len(verdicts) == 0 {
		r.reviewed = s.Plan.Seq
	}
	return verdicts
}

func toFreeInTime(s *projector.State, now time.Time) (verdicts []events.Verdict) {
	for _, cable := range s.Health.HeldCables() {
		if policy := s.Config.Flaps; policy.Failures <= 0 {
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: "quarantines are turned off"})
		} else if now.Sub(s.Health.Held[cable].Failed) >= policy.Hold {
			verdicts = append(verdicts, events.Verdict{Cable: cable, Why: fmt.Sprintf("it has not failed for %v", policy.Hold)})
		}
	}
	return verdicts
}

func tellQuarantine(logger *slog.Logger, seq events.Seq, s *projector.State, decided *events.Quarantine) {
	for _, verdict := range decided.Held {
		logger.Warn("a cable is quarantined", "seq", seq, "cable", s.Topology.CableName(verdict.Cable), "why", verdict.Why)
	}
	for _, verdict := range decided.Freed {
		logger.Info("a cable is released", "seq", seq, "cable", s.Topology.CableName(verdict.Cable), "why", verdict.Why)
	}
}
