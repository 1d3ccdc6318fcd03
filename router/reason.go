package router

import (
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/internal/brief"
	"github.com/fabricctl/fabricctl/router/policy"
)

// changes is what was observed since the last plan, in words. It is taken down before the fold, which forgets the
// names of what is gone, so a router that starts between an observation and its plan can only say less.
type changes struct{ list brief.List }

// note takes down the nodes that left or came, and the cables between others that changed.
func (c *changes) note(s *projector.State, seen *events.Observation) {
	t, gone := s.LastKnown(), map[events.GUID]bool{}
	for _, guid := range seen.Gone {
		gone[guid] = true
		c.list.Add(func() string { return t.Name(guid) + " left" })
	}
	for _, facts := range seen.Nodes {
		if t.Nodes[facts.GUID] == nil {
			c.list.Add(func() string { return t.NameOf(facts) + " appeared" })
		}
	}
	for _, now := range seen.Ports {
		switch was := t.Port(now.PortID); {
		case was == nil || gone[was.Peer.Node] || was.Peer == now.Peer && was.State == now.State:
		case now.Duplicate != 0:
			c.list.Add(func() string { return t.PortName(now.PortID) + " leads to a duplicate GUID" })
		case now.State == events.Unresponsive:
			c.list.Add(func() string { return t.PortName(now.PortID) + " gets no answer" })
		case now.Cabled() && t.Port(now.Peer) != nil && now.PortID.Compare(now.Peer) < 0:
			c.list.Add(func() string { return t.CableName(fabric.CableAt(&now)) + " came up" })
		case !now.Cabled() && was.Cabled() && now.PortID.Compare(was.Peer) < 0:
			c.list.Add(func() string { return t.CableName(fabric.CableAt(was)) + " went down" })
		}
	}
	if seen.Unknown == nil {
		return
	}
	for _, guid := range seen.Unknown.Parts {
		if s.Topology.Nodes[guid] != nil {
			c.list.Add(func() string { return "the part with " + t.Name(guid) + " is out of sight" })
		}
	}
}

// reason says in one line what calls for a plan.
func (c *changes) reason(s *projector.State) string {
	if s.Plan.Plan == nil {
		return "first routes for this fabric"
	}
	if s.Pending().Has(projector.Takeover) {
		return "taking over from another manager"
	}
	reasons := c.list.Lines("and %d more")
	if s.Pending().Has(projector.Rebalance) {
		reasons = append(reasons, "a rebalance was asked for")
	}
	reasons = append(reasons, policy.Reasons(s)...)
	switch {
	case len(reasons) > 0:
		return strings.Join(reasons, ", ")
	case s.Pending().Has(projector.UnfinishedPlan):
		return "the last plan was not completed"
	case s.Pending().Has(projector.QoSSettings):
		return "QoS was changed"
	case s.Pending().Has(projector.Configured):
		return "the manager was started or configured"
	}
	return "the fabric was read again"
}
