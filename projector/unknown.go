package projector

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Unknown is the parts of the fabric that the manager cannot reach, as they last were. They may well be running.
// No plan covers them, so they are kept apart from State.Topology and Multicast.Trees. Their LFTs stay in
// State.Tables, and their hosts in their multicast groups.
type Unknown struct {
	Nodes    map[events.GUID]*fabric.Node // the map is replaced, never edited
	Branches []events.MFTEntry
	Since    time.Time
	Routing  events.Routing // under which their LFTs were written
}

// Has says whether a port is out of sight. Port 0 stands for a switch, or for any port of a host.
func (u *Unknown) Has(end events.PortID) bool {
	node := u.Nodes[end.Node]
	if node == nil || node.IsSwitch() || end.Port == 0 {
		return node != nil
	}
	return int(end.Port) < len(node.Ports) && node.Ports[end.Port].Cabled()
}

// LastKnown returns the topology with the parts that are out of sight. It lasts while the state stays as it is.
func (s *State) LastKnown() *fabric.Topology { return s.Topology.Joined(s.Unknown.Nodes) }

// WithUnknown returns a state to read, whose topology is LastKnown.
func (s *State) WithUnknown() *State {
	whole := *s
	whole.Topology = s.LastKnown()
	return &whole
}

// HeldBranches returns a switch's MFT as it was last known.
func (s *State) HeldBranches(guid events.GUID) map[events.MLID]events.PortMask {
	held := map[events.MLID]events.PortMask{}
	for mlid, tree := range s.Multicast.Trees {
		if ports, ok := tree[guid]; ok {
			held[mlid] = ports
		}
	}
	first, _ := slices.BinarySearchFunc(s.Unknown.Branches, events.MFTEntry{Switch: guid}, events.MFTEntry.Compare)
	for _, branch := range s.Unknown.Branches[first:] {
		if branch.Switch != guid {
			break
		}
		held[branch.MLID] = branch.Ports
	}
	return held
}

// recallUnknown puts the unknown parts back, for an observation to change them.
func (s *State) recallUnknown() {
	s.Topology.Nodes = s.LastKnown().Nodes
	for _, branch := range s.Unknown.Branches {
		s.Multicast.Trees.Write(branch)
	}
}

// setAsideUnknown takes out the parts that are out of sight after an observation.
func (s *State) setAsideUnknown(parts []events.GUID) {
	was, now := s.Unknown, Unknown{Nodes: s.Topology.Split(parts), Since: s.Time.UTC(), Routing: s.Routing}
	for mlid, tree := range s.Multicast.Trees {
		for guid, ports := range tree {
			if now.Nodes[guid] != nil {
				now.Branches = append(now.Branches, events.MFTEntry{Switch: guid, MLID: mlid, Ports: ports})
				s.Multicast.Trees.Write(events.MFTEntry{Switch: guid, MLID: mlid})
			}
		}
	}
	slices.SortFunc(now.Branches, events.MFTEntry.Compare)
	stayed, back := s.switchesInSight(was)
	if stayed < back && was.Routing.Engine != events.LASH && s.Routing.Engine != events.LASH {
		// What was decided for the few switches in sight would have all the others routed afresh.
		s.Routing = was.Routing
	} else if stayed <= countSwitches(now.Nodes)-countSwitches(was.Nodes) {
		was.Routing = now.Routing // most of the fabric has only just gone out of sight
	}
	switch {
	case len(now.Nodes) == 0:
		now = Unknown{}
	case len(was.Nodes) > 0:
		now.Since, now.Routing = was.Since, was.Routing
	}
	s.Unknown = now
}

// switchesInSight counts them by whether they were unknown before.
func (s *State) switchesInSight(was Unknown) (stayed, back int) {
	for guid, node := range s.Topology.Nodes {
		if node.IsSwitch() && was.Nodes[guid] == nil {
			stayed++
		} else if node.IsSwitch() {
			back++
		}
	}
	return stayed, back
}

func countSwitches(nodes map[events.GUID]*fabric.Node) (switches int) {
	for _, node := range nodes {
		if node.IsSwitch() {
			switches++
		}
	}
	return switches
}

// UnknownStatus is how much of the fabric is out of the manager's sight.
type UnknownStatus struct {
	Hosts    int       `json:"hosts"` // cabled ports of hosts
	Switches int       `json:"switches"`
	Since    time.Time `json:"since"`
}

func (u *Unknown) status() *UnknownStatus {
	if len(u.Nodes) == 0 {
		return nil
	}
	status := &UnknownStatus{Switches: countSwitches(u.Nodes), Since: u.Since}
	for _, node := range u.Nodes {
		if !node.IsSwitch() {
			status.Hosts += len(slices.Collect(node.Addressed()))
		}
	}
	return status
}
