package simulation

// hosts does a story's command, if it is one of these:
func (s *story) hosts(verb string, args []string) bool { return false }
