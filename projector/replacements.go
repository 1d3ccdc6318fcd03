package projector

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// Replacements are the nodes that operators have put in the place of others, the oldest first.
type Replacements []Replacement

// A Replacement is one node in the place of another.
type Replacement struct {
	Old, New events.GUID
	Asked    time.Time
	Done     events.Seq // the event at which it took effect, or 0

	// Unseen is the old node's ports whose partitions wait, since a PortGUID is known only once its port has a link.
	Unseen []OldPort
}

// An OldPort is a port of a node that was replaced.
type OldPort struct {
	Number events.Port
	GUID   events.GUID
}

// apply takes a request, which withdraws any that waits for either node.
func (all *Replacements) apply(asked *events.Replace, now time.Time) {
	*all = slices.DeleteFunc(*all, func(r Replacement) bool {
		return r.Done == 0 && (r.Old == asked.Old || r.New == asked.New)
	})
	if !asked.Undo && asked.Old != asked.New {
		*all = append(*all, Replacement{Old: asked.Old, New: asked.New, Asked: now})
	}
}

// Predecessors returns, by node, the one that it has replaced.
func (all Replacements) Predecessors() map[events.GUID]events.GUID {
	predecessors := map[events.GUID]events.GUID{}
	for _, r := range all {
		if r.Done != 0 {
			predecessors[r.New] = r.Old
		}
	}
	return predecessors
}

// HeirOf returns the node that has replaced one that is away, or has come in its place, or 0.
func HeirOf(s *State, old events.GUID) (heir events.GUID) {
	if s.Topology.Nodes[old] != nil {
		return 0
	}
	for _, r := range s.Maintenance.Replacements {
		if r.Done != 0 && r.Old == old {
			heir = r.New
		}
	}
	for guid, successor := range s.Troubles.Lost.Successors {
		if successor.Old.GUID == old {
			heir = max(heir, guid)
		}
	}
	return heir
}

// Unsettled says whether a node has inherited LIDs that no plan has yet given it.
func (all Replacements) Unsettled(guid events.GUID, marks *Marks) bool {
	return slices.ContainsFunc(all, func(r Replacement) bool { return r.New == guid && r.Done > marks.Settled })
}

// passOnNames gives each new node that the node name map lacks the name of its old one.
func (all Replacements) passOnNames(s *State) {
	names := s.Config.Names
	for _, r := range all {
		at := slices.IndexFunc(names, func(n events.NodeName) bool { return n.Node == r.Old })
		if r.Done != 0 && at >= 0 { // of two lines for one node the later counts
			names = slices.Concat([]events.NodeName{{Node: r.New, Name: names[at].Name}}, names)
		}
	}
	if len(names) > len(s.Config.Names) {
		s.Topology.Rename(names)
	}
}

// advance carries out those that are due. It waits while the bridge writes a plan, which was proved for other LIDs.
func (all Replacements) advance(s *State) (raised Reasons) {
	if s.UnderWay() != nil {
		return 0
	}
	for i := range all {
		r := &all[i]
		if r.Done == 0 && r.due(s) {
			r.carryOut(s)
			all.passOnNames(s)
			all.keepPartitionsOf(r.New)
			raised |= Replaced
		}
	}
	for i := range all {
		raised |= all[i].passOnPartitions(s)
	}
	return raised
}

// keepPartitionsOf leaves a node that has been put back those that it had not yet passed on.
func (all Replacements) keepPartitionsOf(guid events.GUID) {
	for i := range all {
		if all[i].Old == guid {
			all[i].Unseen = nil
		}
	}
}

// due says whether the new node is here, the old one is not, and both are switches or neither is.
func (r *Replacement) due(s *State) bool {
	node := s.Topology.Nodes[r.New]
	_, wasSwitch := s.LIDs[events.PortID{Node: r.Old}]
	left := s.Topology.Nodes[r.Old] == nil && s.Unknown.Nodes[r.Old] == nil
	return left && node != nil && node.IsSwitch() == wasSwitch
}

func (r *Replacement) carryOut(s *State) {
	rename := renaming{r.Old, r.New}
	r.Done = s.Seq
	for id, known := range s.LIDs {
		if id.Node == r.Old && known.Port != 0 {
			r.Unseen = append(r.Unseen, OldPort{id.Port, known.Port})
		}
	}
	slices.SortFunc(r.Unseen, func(a, b OldPort) int { return cmp.Compare(a.Number, b.Number) })
	renamePorts(s.LIDs, rename)
	s.Unsettled = Unsettled{}
	maps.DeleteFunc(s.ForeignLIDs, func(id events.PortID, _ ForeignLID) bool { return id.Node == r.Old })
	moveDrains(s, rename)
	s.Maintenance.Ports.rename(rename)
	s.Troubles.Lost.forget(r.Old, r.New)

	// A node that came before the request may have routes and SLs already, on which traffic depends.
	if !slices.Contains(s.Routing.Order, r.New) && s.SLs.Row(r.New) < 0 {
		s.Routing, s.SLs = rename.routing(s.Routing), rename.sls(s.SLs)
		s.Baseline.rename(r.Old, r.New)
	}
	for i := range s.Maintenance.Before {
		rename.formerRoutes(&s.Maintenance.Before[i])
	}
}

// passOnPartitions moves the memberships of the old node's ports to those of the new one that have been seen. An old
// port that comes back before that loses them all the same, since it may be in another tenant's host by now.
func (r *Replacement) passOnPartitions(s *State) (raised Reasons) {
	r.Unseen = slices.DeleteFunc(r.Unseen, func(old OldPort) bool {
		id := events.PortID{Node: r.New, Port: old.Number}
		heir := portGUID(s, id)
		if heir == 0 && portGUID(s, events.PortID{Node: r.Old, Port: old.Number}) == 0 {
			return false
		}
		if known, has := s.LIDs[id]; has {
			known.Port = heir
			s.LIDs[id] = known
		}
		raised |= Replaced | PassPartitions(s, old.GUID, heir)
		return true
	})
	return raised
}

// portGUID returns 0 for a port that has not been seen.
func portGUID(s *State, id events.PortID) events.GUID {
	if port := s.Topology.Port(id); port != nil {
		return port.GUID
	}
	return 0
}

// A renaming gives a node another GUID. It copies lists, which belong to events.
type renaming struct{ from, to events.GUID }

func (r renaming) guid(guid events.GUID) events.GUID {
	if guid == r.from {
		return r.to
	}
	return guid
}

func (r renaming) guids(list []events.GUID) (renamed []events.GUID) {
	for _, guid := range list {
		renamed = append(renamed, r.guid(guid))
	}
	return renamed
}

func renamePorts[Map ~map[events.PortID]Value, Value any](byPort Map, r renaming) {
	for id, value := range byPort {
		if id.Node == r.from {
			delete(byPort, id)
			byPort[events.PortID{Node: r.to, Port: id.Port}] = value
		}
	}
}

func (r renaming) routing(routing events.Routing) events.Routing {
	routing.Roots, routing.Order = r.guids(routing.Roots), r.guids(routing.Order)
	routing.BaseOrder, routing.Grid = r.guids(routing.BaseOrder), r.guids(routing.Grid)
	routing.Dormant, routing.Spare = r.guids(routing.Dormant), slices.Clone(routing.Spare)
	for i := range routing.Spare {
		routing.Spare[i].Node = r.guid(routing.Spare[i].Node)
	}
	slices.Sort(routing.Dormant)
	slices.SortFunc(routing.Spare, events.PortID.Compare)
	return routing
}

func (r renaming) sls(sls events.SLs) events.SLs {
	if sls.Row(r.from) < 0 || sls.Row(r.to) >= 0 {
		return sls
	}
	rows := make([]int, len(sls)) // the former row of each
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(r.guid(sls[a].Switch), r.guid(sls[b].Switch)) })
	renamed := make(events.SLs, len(sls))
	for i, row := range rows {
		digits := make([]byte, i)
		for j := range digits {
			digits[j] = "0123456789abcdef"[sls.At(row, rows[j])]
		}
		renamed[i] = events.SLRow{Switch: r.guid(sls[row].Switch), Digits: string(digits)}
	}
	return renamed
}

func (r renaming) formerRoutes(former *FormerRoutes) {
	former.Routing, former.SLs = r.routing(former.Routing), r.sls(former.SLs)
	delete(former.LFTs, r.to)
	if lft, kept := former.LFTs[r.from]; kept {
		former.LFTs[r.to] = lft
		delete(former.LFTs, r.from)
	}
}
