package projector

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
)

// Apply folds the next event into the state. It keeps pointers into the event's body, and never changes it.
func (s *State) Apply(event events.Event) {
	s.Seq, s.Time, s.Stamp = event.Seq, event.When(), event.Time
	plan, master := s.Plan, s.Master
	s.Ethernet.Apply(event)
	if seen, ok := event.Body.(*events.Observation); ok && seen.Unknown != nil {
		s.recallUnknown()
		defer s.setAsideUnknown(seen.Unknown.Parts)
	}
	s.foldHealth(event) // first, since it compares the event with what was
	for _, change := range s.LFTChanges(event) {
		s.LFTs[change.Switch] = s.LFTs[change.Switch].Write(change.Runs)
	}
	switch body := event.Body.(type) {
	case *events.Config:
		s.Config, s.Configured, s.Prefix = *body, event.Seq, cmp.Or(body.Prefix, s.Prefix)
	case *events.Rebalance:
		s.Rebalance = event.Seq
	case *events.Drain:
		s.drain(body)
	case *events.Observation:
		s.observe(body)
	case *events.Plan:
		s.decide(body)
	case *events.Applied:
		s.acknowledge(body)
	}
	s.foldNames(event)
	s.foldMulticast(event, plan, master)
	s.foldMastery(event)
}

func (s *State) drain(asked *events.Drain) {
	s.Redrained = s.Seq
	if asked.Undo {
		s.Undrained = s.Seq
	}
	for _, end := range asked.Ends {
		if asked.Undo {
			delete(s.Drained, end)
		} else if len(asked.Ends) == 1 || s.Drained[end] == 0 { // a port's own drain outlasts its node's
			s.Drained[end] = s.Seq
		}
	}
}

func (s *State) observe(seen *events.Observation) {
	s.noteOthersWork(seen)
	s.Observed, s.Master, s.Doubt, s.Plan.Live = s.Seq, seen.Master, false, false
	s.Prefix = cmp.Or(seen.Prefix, s.Prefix)
	answering := s.behindSilentPorts(seen)
	s.Topology.Observe(seen)
	for _, guid := range answering {
		if node := s.Topology.Nodes[guid]; node != nil && node.IsSwitch() {
			s.Rejoined = s.Seq
		}
	}
	for _, guid := range seen.Gone {
		delete(s.LFTs, guid)
	}
}

// behindSilentPorts returns the nodes that an observation finds where nobody answered before.
func (s *State) behindSilentPorts(seen *events.Observation) (nodes []events.GUID) {
	for _, now := range seen.Ports {
		if was := s.Topology.Port(now.PortID); was != nil && was.State == events.Unresponsive && now.Cabled() {
			nodes = append(nodes, now.Peer.Node)
		}
	}
	return nodes
}

func (s *State) decide(plan *events.Plan) {
	if plan.Basis < max(s.Observed, s.Plan.Seq) || s.Plan.Live || s.Doubt {
		return // void: it was proved for a fabric that is no more
	}
	s.Plan = Progress{Plan: plan, Seq: s.Seq, Live: !plan.Refused}
	if plan.Refused {
		return
	}
	if plan.Routing != nil {
		s.Routing = *plan.Routing
	}
	s.assign(plan.LIDs)
	s.settle()
}

func (s *State) acknowledge(applied *events.Applied) {
	if !s.Plan.awaits(applied) {
		return
	}
	failed := failures(applied)
	switch s.Plan.Waves[applied.Wave-1] {
	case events.Address:
		s.address(failed)
	case events.SetVLs:
		if s.Plan.NewLevels && len(failed) == 0 {
			s.SLs = s.Plan.Levels
		}
	case events.Activate:
		s.activate(failed)
	}
	if len(failed) > 0 {
		s.Doubt, s.Plan.Live = true, false
		return
	}
	s.Plan.Done++
	s.settle()
}

// settle ends a plan that has no waves left, and lets go of its tables, which are large.
func (s *State) settle() {
	if int(s.Plan.Done) == len(s.Plan.Waves) {
		done := *s.Plan.Plan
		done.Tables, done.LIDs, done.Levels, done.Relevelled = nil, nil, nil, nil
		s.Plan.Plan, s.Plan.Live, s.Settled = &done, false, done.Basis
	}
}

func (s *State) address(failed map[events.PortID][]events.LFTBlock) {
	manager := s.LIDs[s.Topology.Origin]
	s.Addressed = s.Seq
	for _, node := range s.Topology.Nodes {
		for port := range node.Addressed() {
			if _, refused := failed[port.PortID]; !refused && s.LIDs[port.PortID] != 0 {
				port.LID, port.LMC, port.Manager = s.LIDs[port.PortID], s.DecidedLMC(port.PortID), manager
			}
		}
	}
}

func (s *State) activate(failed map[events.PortID][]events.LFTBlock) {
	for _, node := range s.Topology.Nodes {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.State == events.Waiting {
				if _, refused := failed[port.PortID]; !refused {
					port.State = events.Active
				}
			}
		}
	}
}
