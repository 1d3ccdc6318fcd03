package simulation

// addresses does a story's command, if it is one of these:
func (s *story) addresses(verb string, args []string) bool { return false }
