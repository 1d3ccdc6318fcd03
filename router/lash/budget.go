package lash

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/router/policy"
)

// vlBudget is how many VLs routes may take and still leave one to multicast. A topology file has no multicast.
func vlBudget(s *projector.State) int {
	if policy.LinkVLs(s.Topology) == 0 {
		return vlLimit(s)
	}
	return min(vlLimit(s), int(multicastSL(s, 1)))
}

// vlLimit is the fewest VLs that any link has, or the configuration's limit if that is lower.
func vlLimit(s *projector.State) int {
	const usual = 8 // for a topology file, which does not say
	asked, links := s.Config.Lanes, policy.LinkVLs(s.Topology)
	return min(cmp.Or(asked, links, usual), cmp.Or(links, asked, usual))
}

// multicastSL returns the SL that is left to multicast when routes take so many VLs, or 0 if none is.
// A tree makes turns against the order of a torus's axes, so it seldom fits on a VL of LASH's. The SL is the
// last that all links have, and stays while it can, since members have to join again when it changes.
func multicastSL(s *projector.State, taken int) events.SL {
	vls := policy.LinkVLs(s.Topology)
	if was := int(s.Routing.GroupLevel); was >= taken && was < vls && !s.Pending().Has(projector.Rebalance) {
		return s.Routing.GroupLevel
	}
	if taken >= vls {
		return 0
	}
	return events.SL(vls - 1)
}
