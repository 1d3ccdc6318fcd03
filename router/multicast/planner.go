package multicast

import (
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// Planner decides on MFTs. It remembers enough that a join costs only its own switch, or else its group's tree.
// The zero value starts by checking every group.
type Planner struct {
	settled   events.Seq  // the plan after which all groups were last checked
	edited    events.Seq  // the latest PartitionEdit
	tree      *provedTree // for that plan; nil until one is needed
	edges     edges
	dirty     map[events.MLID]*projector.Group
	unsure    bool // the switches may not get all of the last decision
	inherited bool // that served ports which the former master's MFTs reach, though they had not joined
}

// Unicast is the LFTs of a converged fabric, as the verifier holds them. If it is zero, they are read from the state.
type Unicast struct {
	Graph *fabric.Graph
	Gate  *verify.Gate
}

func (p *Planner) touch(mlid events.MLID, group *projector.Group) {
	if p.dirty == nil {
		p.dirty = map[events.MLID]*projector.Group{}
	}
	p.dirty[mlid] = group
}

// Note takes down an event that is about to be folded.
func (p *Planner) Note(s *projector.State, event events.Event) {
	switch body := event.Body.(type) {
	case *events.Memberships:
		for _, change := range body.Changes {
			if group := s.Multicast.Groups[change.MGID]; group != nil && group.MLID != 0 {
				at, _ := s.Topology.Attachment(change.PortID)
				p.edges.add(group, at.Node)
			}
		}
	case *events.Observation:
		if s.Topology.OnlyHostsChange(body) && !s.MFTPlan.Live && !p.unsure && len(s.Multicast.Inherited) == 0 {
			p.edges.observe(s, body)
		} else {
			p.settled = 0
		}
	case *events.PartitionEdit:
		p.edited = event.Seq
		for _, group := range s.Multicast.Groups {
			if group.Key.Number() == body.Key && group.MLID != 0 {
				p.touch(group.MLID, group)
			}
		}
	case *events.Plan:
		// It leaves the routes alone, and answers only the edits that were noted above.
		if body.OnlyPKeys() && p.settled == s.Plan.Seq && s.Marks.Latest(projector.PartitionSettings) == p.edited {
			p.settled = event.Seq
		}
		for _, given := range body.MLIDs {
			p.touch(given.MLID, s.Multicast.Groups[given.MGID])
		}
		onlyNews := !s.Pending().Has(^(projector.News | projector.UnfinishedPlan)) && len(body.MFTs) == 0
		if onlyNews && p.settled == s.Plan.Seq && p.tree != nil { // of hosts, or settled would be 0
			p.settled, p.tree.proof = event.Seq, nil
		}
	case *events.Trees:
		p.unsure = p.unsure && len(body.Prune)+len(body.Graft) == 0
	case *events.TreesApplied:
		p.unsure = p.unsure || len(body.Unsure) > 0
	}
}

// Next returns what is due for multicast, or nil. MLIDs are given at once, since hosts wait for them.
// Trees wait until unicast has converged and the last trees are written.
func (p *Planner) Next(s *projector.State, unicast Unicast, now time.Time) *events.Trees {
	if s.LastObservation() == 0 {
		return nil
	}
	decided := &events.Trees{Basis: s.Seq, MLIDs: NewMLIDs(s)}
	for _, given := range decided.MLIDs {
		p.touch(given.MLID, s.Multicast.Groups[given.MGID])
	}
	if s.Converged() && !s.MFTPlan.Live {
		p.planMFTs(s, unicast, now, decided)
	}
	if len(decided.MLIDs)+len(decided.Prune)+len(decided.Graft)+len(decided.Notes) == 0 {
		return nil
	}
	return decided
}

func (p *Planner) planMFTs(s *projector.State, unicast Unicast, now time.Time, decided *events.Trees) {
	inherited := now.Before(s.Multicast.Grace) && len(s.Multicast.Inherited) > 0
	if p.settled != s.Plan.Seq {
		p.settled, p.tree = s.Plan.Seq, nil
	} else if len(p.dirty)+len(p.edges) == 0 && inherited == p.inherited && (!p.unsure || now.Before(s.Multicast.Retry)) {
		return
	}
	all := p.tree == nil || p.unsure || inherited != p.inherited
	p.inherited = inherited
	// With SL2VL maps, only a whole proof shows that a new member's port passes the group's SL.
	grafts := p.takeEdges(s, all || inherited || len(s.VLs) > 0 || p.tree.refusal != nil)
	groups := p.members(s, all)
	if len(groups) > 0 && p.tree != nil && !p.tree.serves(s, unicast, groups) {
		p.tree, groups, grafts = nil, p.members(s, true), nil
	}
	if len(groups) > 0 {
		if p.tree == nil {
			p.tree = newProvedTree(s, unicast, groups)
		}
		p.tree.plan(s, groups, decided)
	}
	decided.Graft = append(decided.Graft, grafts...)
	slices.SortFunc(decided.Graft, events.MFTEntry.Compare)
	p.dirty = nil
	p.unsure = len(decided.Prune)+len(decided.Graft) > 0 // until it comes back from the log
}

// takeEdges returns the entries of the groups whose trees keep their cables, and has the others checked whole.
func (p *Planner) takeEdges(s *projector.State, checkWhole bool) (grafts []events.MFTEntry) {
	for group, switches := range p.edges {
		if p.dirty[group.MLID] != nil { // perhaps a later group, which has taken over the MLID
			continue
		}
		entries, suffice := edgeEntries(s, group, switches)
		if suffice && !checkWhole {
			grafts = append(grafts, entries...)
		} else {
			p.touch(group.MLID, group)
		}
	}
	p.edges = nil
	return grafts
}

// members returns those of each MLID that is to be checked. One that has neither members nor entries is not.
func (p *Planner) members(s *projector.State, all bool) map[events.MLID][]fabric.Member {
	m := &s.Multicast
	if all {
		for mlid := range m.Trees {
			p.touch(mlid, p.dirty[mlid])
		}
		for _, group := range m.Groups {
			if group.MLID != 0 {
				p.touch(group.MLID, group)
			}
		}
	}
	groups := map[events.MLID][]fabric.Member{}
	for mlid, group := range p.dirty {
		var members []fabric.Member
		if group != nil && m.Groups[group.MGID] == group {
			members = group.Attached(s.Topology)
		}
		if p.inherited {
			members = append(members, s.Multicast.InheritedMembers(s.Topology, mlid)...)
		}
		if len(members)+len(m.Trees[mlid]) > 0 {
			groups[mlid] = members
		}
	}
	return groups
}

// NeedsFreshRoutes says whether no spanning tree was safe beside the routes in place, though one would be beside
// fresh ones.
func (p *Planner) NeedsFreshRoutes(s *projector.State) bool {
	return p.tree != nil && p.tree.refusal != nil && freshRoutesHelp(s)
}
