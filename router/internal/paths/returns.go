package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A returner finds the entries that can go back to the baseline, because their paths there arrive again and are legal.
type returner struct {
	*Mend
	paths  *judge
	lfts   []fabric.LFT                // by switch: its whole baseline, if that is kept
	kept   []fabric.Switch             // those for which it is
	lower  []fabric.Switch             // the ends from which a gained cable goes up
	column map[events.GUID]events.Port // the moved entries of the LID in hand

	walked  []int32 // by switch: the judge's visit in which it was
	returns fabric.Drift
}

// findReturns looks at the paths over what was gained. While few entries have moved, it looks at them all.
func findReturns(m *Mend) fabric.Drift {
	g := m.Graph
	if len(m.Gains.Ends)+len(m.Gains.LIDs) == 0 {
		return nil
	}
	r := &returner{Mend: m, lfts: make([]fabric.LFT, len(g.Switches)), walked: make([]int32, len(g.Switches))}
	r.paths = newJudge(g, m.Order, r.entry)
	for guid, lft := range m.Baseline.LFTs {
		s := g.Find(guid)
		if s != fabric.NoSwitch {
			r.lfts[s], r.kept = lft, append(r.kept, s)
		}
	}
	if len(m.Gains.Ends) == 0 {
		for _, lid := range m.Gains.LIDs {
			r.search(lid, true)
		}
		return r.returns
	}
	for _, s := range m.Gains.Ends {
		goesUp := func(link fabric.Link) bool { return m.Gains.Ports.Has(s, link.Port) && m.Order.Up(s, link.To) }
		if slices.ContainsFunc(g.Switches[s].Links, goesUp) {
			r.lower = append(r.lower, s)
		}
	}
	all := m.Reordered || m.Baseline.Moved <= 4*len(g.Homes)
	for lid := range events.LID(len(g.Homes)) {
		_, gained := slices.BinarySearch(m.Gains.LIDs, lid)
		r.search(lid, all || gained)
	}
	return r.returns
}

// entry returns the baseline's, for the LID in hand.
func (r *returner) entry(s fabric.Switch, lid events.LID) events.Port {
	if len(r.column) > 0 {
		port, moved := r.column[r.Graph.Switches[s].GUID]
		if moved {
			return port
		}
	}
	port := r.lfts[s].Port(lid)
	if port == events.NoRoute {
		return r.Held[s][lid]
	}
	return port
}

// search tries a LID's paths that start with a gained cable, and all that have moved if others lead into those.
func (r *returner) search(lid events.LID, all bool) {
	r.column = r.Baseline.Entries[lid]
	if len(r.column)+len(r.kept) == 0 || r.Graph.Homes[lid].Switch == fabric.NoSwitch {
		return
	}
	r.paths.begin(lid)
	for _, s := range r.kept {
		r.try(s, lid)
	}
	for i := 0; i < len(r.lower) && len(r.column) > 0 && !all; i++ {
		all = r.tryAt(r.lower[i], lid)
	}
	if all {
		for guid := range r.column {
			r.try(r.Graph.Find(guid), lid)
		}
	}
}

// tryAt tries the path up a gained cable from its lower end. It says whether other paths lead through that end's gains.
func (r *returner) tryAt(s fabric.Switch, lid events.LID) (others bool) {
	port := r.entry(s, lid)
	next := r.Graph.Next(s, port)
	climbs := next != fabric.NoSwitch && r.Order.Up(s, next)
	if climbs && !(r.Gains.Ports.Has(s, port) && r.try(s, lid)) {
		return false
	}
	for _, link := range r.Graph.Switches[s].Links {
		// Only a path that has not come down yet may climb.
		mayLead := climbs && r.Order.Up(link.To, s) || !climbs && r.Gains.Ports.Has(s, link.Port)
		if mayLead && r.entry(link.To, lid) == link.ToPort {
			return true
		}
	}
	return false
}

// try takes the baseline's path from a switch, if that is sound.
func (r *returner) try(s fabric.Switch, lid events.LID) (sound bool) {
	if s == fabric.NoSwitch || !r.paths.from(s).sound {
		return false
	}
	for s != fabric.NoSwitch && r.walked[s] != r.paths.visit {
		port := r.entry(s, lid)
		if port != r.Held[s][lid] {
			r.returns = append(r.returns, fabric.Rewrite{Switch: s, LID: lid, Was: r.Held[s][lid], Is: port})
		}
		r.walked[s], s = r.paths.visit, r.Graph.Next(s, port)
	}
	return true
}

// UnusedCables returns both ports of each gained cable that, at either end, neither the LFTs nor the baseline use.
func (m *Mend) UnusedCables() (unused fabric.PortSet) {
	for _, s := range m.Gains.Ends {
		guid := m.Graph.Switches[s].GUID
		var used [256]bool
		for _, lft := range []fabric.LFT{m.Held[s], m.Baseline.LFTs[guid]} {
			for _, port := range lft {
				used[port] = true
			}
		}
		isUnused := func(link fabric.Link) bool { return m.Gains.Ports.Has(s, link.Port) && !used[link.Port] }
		if slices.ContainsFunc(m.Graph.Switches[s].Links, isUnused) {
			for _, column := range m.Baseline.Entries {
				port, moved := column[guid]
				used[port] = used[port] || moved
			}
		}
		for _, link := range m.Graph.Switches[s].Links {
			if isUnused(link) {
				unused = unused.With(m.Graph, s, link.Port).With(m.Graph, link.To, link.ToPort)
			}
		}
	}
	return unused
}
