package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// ChangeKind is what happened to a node, a port or a cable.
type ChangeKind string

// The kinds of change.
const (
	Left             ChangeKind = "left"
	WentDown         ChangeKind = "went down"
	WasReset         ChangeKind = "was reset" // the link is back already, and waits to be activated
	WentUnresponsive ChangeKind = "went silent"
	Appeared         ChangeKind = "appeared"
	CameUp           ChangeKind = "came up"
	NewRate          ChangeKind = "changed its rate"
	NewName          ChangeKind = "changed its name"
	NewLID           ChangeKind = "changed its LID"
	WasDrained       ChangeKind = "was drained"
	WasUndrained     ChangeKind = "was undrained"

	IsSlow         ChangeKind = "runs slow"
	HasDuplicate   ChangeKind = "leads to a duplicate GUID"
	HasLoopback    ChangeKind = "leads back to itself"
	HadErrors      ChangeKind = "had errors"
	WasQuarantined ChangeKind = "was quarantined"
	WasReleased    ChangeKind = "was released"
)

// bySeverity is the kinds, the worst first.
var bySeverity = []ChangeKind{
	Left, WentDown, WasReset, WentUnresponsive, HasDuplicate, HasLoopback,
	Appeared, CameUp, NewRate, NewName, NewLID,
}

// A Change is one difference between two topologies. Port 0 stands for a whole node.
type Change struct {
	What   ChangeKind `json:"what"`
	At     NamedPort  `json:"at"`
	Peer   NamedPort  `json:"peer,omitzero"` // the other end of a cable
	Detail string     `json:"detail,omitzero"`
	Minor  bool       `json:"minor,omitzero"` // it follows from another, as a cable goes with its switch
}

// Place names the node, port or cable.
func (c Change) Place() string {
	if c.Peer == (NamedPort{}) {
		return c.At.String()
	}
	return fmt.Sprintf("%v - %v", c.At, c.Peer)
}

func (c Change) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Place(), c.What, c.Detail))
}

// Failure says whether something was lost.
func (c Change) Failure() bool {
	return slices.Contains([]ChangeKind{Left, WentDown, WasReset, WentUnresponsive, HasDuplicate}, c.What)
}

// differences returns the changes to the cables and LIDs of some nodes, and which of those came or went.
func differences(before, after *fabric.Topology, nodes []events.GUID) []Change {
	changes := missing(before, after, nodes, Left, WentDown)
	changes = append(changes, missing(after, before, nodes, Appeared, CameUp)...)
	for _, guid := range nodes {
		if was, is := before.Nodes[guid], after.Nodes[guid]; was != nil && is != nil {
			changes = append(changes, altered(after, was, is)...)
		}
	}
	return changes
}

// changedNodes returns those that two topologies do not share.
func changedNodes(before, after *fabric.Topology) (nodes []events.GUID) {
	for guid, node := range before.Nodes {
		if after.Nodes[guid] != node {
			nodes = append(nodes, guid)
		}
	}
	for guid := range after.Nodes {
		if before.Nodes[guid] == nil {
			nodes = append(nodes, guid)
		}
	}
	return nodes
}

func sortChanges(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(bySeverity, a.What), slices.Index(bySeverity, b.What)),
			cmp.Compare(a.At.Name, b.At.Name), a.At.Compare(b.At.PortID))
	})
}

const ownCableDetail = "(the manager's own cable)"

// ownCable returns the index of the change in which the manager's cable went or came, or -1.
func ownCable(changes []Change, origin events.PortID) int {
	return slices.IndexFunc(changes, func(c Change) bool {
		return (c.What == WentDown || c.What == CameUp) && (c.At.PortID == origin || c.Peer.PortID == origin)
	})
}

// attributeToOwnCable makes the manager's own cable, if that went or came, the cause of all else: what lies behind it
// is out of sight, and may be well.
func attributeToOwnCable(changes []Change, origin events.PortID) {
	own := ownCable(changes, origin)
	if own < 0 {
		return
	}
	for i := range changes {
		changes[i].Minor = i != own
	}
	changes[own].Detail = ownCableDetail
}

// missing returns the nodes and cables of one topology that another lacks.
func missing(t, other *fabric.Topology, nodes []events.GUID, ofNode, ofCable ChangeKind) (changes []Change) {
	for _, guid := range nodes {
		node := t.Nodes[guid]
		if node == nil {
			continue
		}
		absent, borders := other.Nodes[guid] == nil, false
		for i := range node.Ports {
			port := &node.Ports[i]
			if !port.Cabled() {
				continue
			}
			peerAbsent := other.Nodes[port.Peer.Node] == nil
			borders = borders || !peerAbsent
			same := other.Port(port.PortID)
			if same != nil && same.Peer == port.Peer || !isFirstOfCable(t, port) {
				continue
			}
			change := cableChange(t, ofCable, port.PortID, "")
			change.Minor = absent || peerAbsent
			if ofCable == WentDown && !change.Minor && staysUp(other, port) {
				change.What, change.Minor = WentUnresponsive, true // altered names the port that gets no answer
			}
			changes = append(changes, change)
		}
		if absent {
			changes = append(changes, Change{What: ofNode, At: named(t, events.PortID{Node: guid}), Minor: !borders})
		}
	}
	return changes
}

// staysUp says whether a later topology has a link, but no answer, at either port of a cable.
func staysUp(later *fabric.Topology, port *events.PortStatus) bool {
	return slices.ContainsFunc([]events.PortID{port.PortID, port.Peer}, func(id events.PortID) bool {
		now := later.Port(id)
		return now != nil && now.State == events.Unresponsive
	})
}

// isFirstOfCable is true at just one of a cable's ports, so that the cable is listed once.
func isFirstOfCable(t *fabric.Topology, port *events.PortStatus) bool {
	far := t.Port(port.Peer)
	return far == nil || far.Peer != port.PortID || port.PortID.Compare(port.Peer) < 0
}

func altered(t *fabric.Topology, was, is *fabric.Node) (changes []Change) {
	add := func(what ChangeKind, at, peer events.PortID, detail string) {
		change := Change{What: what, At: named(t, at), Detail: detail}
		if peer != (events.PortID{}) {
			change.Peer = named(t, peer)
		}
		changes = append(changes, change)
	}
	if was.Description != is.Description && is.Alias == "" {
		add(NewName, events.PortID{Node: is.GUID}, events.PortID{}, "from "+was.Name())
	}
	for i := range min(len(was.Ports), len(is.Ports)) {
		old, port := &was.Ports[i], &is.Ports[i]
		if old.LID != port.LID && old.LID != 0 && (port.Port == 0 || port.Cabled()) {
			add(NewLID, port.PortID, events.PortID{}, fmt.Sprintf("from %d to %d", old.LID, port.LID))
		}
		kept := port.Cabled() && old.Peer == port.Peer && isFirstOfCable(t, port)
		switch {
		case port.Duplicate != 0 && port.Duplicate != old.Duplicate:
			add(HasDuplicate, port.PortID, events.PortID{}, "("+port.Duplicate.String()+")")
		case port.Loopback && !old.Loopback:
			add(HasLoopback, port.PortID, events.PortID{}, "")
		case port.State == events.Unresponsive && old.State != events.Unresponsive:
			add(WentUnresponsive, port.PortID, events.PortID{}, "")
		case kept && old.State == events.Active && port.State == events.Waiting:
			add(WasReset, port.PortID, port.Peer, "")
		case kept && rateOf(old) != rateOf(port):
			add(NewRate, port.PortID, port.Peer, fmt.Sprintf("from %s to %s", rateOf(old), rateOf(port)))
		}
	}
	return changes
}

func rateOf(port *events.PortStatus) string {
	if port.Width == 0 {
		return string(port.Speed)
	}
	return fmt.Sprintf("%dx%s", port.Width, port.Speed)
}

// Summarise says the worst of some changes in one line.
func Summarise(changes []Change) string {
	const most = 2
	major := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Minor })
	if len(major) > 0 {
		changes = major
	}
	var told []string
	for _, change := range changes[:min(most, len(changes))] {
		told = append(told, change.String())
	}
	if len(changes) > most {
		told = append(told, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(told, ", ")
}

// A Rewrite is how much of one switch's LFT differs.
type Rewrite struct {
	GUID    events.GUID `json:"guid"`
	Name    string      `json:"name"`
	Entries int         `json:"entries"`
}

// Rewrites compares the LFTs of the switches that are in both frames. The most changed comes first.
func Rewrites(before, after Frame) []Rewrite {
	rewrites := []Rewrite{}
	compare := func(guid events.GUID) {
		entries := 0
		for range differingLIDs(before.LFTs[guid], after.LFTs[guid]) {
			entries++
		}
		if entries > 0 && before.Topology.Nodes[guid] != nil && after.Topology.Nodes[guid] != nil {
			rewrites = append(rewrites, Rewrite{guid, after.Topology.Nodes[guid].Name(), entries})
		}
	}
	if before.lacksLFTs || after.lacksLFTs {
		return rewrites
	}
	for guid := range after.LFTs {
		compare(guid)
	}
	for guid := range before.LFTs {
		if _, compared := after.LFTs[guid]; !compared {
			compare(guid)
		}
	}
	slices.SortFunc(rewrites, func(a, b Rewrite) int {
		return cmp.Or(cmp.Compare(b.Entries, a.Entries), cmp.Compare(a.Name, b.Name), cmp.Compare(a.GUID, b.GUID))
	})
	return rewrites
}
