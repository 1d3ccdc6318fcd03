package simulation

// mastery does a story's command, if it is one of these:
func (s *story) mastery(verb string, args []string) bool { return false }
