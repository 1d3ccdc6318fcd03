package projector

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// AdaptiveRouting is what an observer must say of the tables that it reads.
const AdaptiveRouting = "under adaptive routing, switches also use ways that these tables do not show"

func (s *State) foldMastery(event events.Event) {
	switch body := event.Body.(type) {
	case *events.Config:
		s.Finding = nil
	case *events.Observation:
		s.Finding = body.Finding
		if body.Trigger == events.OnStart {
			s.Started, s.Keys = s.Seq, body.Keys
		}
	}
}

// Warnings puts the finding on another manager's tables into words.
func (s *State) Warnings() (warnings []string) {
	if s.Finding == nil {
		return nil
	}
	if s.Finding.Unreachable > 0 {
		warnings = append(warnings, fmt.Sprintf("%d ordered pairs of host ports are unreachable", s.Finding.Unreachable))
	}
	var loop []string
	for _, end := range s.Finding.Loop {
		loop = append(loop, s.Topology.PortName(end))
	}
	if loop != nil {
		warnings = append(warnings, "a credit loop can deadlock traffic, unless its paths are on different lanes: "+strings.Join(loop, ", "))
	}
	return warnings
}

// SetAside names the drained ports and the quarantined cables, which no device knows of.
func (s *State) SetAside() string {
	var names []string
	for _, end := range slices.SortedFunc(maps.Keys(s.Drained), events.PortID.Compare) {
		names = append(names, s.Topology.PortName(end)+" (drained)")
	}
	for _, cable := range s.Health.HeldCables() {
		names = append(names, s.Topology.CableName(cable)+" (quarantined)")
	}
	return strings.Join(names, ", ")
}
