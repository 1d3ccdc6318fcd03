package paths

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// The search is bounded by steps, never by time. A pass costs about one step for each server and cable.
const (
	stepBudget = 400e6
	mostPasses = 6
)

// Fresh is a net whose tables depend on the cabling alone.
type Fresh struct {
	*Net
	Roots []fabric.Switch
	// Regular says that the fabric is so even that its compute hosts needed no search.
	Regular bool
}

// Route computes tables under whichever candidate balances best.
// The lineup lists every server, and the first compute of them run jobs together.
func Route(g *fabric.Graph, candidates []order.Candidate, lineup []fabric.Host, compute int) Fresh {
	cables := 0
	for _, v := range g.Switches {
		cables += len(v.Links)
	}
	affordable := stepBudget / max(1, len(lineup)*cables/2)
	passes := min(max(affordable, 1), mostPasses)
	var best Fresh
	for _, candidate := range candidates[:min(max(affordable/passes, 1), len(candidates))] {
		n := NewNet(g, candidate.Order, g.BlankRoutes())
		if regular := n.fill(lineup, compute, passes); regular {
			return Fresh{n, candidate.Roots, true}
		}
		if best.Net == nil || n.score() < best.score() {
			best = Fresh{n, candidate.Roots, false}
		}
	}
	return best
}

// fill routes every LID, and says whether arithmetic alone served the compute hosts evenly. If so, their
// paths stay as they are and only the other servers' are searched for.
func (n *Net) fill(lineup []fabric.Host, compute, passes int) (regular bool) {
	runsJobs := make([]bool, len(n.Graph.Homes))
	for _, host := range lineup[:compute] {
		runsJobs[host.LID] = true
	}
	n.count(func(host fabric.Host) bool { return runsJobs[host.LID] })
	hops := n.hops()
	n.spread(hops, lineup)
	n.tally()
	regular = compute > 0 && n.even()
	if compute < len(lineup) {
		n.count(everyServer)
		n.tally()
	}
	if regular {
		lineup = lineup[compute:]
	}
	b, lids := n.newBalancer(hops), lidsOf(lineup)
	for range passes {
		b.pass(lids)
	}
	if !regular {
		n.trim()
	}
	return regular
}

// score is lower for better tables: the peak times the strain that all pairs meet on their way.
func (n *Net) score() float64 {
	var met float64
	for id := range n.channels {
		c := &n.channels[id]
		met += float64(float64(c.load) * float64(c.strain())) // rounded, so that no platform fuses the two steps
	}
	return float64(n.Peak()) * met
}

// Welcome reroutes LIDs that are new, so that each takes the least loaded paths.
func (n *Net) Welcome(lids []events.LID) { n.newBalancer(n.hops()).pass(lids) }

// Reclaim gives idle cables their share and straightens detours, while it leaves alone what is nearly as good.
func (n *Net) Reclaim() {
	var lids []events.LID
	for lid, home := range n.Graph.Homes {
		if home.Switch != fabric.NoSwitch {
			lids = append(lids, events.LID(lid))
		}
	}
	slices.SortStableFunc(lids, func(a, b events.LID) int { return int(n.Graph.Homes[a].Switch - n.Graph.Homes[b].Switch) })
	b := n.newBalancer(n.hops())
	b.loyal = true
	b.pass(lids)
	n.trim()
}

func lidsOf(hosts []fabric.Host) []events.LID {
	lids := make([]events.LID, len(hosts))
	for i, host := range hosts {
		lids[i] = host.LID
	}
	return lids
}
