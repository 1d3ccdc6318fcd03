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

// search tries a LID's entries at the gained ports, and all that have moved if some path there may be longer.
func (r *returner) search(lid events.LID, all bool) {
	r.column = r.Baseline.Entries[lid]
	if len(r.column)+len(r.kept) == 0 || r.Graph.Homes[lid].Switch == fabric.NoSwitch {
		return
	}
	r.paths.begin(lid)
	for _, s := range r.kept {
		r.try(s, lid)
	}
	for i := 0; i < len(r.Gains.Ends) && len(r.column) > 0 && !all; i++ {
		s := r.Gains.Ends[i]
		if r.Gains.Ports.Has(s, r.entry(s, lid)) && r.try(s, lid) {
			leadsHere := func(link fabric.Link) bool { return r.entry(link.To, lid) == link.ToPort }
			all = slices.ContainsFunc(r.Graph.Switches[s].Links, leadsHere)
		}
	}
	if all {
		for guid := range r.column {
			r.try(r.Graph.Find(guid), lid)
		}
	}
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

// unusedCables returns both ports of each gained cable that, at either end, neither the LFTs nor the baseline use.
func unusedCables(m *Mend) (unused fabric.PortSet) {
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
