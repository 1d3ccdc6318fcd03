package projector

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Clients says for which end ports the log has all that they registered with the SA. Any other is due
// ClientReregister. That makes IPoIB leave its groups and lose packets until it has joined again, so no port gets it
// without a reason.
type Clients struct {
	Told          map[events.PortID]bool // to register, and nothing since then can have gone past this log
	Logged        bool                   // the SM that told them logs every kind of registration
	Regrouped     events.Seq             // the latest configuration that changed a group with members
	Subscriptions Subscriptions
}

// Registered says whether the log has all of a port's groups, subscriptions and services.
func (c *Clients) Registered(id events.PortID) bool { return c.Logged && c.Told[id] }

// acknowledge takes in an Address wave, which sends ClientReregister to the ports that are not Registered.
func (c *Clients) acknowledge(o *Observed, basis events.Seq, applied *events.Applied, failed failures) {
	if applied.Registered && !c.Logged {
		clear(c.Told)
		o.Unsettled = Unsettled{}
	}
	c.Logged = applied.Registered
	if c.Regrouped > basis { // the wave may have passed that group's members by then
		return
	}
	for node := range o.Unsettled.In(o.Topology) {
		for port := range node.Addressed() {
			if !failed.at(port.PortID) {
				c.Told[port.PortID] = true
			}
		}
	}
}

// forgetChanged compares an observation that is about to be folded with the state.
func (c *Clients) forgetChanged(s *State, seen *events.Observation, raised Reasons) {
	start := seen.Trigger == events.OnStart
	// An SM on our own port leaves MasterSMLID as it was, and shows only in the LFTs and MFTs.
	if raised.Has(OtherMaster) ||
		start && (seen.Origin != s.Topology.Origin || raised.Has(Takeover) || hasForeignMFTs(s, seen)) {
		clear(c.Told)
	}
	for _, now := range seen.Ports {
		was := s.Topology.Port(now.PortID)
		sameAddress := was != nil && was.GUID == now.GUID && was.LID == now.LID && was.LMC == now.LMC
		if !sameAddress || was.Manager != now.Manager || now.State != events.Active {
			delete(c.Told, now.PortID)
		}
	}
	if !start {
		return
	}
	for _, subscription := range c.Subscriptions {
		if subscription.Trusted { // the SAKey may be another now
			delete(c.Told, subscription.By)
		}
	}
}

// forgetLost follows the fold of an observation. Ports that are out of reach are kept, except at a start: then their
// switches cannot show whether another SM has run.
func (c *Clients) forgetLost(o *Observed, seen *events.Observation, left departure) {
	start := seen.Trigger == events.OnStart
	for _, id := range left.ports {
		if !o.Unknown.Has(id) {
			delete(c.Told, id)
		}
	}
	if start || len(seen.Gone) > 0 && seen.Unknown != nil {
		maps.DeleteFunc(c.Told, func(id events.PortID, _ bool) bool {
			port := o.Topology.Port(id)
			inReach := port != nil && (id.Port == 0 || port.Cabled())
			return !inReach && (start || !o.Unknown.Has(id))
		})
	}
	c.Subscriptions = c.Subscriptions.without(func(s *events.Subscription) bool { return !c.Told[s.By] })
}

// forgetMembers is for groups that have changed, which hosts learn only by joining again.
func (c *Clients) forgetMembers(groups []*Group, seq events.Seq) {
	for _, group := range groups {
		for id := range group.Members {
			delete(c.Told, id)
			c.Regrouped = seq
		}
	}
}

// hasForeignMFTs says whether switches send a group to a port for which neither the log nor the write that was under
// way accounts.
func hasForeignMFTs(s *State, seen *events.Observation) bool {
	if len(seen.Branches) == 0 {
		return false
	}
	sent := fabric.Trees{}
	for _, entry := range slices.Concat(s.Plan.NextMFTs(), s.MFTPlan.NextMFTs()) {
		sent.Write(entry)
	}
	return slices.ContainsFunc(seen.Branches, func(found events.MFTEntry) bool {
		ours := s.Multicast.Trees[found.MLID][found.Switch].Or(sent[found.MLID][found.Switch])
		return !found.Ports.Less(ours).Empty()
	})
}
