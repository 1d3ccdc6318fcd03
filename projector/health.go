package projector

import "github.com/fabricctl/fabricctl/events"

// Health is what is known of cables that are going bad.
type Health struct{ Counted events.Seq }

func (s *State) foldHealth(event events.Event) {}

func (s *State) quarantined() []string { return nil }
