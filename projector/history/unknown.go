package history

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// What befalls a node that the manager cannot reach, though it may be running.
const (
	WentOutOfSight ChangeKind = "went out of sight"
	CameInSight    ChangeKind = "came back in sight"
)

// StateUnknown is what listings give as the state of a port that is out of the manager's sight.
const StateUnknown events.PortState = "unknown"

// A sight is a whole topology, and the nodes of it that are only as they were last known.
type sight struct {
	*fabric.Topology
	unknown map[events.GUID]bool
}

func sightOf(s *projector.State) sight { return newSight(s.Topology, s.Unknown.Nodes) }

func newSight(reached *fabric.Topology, rest map[events.GUID]*fabric.Node) sight {
	s := sight{reached.Joined(rest), map[events.GUID]bool{}}
	for guid := range rest {
		if reached.Nodes[guid] == nil {
			s.unknown[guid] = true
		}
	}
	return s
}

// after returns the sight that an observation leaves.
func (s sight) after(seen *events.Observation) sight {
	t := s.Clone()
	t.Observe(seen)
	if seen.Unknown == nil {
		return sight{t, s.unknown}
	}
	return newSight(t, t.Split(seen.Unknown.Parts))
}

// CompareStates is Compare, and also tells what went out of the manager's sight or came back.
func CompareStates(before, after *projector.State) []Change {
	return compareSights(sightOf(before), sightOf(after))
}

func compareSights(before, after sight) []Change {
	if len(before.unknown)+len(after.unknown) == 0 {
		return Compare(before.Topology, after.Topology)
	}
	changes := differences(before.Topology, after.Topology)
	if own := ownCable(changes, after.Origin); own >= 0 {
		changes[own].Detail = ownCableDetail
	}
	sortChanges(changes)
	return slices.Concat(changes, onlyUnknownIn(after, before, WentOutOfSight), onlyUnknownIn(before, after, CameInSight))
}

// onlyUnknownIn lists the nodes that are unknown in one sight and seen in another. The first speaks for all.
func onlyUnknownIn(one, other sight, what ChangeKind) (changes []Change) {
	for guid := range one.unknown {
		if other.Nodes[guid] != nil && !other.unknown[guid] {
			changes = append(changes, Change{What: what, At: named(one.Topology, events.PortID{Node: guid}), Minor: true})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	sortChanges(changes)
	first := max(0, slices.IndexFunc(changes, func(c Change) bool { return one.Nodes[c.At.Node].IsSwitch() }))
	changes[first].Minor = false
	if len(changes) > 1 {
		changes[first].Detail = "with " + Counted(len(changes)-1, "more node", "more nodes")
	}
	return changes
}

// unseenSince returns since when a failure may have lasted that an observation finds in a part that was unknown.
func unseenSince(s *projector.State, changes []Change) (since time.Time, found bool) {
	failedUnseen := func(c Change) bool {
		return c.Failure() && s.Unknown.Has(c.At.PortID) && (c.Peer == NamedPort{} || s.Unknown.Has(c.Peer.PortID))
	}
	return s.Unknown.Since, slices.ContainsFunc(changes, failedUnseen)
}
