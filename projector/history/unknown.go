package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// What happens to a node that the manager cannot reach, though it may be running.
const (
	WentOutOfSight ChangeKind = "went out of sight"
	CameInSight    ChangeKind = "came back in sight"
)

// StateUnknown is what listings give as the state of a port that is out of the manager's sight.
const StateUnknown events.PortState = "unknown"

// A knownTopology is a whole topology, and the nodes of it that are only as they were last known.
type knownTopology struct {
	*fabric.Topology
	unknown map[events.GUID]bool
}

func knownOf(s *projector.State) knownTopology {
	return newKnownTopology(s.Topology, projector.Remembered(s))
}

func newKnownTopology(reached *fabric.Topology, rest map[events.GUID]*fabric.Node) knownTopology {
	s := knownTopology{reached.Joined(rest), map[events.GUID]bool{}}
	for guid := range rest {
		if reached.Nodes[guid] == nil {
			s.unknown[guid] = true
		}
	}
	return s
}

// after returns what an observation leaves, and the nodes that it may have changed.
func (s knownTopology) after(seen *events.Observation) (_ knownTopology, changed []events.GUID) {
	if seen.Unknown != nil && len(seen.Unknown.Parts) > 0 {
		t := s.Clone()
		t.Observe(seen)
		after := newKnownTopology(t, t.Split(seen.Unknown.Parts))
		return after, changedNodes(s.Topology, after.Topology)
	}
	t := &fabric.Topology{Nodes: maps.Clone(s.Nodes), Origin: s.Origin, Aliases: s.Aliases}
	changed = observedNodes(seen)
	for _, guid := range changed {
		if node := t.Nodes[guid]; node != nil {
			t.Nodes[guid] = node.Clone()
		}
	}
	t.Observe(seen)
	if seen.Unknown == nil {
		return knownTopology{t, s.unknown}, changed
	}
	return knownTopology{Topology: t}, changed
}

// observedNodes returns each node that an observation tells of, once.
func observedNodes(seen *events.Observation) []events.GUID {
	nodes := slices.Clone(seen.Gone)
	for _, node := range seen.Nodes {
		nodes = append(nodes, node.GUID)
	}
	for _, port := range seen.Ports {
		nodes = append(nodes, port.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// CompareStates returns the changes to nodes, cables and LIDs, the worst first, and then what went out of the
// manager's sight or came back.
func CompareStates(before, after *projector.State) []Change {
	was, is := knownOf(before), knownOf(after)
	return compareKnown(was, is, changedNodes(was.Topology, is.Topology))
}

func compareKnown(before, after knownTopology, nodes []events.GUID) []Change {
	changes := differences(before.Topology, after.Topology, nodes)
	if len(before.unknown)+len(after.unknown) == 0 {
		attributeToOwnCable(changes, cmp.Or(before.Origin, after.Origin))
	} else if own := ownCable(changes, after.Origin); own >= 0 {
		changes[own].Detail = ownCableDetail
	}
	sortChanges(changes)
	went, came := onlyUnknownIn(after, before, WentOutOfSight), onlyUnknownIn(before, after, CameInSight)
	return slices.Concat(changes, went, came)
}

// onlyUnknownIn lists the nodes that are unknown in one topology and seen in another. Only the first is major.
func onlyUnknownIn(one, other knownTopology, what ChangeKind) (changes []Change) {
	for guid := range one.unknown {
		if other.Nodes[guid] != nil && !other.unknown[guid] {
			node := named(one.Topology, events.PortID{Node: guid})
			changes = append(changes, Change{What: what, At: node, Minor: true})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	sortChanges(changes)
	first := max(0, slices.IndexFunc(changes, func(c Change) bool { return one.Nodes[c.At.Node].IsSwitch() }))
	changes[first].Minor = false
	if len(changes) > 1 {
		changes[first].Detail = "with " + english.Plural(len(changes)-1, "more node", "more nodes")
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
