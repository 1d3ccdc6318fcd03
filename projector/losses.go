package projector

import (
	"maps"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Losses are the cables and nodes that the fabric had, and that have neither come back nor been replaced.
type Losses struct {
	Cables map[events.PortID]LostCable // by each port that still lacks its cable
	Nodes  map[events.GUID]LostNode    // each has a lost cable

	Successors map[events.GUID]Successor // by the new node, until an operator has it replace the old or that is back
}

// A Successor is a new node that came in the place of a lost one.
type Successor struct {
	Old   events.Node
	Seq   events.Seq // of the observation that found it
	Since time.Time
}

// A LostCable is what a port had.
type LostCable struct {
	Peer    events.PortID
	Link    events.LinkMode
	Since   time.Time
	Planned bool // it was drained first
	Fell    bool // the port has been seen down, so it carries no data until the manager activates it
}

// A LostNode is one that left.
type LostNode struct {
	events.Node
	Since     time.Time
	Forgotten bool // it was only out of reach, and an operator gave it up
}

// observe takes an observation that the state does not have yet.
func (l *Losses) observe(s *State, seen *events.Observation, now time.Time) {
	t := s.Topology
	for _, guid := range seen.Gone {
		node := t.Nodes[guid]
		if node == nil {
			continue
		}
		l.Nodes[guid] = LostNode{node.Node, now, s.Accepted.Forget[guid]}
		for i := range node.Ports {
			l.lose(s, &node.Ports[i], now)
		}
	}
	for _, port := range seen.Ports {
		was := t.Port(port.PortID)
		if was != nil && was.Peer != port.Peer {
			l.lose(s, was, now)
		}
	}
	for _, node := range seen.Nodes {
		maps.DeleteFunc(l.Successors, func(_ events.GUID, s Successor) bool { return s.Old.GUID == node.GUID })
	}
	if len(l.Cables)+len(l.Nodes) == 0 {
		return
	}
	l.findSuccessors(s, seen, now)
	l.replaceSwitches(t, seen)
	l.replaceHosts(seen)
	for _, port := range seen.Ports {
		lost, found := l.Cables[port.PortID]
		if port.Cabled() {
			l.mend(t, port)
		} else if found && port.State == events.Down {
			lost.Fell = true
			l.Cables[port.PortID] = lost
		}
	}
	for _, node := range seen.Nodes {
		delete(l.Nodes, node.GUID)
	}
	if len(seen.Ports) > 0 {
		maps.DeleteFunc(l.Nodes, func(_ events.GUID, node LostNode) bool { return !l.lacksCable(node.Node) })
	}
}

func (l *Losses) lose(s *State, port *events.PortStatus, now time.Time) {
	far := s.Topology.Port(port.Peer)
	if far == nil || far.Peer != port.PortID || far.Node == port.Node { // nobody misses a loopback
		return
	}
	link := events.LinkMode{Width: port.Width, Speed: port.Speed}
	planned := IsDrained(s, port.PortID) || IsDrained(s, port.Peer)
	l.Cables[port.PortID] = LostCable{Peer: port.Peer, Link: link, Since: now, Planned: planned}
	l.Cables[port.Peer] = LostCable{Peer: port.PortID, Link: link, Since: now, Planned: planned}
}

// mend takes a port that has a cable, wherever that leads. A host stays lost though its switch's port serves another.
func (l *Losses) mend(t *fabric.Topology, port events.PortStatus) {
	lost, found := l.Cables[port.PortID]
	if !found {
		return
	}
	if l.isEndNode(t, lost.Peer.Node) && lost.Peer.Node != port.Peer.Node {
		delete(l.Cables, port.PortID)
	} else {
		l.drop(port.PortID)
	}
}

func (l *Losses) drop(id events.PortID) {
	peer := l.Cables[id].Peer
	delete(l.Cables, id)
	if l.Cables[peer].Peer == id {
		delete(l.Cables, peer)
	}
}

func (l *Losses) isEndNode(t *fabric.Topology, guid events.GUID) bool {
	if node := t.Nodes[guid]; node != nil {
		return !node.IsSwitch()
	}
	return l.Nodes[guid].Kind != events.Switch
}

func (l *Losses) lacksCable(node events.Node) bool {
	for port := range node.PortCount {
		if _, lost := l.Cables[events.PortID{Node: node.GUID, Port: port + 1}]; lost {
			return true
		}
	}
	return false
}

// findSuccessors notes each new node that is on a cable of a lost one of its kind. A lost node has only one.
func (l *Losses) findSuccessors(s *State, seen *events.Observation, now time.Time) {
	arrived, succeeded := map[events.GUID]events.NodeKind{}, map[events.GUID]bool{}
	for _, node := range seen.Nodes {
		if _, returns := l.Nodes[node.GUID]; s.Topology.Nodes[node.GUID] == nil && !returns {
			arrived[node.GUID] = node.Kind
		}
	}
	for _, port := range seen.Ports {
		old, left := l.Nodes[l.Cables[port.PortID].Peer.Node]
		if left && arrived[port.Peer.Node] == old.Kind && !succeeded[old.GUID] {
			l.Successors[port.Peer.Node], succeeded[old.GUID] = Successor{old.Node, s.Seq, now}, true
			delete(arrived, port.Peer.Node)
		}
	}
}

// forget takes an operator's word that one node has replaced another.
func (l *Losses) forget(old, successor events.GUID) {
	for port := range l.Nodes[old].PortCount {
		l.drop(events.PortID{Node: old, Port: port + 1})
	}
	delete(l.Nodes, old)
	delete(l.Successors, successor)
	maps.DeleteFunc(l.Successors, func(_ events.GUID, s Successor) bool { return s.Old.GUID == old })
}

// replaceSwitches takes a new switch on a cable of a lost one for its replacement, which inherits the lost cables.
func (l *Losses) replaceSwitches(t *fabric.Topology, seen *events.Observation) {
	arrived := map[events.GUID]events.Node{}
	for _, node := range seen.Nodes {
		_, returns := l.Nodes[node.GUID]
		if node.Kind == events.Switch && t.Nodes[node.GUID] == nil && !returns {
			arrived[node.GUID] = node
		}
	}
	for _, port := range seen.Ports {
		old := l.Nodes[l.Cables[port.PortID].Peer.Node]
		successor, isNew := arrived[port.Peer.Node]
		if isNew && old.Kind == events.Switch {
			l.inherit(old.Node, successor)
			delete(arrived, successor.GUID)
		}
	}
}

func (l *Losses) inherit(old, successor events.Node) {
	delete(l.Nodes, old.GUID)
	for port := range old.PortCount {
		was, is := events.PortID{Node: old.GUID, Port: port + 1}, events.PortID{Node: successor.GUID, Port: port + 1}
		lost, found := l.Cables[was]
		l.drop(was)
		if found && is.Port <= successor.PortCount && lost.Peer.Node != old.GUID {
			l.Cables[is] = lost
			l.Cables[lost.Peer] = LostCable{Peer: is, Link: lost.Link, Since: lost.Since, Planned: lost.Planned}
		}
	}
}

// replaceHosts takes an adapter that comes with the description of a lost one for its replacement. A description from
// the factory names no host, so then it must also be in the same port.
func (l *Losses) replaceHosts(seen *events.Observation) {
	if len(seen.Nodes) == 0 {
		return
	}
	described, named, behind := map[events.GUID]string{}, map[string]bool{}, map[events.PortID]events.GUID{}
	for _, node := range seen.Nodes {
		_, returns := l.Nodes[node.GUID]
		if node.Kind != events.Switch && !returns {
			described[node.GUID] = node.Description
			named[node.Description] = node.Description != "" && !(&fabric.Node{Node: node}).HasDefaultName()
		}
	}
	for _, port := range seen.Ports {
		behind[port.PortID] = port.Peer.Node
	}
	for id, lost := range l.Cables {
		old, left := l.Nodes[id.Node]
		description, taken := described[behind[lost.Peer]]
		if left && old.Kind != events.Switch && (named[old.Description] || taken && description == old.Description) {
			l.drop(id)
		}
	}
}

// Restored returns a topology with what it has l. It shares the other nodes.
func (l *Losses) Restored(t *fabric.Topology) *fabric.Topology {
	if len(l.Cables) == 0 {
		return t
	}
	whole := &fabric.Topology{Nodes: maps.Clone(t.Nodes), Origin: t.Origin, Aliases: t.Aliases}
	for guid, node := range l.Nodes {
		if t.Nodes[guid] == nil {
			whole.Put(node.Node)
		}
	}
	for id, cable := range l.Cables {
		if whole.Port(id) == nil {
			continue
		}
		if whole.Nodes[id.Node] == t.Nodes[id.Node] {
			whole.Nodes[id.Node] = t.Nodes[id.Node].Clone()
		}
		whole.Port(id).Peer = cable.Peer
	}
	return whole
}
