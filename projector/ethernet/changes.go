package ethernet

import (
	"cmp"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// A LinkChange is a cable that went down or came back. A link to hosts has no second end.
type LinkChange struct {
	Cable Cable
	Up    bool
}

// LinkChanges returns what the next event does to the links that are known, failures first.
func (s *State) LinkChanges(seen *events.Ethernet) (changes []LinkChange) {
	if len(seen.Switches)+len(seen.Gone) == 0 {
		return nil
	}
	next := NewState()
	for name, sw := range s.Switches {
		next.Switches[name] = &Switch{EthernetSwitch: sw.EthernetSwitch, Bridged: sw.Bridged}
	}
	next.Apply(events.Event{Body: &events.Ethernet{Imported: seen.Imported, Gone: seen.Gone, Switches: seen.Switches}})
	after := next.Wiring().states()
	for cable, was := range s.Wiring().states() {
		// A link with one end also vanishes when its other end becomes known.
		if is, kept := after[cable]; is != was && (kept || cable[1].Switch != "") {
			changes = append(changes, LinkChange{cable, is})
		}
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(changes, func(a, b LinkChange) int { return cmp.Or(rank[a.Up]-rank[b.Up], a.Cable[0].Compare(b.Cable[0])) })
	return changes
}

func (w *Wiring) states() map[Cable]bool {
	up := map[Cable]bool{}
	for _, j := range w.all {
		if j.peer == nil {
			up[Cable{j.end()}] = j.Up
		} else if j.of.Name < j.peer.of.Name {
			up[Cable{j.end(), j.peer.end()}] = j.live()
		}
	}
	return up
}
