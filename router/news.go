package router

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// news is what was observed since the last plan, in words. It is taken down before the fold, which forgets the
// names of what is gone, so a router that starts between an observation and its plan can only say less.
type news struct {
	items []string
	more  int
}

const mostItems = 3

func (n *news) add(item func() string) {
	if len(n.items) < mostItems {
		n.items = append(n.items, item())
	} else {
		n.more++
	}
}

// told returns the items, and then says how many more there are.
func (n *news) told(format string) []string {
	if n.more == 0 {
		return slices.Clone(n.items)
	}
	return append(slices.Clone(n.items), fmt.Sprintf(format, n.more))
}

// note takes down the nodes that left or came, and the cables between others that changed.
func (n *news) note(s *projector.State, seen *events.Observation) {
	t, gone := s.LastKnown(), setOf(seen.Gone)
	for _, guid := range seen.Gone {
		n.add(func() string { return t.Name(guid) + " left" })
	}
	for _, facts := range seen.Nodes {
		if t.Nodes[facts.GUID] == nil {
			n.add(func() string { return t.NameOf(facts) + " appeared" })
		}
	}
	for _, now := range seen.Ports {
		switch was := t.Port(now.PortID); {
		case was == nil || gone[was.Peer.Node] || was.Peer == now.Peer && was.State == now.State:
		case now.Duplicate != 0:
			n.add(func() string { return t.PortName(now.PortID) + " leads to a duplicate GUID" })
		case now.State == events.Unresponsive:
			n.add(func() string { return t.PortName(now.PortID) + " gets no answer" })
		case now.Cabled() && t.Port(now.Peer) != nil && now.PortID.Compare(now.Peer) < 0:
			n.add(func() string { return t.CableName(fabric.CableAt(&now)) + " came up" })
		case !now.Cabled() && was.Cabled() && now.PortID.Compare(was.Peer) < 0:
			n.add(func() string { return t.CableName(fabric.CableAt(was)) + " went down" })
		}
	}
	if seen.Unknown == nil {
		return
	}
	for _, guid := range seen.Unknown.Parts {
		if s.Topology.Nodes[guid] != nil {
			n.add(func() string { return "the part with " + t.Name(guid) + " is out of sight" })
		}
	}
}

// reason says in one line what calls for a plan.
func (r *Router) reason() string {
	s := r.state
	if s.Plan.Plan == nil {
		return "first routes for this fabric"
	}
	if s.Addresses.Overwritten > s.Settled {
		return "taking over from another manager"
	}
	reasons := r.news.told("and %d more")
	if s.Rebalance > s.Settled {
		reasons = append(reasons, "a rebalance was asked for")
	}
	reasons = append(reasons, drainReasons(s)...)
	switch {
	case len(reasons) > 0:
		return strings.Join(reasons, ", ")
	case s.Plan.Basis > s.Settled:
		return "the last plan was not completed"
	case s.Configured > s.Settled:
		return "the manager was started or configured"
	}
	return "the fabric was read again"
}
