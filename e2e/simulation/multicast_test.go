package simulation

// multicast does a story's command, if it is one of these:
func (s *story) multicast(verb string, args []string) bool { return false }

// requireSafeTrees holds after every write.
func (w *world) requireSafeTrees() {}

// requireSoundTrees holds at rest.
func (w *world) requireSoundTrees() {}
