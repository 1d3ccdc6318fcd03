package projector

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	grace      = 30 * time.Second // for hosts to join again after a takeover
	retryPause = 5 * time.Second
)

// Pending is what the bridge has yet to send of the latest Trees.
type Pending struct {
	Seq          events.Seq
	Prune, Graft []events.MFTEntry
}

// Wave returns the branches that may be sent now, in any order.
func (p Pending) Wave() []events.MFTEntry {
	if len(p.Prune) > 0 {
		return p.Prune
	}
	return p.Graft
}

// Live says whether any are left.
func (p Pending) Live() bool { return len(p.Wave()) > 0 }

func (s *State) observeTrees(seen *events.Observation) {
	m := &s.Multicast
	m.Pending, m.Retry = Pending{}, time.Time{}
	for _, guid := range seen.Gone {
		for mlid := range m.Trees {
			m.Trees.Write(events.MFTEntry{Switch: guid, MLID: mlid})
		}
	}
	for _, branch := range seen.Branches {
		m.Trees.Write(branch)
	}
	if len(seen.Gone)+len(seen.Nodes) == 0 {
		return
	}
	m.Room = 0
	for _, node := range s.Topology.Nodes {
		if node.Groups > 0 && (m.Room == 0 || node.Groups < m.Room) {
			m.Room = node.Groups
		}
	}
}

// inherit notes the hosts that the tables reach although the log does not have them as members.
func (s *State) inherit() {
	m := &s.Multicast
	m.Inherited, m.Grace = map[events.MLID]map[events.PortID]bool{}, s.Stamp.Add(grace)
	for mlid, tree := range m.Trees {
		hosts := map[events.PortID]bool{}
		for guid, ports := range tree {
			for number := range ports.All() {
				if port := s.Topology.Port(events.PortID{Node: guid, Port: number}); port != nil && port.Cabled() {
					if _, isHost := s.Topology.Attachment(port.Peer); isHost {
						hosts[port.Peer] = true
					}
				}
			}
		}
		m.Inherited[mlid] = hosts
	}
	for _, group := range m.Groups {
		for end := range group.Members {
			delete(m.Inherited[group.MLID], end)
		}
	}
	maps.DeleteFunc(m.Inherited, func(_ events.MLID, hosts map[events.PortID]bool) bool { return len(hosts) == 0 })
}

// Heirs returns an MLID's inherited ports as members, in no order.
func (s *State) Heirs(mlid events.MLID) (heirs []fabric.Member) {
	for end := range s.Multicast.Inherited[mlid] {
		if at, ok := s.Topology.Attachment(end); ok {
			heirs = append(heirs, fabric.Member{PortID: at, Receives: true})
		}
	}
	return heirs
}

func (s *State) decideTrees(decided *events.Trees) {
	m := &s.Multicast
	m.Asked = time.Time{}
	void := decided.Basis < max(s.Observed, s.Plan.Seq, m.Pending.Seq) || s.Plan.Live || s.Doubt || m.Pending.Live()
	if !void && len(decided.Prune)+len(decided.Graft) > 0 {
		m.Pending = Pending{s.Seq, decided.Prune, decided.Graft}
	}
}

func (s *State) acknowledgeTrees(applied *events.TreesApplied) {
	m := &s.Multicast
	wave := m.Pending.Wave()
	if applied.Trees != m.Pending.Seq || applied.Branches < 0 || applied.Branches > len(wave) {
		return
	}
	for _, branch := range wave[:applied.Branches] {
		if slices.Contains(applied.Unsure, branch.Switch) {
			branch.Ports = branch.Ports.Or(m.Trees[branch.MLID][branch.Switch]).With(fabric.Unacknowledged)
		}
		m.Trees.Write(branch)
	}
	switch rest := wave[applied.Branches:]; {
	case len(m.Pending.Prune) == 0:
		m.Pending.Graft = rest
	case len(applied.Unsure) == 0:
		m.Pending.Prune = rest
	default: // new branches could close a loop with those that may be left
		m.Pending.Prune, m.Pending.Graft = nil, nil
	}
	if applied.Why != "" {
		m.Retry = s.Stamp.Add(retryPause)
	}
}

// followWave takes in what a step of a plan did to multicast.
func (s *State) followWave(step events.Step, applied *events.Applied) {
	switch step {
	case events.SetVLs:
		if len(applied.Exceptions) == 0 {
			s.Multicast.SL = s.Routing.GroupLevel
		}
	case events.PauseMulticast, events.TrimMulticast:
		failed := failures(applied)
		for _, branch := range s.PausedEntries(step) {
			if _, unsure := failed[events.PortID{Node: branch.Switch}]; unsure {
				branch.Ports = s.Multicast.Trees[branch.MLID][branch.Switch].With(fabric.Unacknowledged)
			}
			s.Multicast.Trees.Write(branch)
		}
	}
}

// PausedEntries returns the changes that PauseMulticast or TrimMulticast makes, by switch and then MLID.
func (s *State) PausedEntries(step events.Step) (branches []events.MFTEntry) {
	closed := map[events.GUID]events.PortMask{}
	for mlid, tree := range s.Multicast.Trees {
		for guid, ports := range tree {
			if _, known := closed[guid]; !known && step == events.TrimMulticast {
				closed[guid] = s.Topology.UnresponsivePorts(guid)
			} else if !known {
				closed[guid] = s.Topology.Trunks(guid).With(fabric.Unacknowledged)
			}
			if rest := ports.Less(closed[guid]); rest != ports {
				branches = append(branches, events.MFTEntry{Switch: guid, MLID: mlid, Ports: rest})
			}
		}
	}
	slices.SortFunc(branches, events.MFTEntry.Compare)
	return branches
}
