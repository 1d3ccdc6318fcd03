package projector

import "github.com/fabricctl/fabricctl/events"

// DecidedLMC says that the router gave a port 2^LMC addresses, from its LID up.
func (s *State) DecidedLMC(end events.End) uint8 { return 0 }
