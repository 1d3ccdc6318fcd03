package projector

import "github.com/fabricctl/fabricctl/events"

func (s *State) foldMastery(event events.Event) {
	if seen, ok := event.Body.(*events.Observation); ok && seen.Trigger == events.OnStart {
		s.Started = s.Seq
	}
}
