package projector

import "github.com/fabricctl/fabricctl/events"

func (s *State) foldNames(event events.Event) {}
