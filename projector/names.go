package projector

import "github.com/fabricctl/fabricctl/events"

func (s *State) foldNames(event events.Event) {
	if config, ok := event.Body.(*events.Config); ok {
		s.Topology.Rename(config.Names)
	}
}
