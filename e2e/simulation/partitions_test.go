package simulation

// partitions does a story's command, if it is one of these:
func (s *story) partitions(verb string, args []string) bool { return false }
