package paths

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/order"
)

// The search is bounded by steps, never by time. A pass costs about one step for each server and cable.
const (
	stepBudget = 80e6
	hugePass   = 1e9 // so long that one must do
)

// Request is what fresh LFTs are computed from.
type Request struct {
	Graph      *fabric.Graph
	Candidates []order.Candidate // the likeliest first
	Lineup     []fabric.Host     // every server
	Compute    int               // so many at the head of the lineup run jobs together
}

// Fresh is a net whose LFTs depend on the request alone.
type Fresh struct {
	*Net
	Roots []fabric.Switch
}

// regular returns LFTs for a fabric so even that arithmetic alone serves its compute hosts, if it is one.
func (q Request) regular() (Fresh, bool) {
	fresh, regular := q.start(q.Candidates[0])
	if regular {
		balance(fresh.Net, q.Lineup[q.Compute:], q.passes())
		SpreadLMC(fresh.Net, fresh.lidsInUse())
	}
	return fresh, regular
}

// Route returns the regular LFTs, or else searches under as many candidates as it can afford and keeps the best.
// Under each it spreads by host order, which is optimal on a regular tree, reroutes every destination up to four
// times over, and trims. SHARP nodes are routed, but count as no load.
func (q Request) Route() Fresh {
	best, regular := q.regular()
	if regular {
		return best
	}
	passes := q.passes()
	balance(best.Net, q.Lineup, passes)
	Trim(best.Net)
	for _, candidate := range q.Candidates[1:min(max(stepBudget/(passes*q.steps()), 1), len(q.Candidates))] {
		other, _ := q.start(candidate)
		balance(other.Net, q.Lineup, passes)
		Trim(other.Net)
		if other.score() < best.score() {
			best = other
		}
	}
	SpreadLMC(best.Net, best.lidsInUse())
	return best
}

func (q Request) steps() int {
	ends := 0
	for _, v := range q.Graph.Switches {
		ends += len(v.Links)
	}
	return max(1, len(q.Lineup)*ends/2)
}

func (q Request) passes() int {
	if q.steps() > hugePass {
		return 1
	}
	return min(max(stepBudget/2/q.steps(), 2), 4)
}

// start spreads the LFTs under one order, and says whether that serves the compute hosts evenly.
func (q Request) start(candidate order.Candidate) (fresh Fresh, regular bool) {
	n := bareNet(q.Graph, candidate.Order, q.Graph.BlankRoutes(), q.Graph.Parts())
	n.lay()
	runsJobs := make([]bool, len(q.Graph.Homes))
	for _, host := range q.Lineup[:q.Compute] {
		runsJobs[host.LID] = true
	}
	n.count(func(host fabric.Host) bool { return runsJobs[host.LID] })
	spread(n, q.Lineup)
	n.tally()
	regular = q.Compute > 0 && n.even()
	if q.Compute < len(q.Lineup) {
		n.count(everyServer)
		n.tally()
	}
	return Fresh{n, candidate.Roots}, regular
}

func balance(n *Net, hosts []fabric.Host, passes int) {
	if len(hosts) == 0 {
		return
	}
	lids := make([]events.LID, len(hosts))
	for i, host := range hosts {
		lids[i] = host.LID
	}
	b := newBalancer(n)
	for range passes {
		b.pass(lids)
	}
}
