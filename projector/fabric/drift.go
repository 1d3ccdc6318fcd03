package fabric

import "github.com/fabricctl/fabricctl/events"

// A Rewrite is a change of one entry of Routes.
type Rewrite struct {
	Switch  Switch
	LID     events.LID
	Was, Is events.Port
}

// Drift is the entries of Routes that are not as someone last knew them, each once.
type Drift []Rewrite

// Undo writes the entries as they were.
func (d Drift) Undo(routes Routes) {
	for _, r := range d {
		routes[r.Switch][r.LID] = r.Was
	}
}

// Redo writes the entries as they are.
func (d Drift) Redo(routes Routes) {
	for _, r := range d {
		routes[r.Switch][r.LID] = r.Is
	}
}
