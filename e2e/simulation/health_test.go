package simulation

// health does a story's command, if it is one of these:
func (s *story) health(verb string, args []string) bool { return false }
