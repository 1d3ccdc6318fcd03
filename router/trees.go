package router

import (
	"log/slog"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// forestry is what the router remembers of multicast, so that a join costs only its own group's tree.
// The zero value looks at every group.
type forestry struct {
	settled  events.Seq // the plan after which all groups were last looked at
	grove    *grove     // for that plan; nil until one is needed
	dirty    map[events.MLID]*projector.Group
	unsure   bool // the switches may not get all of the last decision
	inherits bool // it served ports that had not joined
}

func (f *forestry) touch(mlid events.MLID, group *projector.Group) {
	if f.dirty == nil {
		f.dirty = map[events.MLID]*projector.Group{}
	}
	f.dirty[mlid] = group
}

// note takes down an event that is about to be folded.
func (f *forestry) note(s *projector.State, event events.Event) {
	switch body := event.Body.(type) {
	case *events.Memberships:
		for _, change := range body.Changes {
			if group := s.Multicast.Groups[change.MGID]; group != nil && group.MLID != 0 {
				f.touch(group.MLID, group)
			}
		}
	case *events.Trees:
		f.unsure = f.unsure && len(body.Prune)+len(body.Graft) == 0
	case *events.TreesApplied:
		f.unsure = f.unsure || len(body.Unsure) > 0
	}
}

// trees returns what is due for multicast, or nil. MLIDs are given at once, since hosts wait for them.
// Trees wait until unicast has converged and the last trees are written.
func (r *Router) trees(now time.Time) *events.Trees {
	s, f := r.state, &r.forestry
	if s.Observed == 0 {
		return nil
	}
	decided := &events.Trees{Basis: s.Seq, MLIDs: newMLIDs(s)}
	for _, given := range decided.MLIDs {
		f.touch(given.MLID, s.Multicast.Groups[given.MGID])
	}
	if s.Converged() && !s.Multicast.Pending.Live() {
		r.tend(now, decided)
	}
	if len(decided.MLIDs)+len(decided.Prune)+len(decided.Graft)+len(decided.Notes) == 0 {
		return nil
	}
	return decided
}

func (r *Router) tend(now time.Time, decided *events.Trees) {
	s, f := r.state, &r.forestry
	inherits := now.Before(s.Multicast.Grace) && len(s.Multicast.Inherited) > 0
	if f.settled != s.Settled {
		f.settled, f.grove = s.Settled, nil
	} else if len(f.dirty) == 0 && inherits == f.inherits && (!f.unsure || now.Before(s.Multicast.Retry)) {
		return
	}
	all := f.grove == nil || f.unsure || inherits != f.inherits
	f.inherits = inherits
	groups := f.members(s, all)
	if !all && !f.grove.covers(groups) {
		f.grove, groups = nil, f.members(s, true)
	}
	f.dirty, f.unsure = nil, false
	if len(groups) == 0 {
		return
	}
	if f.grove == nil || all && !f.grove.covers(groups) {
		f.grove = r.newGrove(groups)
	}
	f.grove.grow(s, groups, decided)
	f.unsure = len(decided.Prune)+len(decided.Graft) > 0 // until it comes back from the log
}

// members returns those of each MLID that is to be looked at. One that has neither members nor entries is not.
func (f *forestry) members(s *projector.State, all bool) map[events.MLID][]fabric.Member {
	m := &s.Multicast
	if all {
		for mlid := range m.Trees {
			f.touch(mlid, f.dirty[mlid])
		}
		for _, group := range m.Groups {
			if group.MLID != 0 {
				f.touch(group.MLID, group)
			}
		}
	}
	groups := map[events.MLID][]fabric.Member{}
	for mlid, group := range f.dirty {
		var members []fabric.Member
		if group != nil && m.Groups[group.MGID] == group {
			members = s.Attached(group)
		}
		if f.inherits {
			members = append(members, s.Heirs(mlid)...)
		}
		if len(members)+len(m.Trees[mlid]) > 0 {
			groups[mlid] = members
		}
	}
	return groups
}

func tellTrees(logger *slog.Logger, seq events.Seq, decided *events.Trees) {
	logger.Debug("planned multicast", "seq", seq, "mlids", len(decided.MLIDs), "entries", len(decided.Prune)+len(decided.Graft))
	for _, note := range decided.Notes {
		logger.Warn("about multicast", "seq", seq, "note", note)
	}
}
