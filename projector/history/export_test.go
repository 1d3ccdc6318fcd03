package history

// Drops returns those after an incident as they are kept up to date, and as a trace of every pair finds them.
func Drops(r *Record) (kept, traced map[Cause]int) {
	return r.drops.in(r.left.frame), r.left.frame.drops(nil)
}
