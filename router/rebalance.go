package router

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router/multicast"
)

// weighRebalance returns the plan of fresh routes if they are needed or better. Otherwise it returns the plan that
// would be due had nobody asked for them, since moving healthy traffic has a price.
func (r *Router) weighRebalance(fresh *events.Plan) *events.Plan {
	s := r.state
	if fresh.Routing == nil || s.Routing.Engine == "" {
		return fresh
	}
	if len(fresh.Tables)+len(fresh.Relevelled) == 0 {
		fresh.Notes = append(fresh.Notes, "fresh routes are no better: they are the ones in place")
		return fresh
	}
	other := &Router{Engines: r.Engines, state: s.Without(projector.Rebalance)}
	usual := other.Decide()
	routing := s.Routing
	if usual.Routing != nil {
		routing = *usual.Routing
	}
	after := *s
	after.Routing = routing
	if usual.Refused || after.Pending().Has(projector.FreshRoutes) {
		return fresh // the routes in place cannot stay anyway
	}
	now, then := loadAfter(s, usual), loadAfter(s, fresh)
	if better(then, now) {
		if then.Max > now.Max {
			fresh.Notes = append(fresh.Notes, "the busiest link gets more pairs, but slower links are relieved")
		}
		return fresh
	}
	need := r.needOf(*fresh.Routing, routing)
	if need != "" {
		fresh.Notes = append(fresh.Notes, "fresh routes spread the load no better, but "+need)
		return fresh
	}
	r.cache, usual.Reason = other.cache, fresh.Reason
	advisesRebalance := func(note string) bool { return strings.Contains(note, "`rebalance`") }
	usual.Notes = slices.DeleteFunc(usual.Notes, advisesRebalance)
	usual.Notes = append(usual.Notes, fmt.Sprintf("fresh routes are no better, so those in place stay: "+
		"the busiest link has %d pairs of hosts, and would have %d%s", now.Max, then.Max, slowerLinks(then, now)))
	return usual
}

// better says whether a load has a lower peak, or the same with shorter paths or a spread that is 1% more even.
func better(a, b verify.Load) bool {
	if a.Peak != b.Peak {
		return a.Peak < b.Peak
	}
	return a.Hops < b.Hops || a.Squares < 0.99*b.Squares
}

func slowerLinks(then, now verify.Load) string {
	if then.Max < now.Max {
		return ", but slower links would not be relieved"
	}
	return ""
}

// needOf says what other than balance calls for fresh routes, if anything.
func (r *Router) needOf(fresh, present events.Routing) string {
	s := r.state
	noRoom, _ := multicast.Check(s)
	chosen := r.Engines.chooseFreely(fabric.NewGraph(s.Topology, s.DecidedLID), s)
	switch {
	case noRoom || r.multicast.NeedsFreshRoutes(s):
		return multicast.NoRoom
	case fresh.Engine != present.Engine && fresh.Engine == chosen.name:
		return fmt.Sprintf("the engine is to be %s", fresh.Engine)
	case fresh.Lanes < present.Lanes && fresh.Engine == present.Engine:
		return fmt.Sprintf("they take %d VLs in place of %d", fresh.Lanes, present.Lanes)
	}
	return ""
}

// loadAfter measures the LFTs as a plan would leave them.
func loadAfter(s *projector.State, plan *events.Plan) verify.Load {
	assigned := map[events.PortID]fabric.Range{}
	for _, given := range plan.LIDs {
		assigned[given.PortID] = fabric.Range{LID: given.LID, LMC: given.LMC}
	}
	g := fabric.NewGraph(s.Topology, func(port *events.PortStatus) fabric.Range {
		if given, changed := assigned[port.PortID]; changed {
			return given
		}
		return s.DecidedLID(port)
	})
	for _, lft := range s.LFTs {
		g.Widen(len(lft))
	}
	routes := g.Routes(s.LFTs)
	for _, change := range plan.Tables {
		routes[g.Find(change.Switch)].Write(change.Runs)
	}
	return verify.LoadOf(g, routes)
}
