// Package projector folds a fabric's log into what is true. The fold is pure: the same events give the same
// State in the bridge, the router, the store and any command.
package projector

import (
	"iter"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// State is the fabric after the event at Seq. Pending says what keeps its three parts from agreeing.
type State struct {
	Seq   events.Seq
	Time  time.Time // by the log's clock
	Stamp time.Time // by its author's, against which the manager runs its timers

	Intent   // what operators asked for
	Observed // what the devices hold
	Decided  // what the router decided

	Maintenance Maintenance

	Marks     Marks
	Multicast Multicast
	Services  Services
	Clients   Clients
	Ethernet  *ethernet.State // the RoCE fabric, on which nothing above depends
}

// NewState returns the state before the first event.
func NewState() *State {
	return &State{
		Intent: Intent{Drained: map[events.PortID]events.Seq{}, Accepted: newAcceptances()},
		Observed: Observed{
			Topology: fabric.NewTopology(), LFTs: fabric.LFTs{}, VLs: HeldVLs{}, Health: newLinkHealth(),
			PKeyTables: PKeyTables{}, Congested: Congested{}, Troubles: newTroubles(),
		},
		Decided:   Decided{LIDs: AssignedLIDs{}, Quarantined: Quarantined{}},
		Multicast: Multicast{Groups: map[events.MGID]*Group{}, Trees: fabric.Trees{}},
		Clients:   Clients{Told: map[events.PortID]bool{}},
		Ethernet:  ethernet.NewState(),

		Maintenance: newMaintenance(),
	}
}

// Apply folds the next event into the state. It keeps pointers into the event's body, and never changes it.
func (s *State) Apply(event events.Event) {
	s.Seq = event.Seq
	if event.Kind == events.KindArchived || event.Kind == events.KindCheckpoint {
		return // no manager need be running, so their time does not say that the fabric was as the state has it
	}
	s.Time, s.Stamp = event.When(), event.Time
	s.Troubles.Ethernet.observe(s, event)
	s.Ethernet.Apply(event)
	s.Multicast.endGrace(event)
	changes, settled := s.LFTChanges(event), s.Marks.Settled
	s.Baseline.before(s, event.Body, changes)
	for _, change := range changes {
		s.Maintenance.Before.keep(change.Switch, s.LFTs[change.Switch])
		s.writeLFT(s.Seq, change)
	}
	var raised Reasons
	switch body := event.Body.(type) {
	case *events.Config:
		if IsVoidConfig(s, body) {
			break
		}
		raised = s.Intent.configure(body)
		s.Observed.configure(body)
		if raised.Has(PartitionSettings) {
			expel(s, func(events.PKey) bool { return true })
		}
		configureGroups(s)
		s.Maintenance.Replacements.passOnNames(s)
	case *events.PartitionEdit:
		raised = editPartition(s, body)
	case *events.Rebalance:
		raised = Rebalance
	case *events.Drain:
		raised = applyDrain(s, body)
	case *events.PortChange:
		raised = s.Maintenance.Ports.apply(s, body)
	case *events.Replace:
		s.Maintenance.Replacements.apply(body, s.Time.UTC())
	case *events.Release:
		for _, cable := range body.Cables {
			raised |= s.release(cable)
		}
	case *events.Accept:
		s.Accepted.apply(body, s.Seq, s.Time.UTC(), &s.Unknown)
	case *events.Counters:
		s.Troubles.countErrors(s.Topology, body, s.Time.UTC())
	case *events.Observation:
		raised = s.applyObservation(body)
	case *events.Firmware:
		setFirmware(s.Topology, body)
	case *events.Congestion:
		s.Congested.apply(body, event)
	case *events.Memberships:
		s.Multicast.join(stillAllowed(s, body), s.Stamp)
	case *events.Subscriptions:
		s.Clients.Subscriptions = s.Clients.Subscriptions.With(body.Changes...)
	case *events.Services:
		s.Services = s.Services.With(s.Stamp, body.Changes...)
	case *events.Quarantine:
		raised = s.applyQuarantine(body)
	case *events.Plan:
		s.applyPlan(Progress{Plan: withMFTs(s, body)})
	case *events.Trees:
		s.Multicast.Asked = time.Time{}
		s.applyPlan(Progress{Plan: planOfTrees(body), Background: true})
	case *events.Applied:
		s.applyAck(&s.Plan, Ack{*body, len(s.Plan.NextMFTs())})
	case *events.TreesApplied:
		s.applyAck(&s.MFTPlan, ackOfTrees(body, s.MFTPlan.Done+1))
	}
	if raised.Has(Configured) || s.Clients.Regrouped == s.Seq {
		s.Unsettled = Unsettled{}
	}
	s.Marks.raise(raised, s.Seq)
	s.Baseline.after(s, settled)
	advanceMaintenance(s)
}

// Fold applies events up to a moment.
func (s *State) Fold(log iter.Seq2[events.Event, error], until When) error {
	for event, err := range log {
		if err != nil || until.Excludes(event) {
			return err
		}
		s.Apply(event)
		if event.Seq == until.Seq {
			break // what follows is not needed, and may be damaged
		}
	}
	return nil
}

// LFTChanges returns the entries that switches hold anew by the next event: those that the bridge read, or those
// of a wave.
func (s *State) LFTChanges(event events.Event) []events.TableChange {
	switch body := event.Body.(type) {
	case *events.Observation:
		return body.Tables
	case *events.Applied:
		return s.Plan.written(body)
	}
	return nil
}

// WithUnknown returns a state to read, whose topology is LastKnown.
func (s *State) WithUnknown() *State {
	whole := *s
	whole.Topology = s.LastKnown()
	return &whole
}

// PKeys returns the partitions of every port.
func (s *State) PKeys() *PKeys {
	if s.pkeys == nil {
		return newPKeys(s.Partitions(), s.Topology.Origin)
	}
	return s.pkeys.ManagedFrom(s.Topology.Origin)
}

func (s *State) applyObservation(seen *events.Observation) Reasons {
	if seen.Unknown != nil {
		s.Unknown.recall(s.Topology, s.Multicast.Trees)
	}
	// These compare the observation with what was, so they come before it is folded.
	failed := s.Health.observe(s.Topology, seen, s.Config.Flaps, s.Stamp.UTC())
	s.Quarantined.extend(failed, s.Stamp.UTC())
	s.Troubles.observe(s, seen)
	passOnDrains(s, seen)
	for _, guid := range seen.Gone {
		if lft, isSwitch := s.LFTs[guid]; isSwitch {
			s.Maintenance.Before.keep(guid, lft)
		}
	}
	raised := otherMastersWork(s, seen)
	s.Clients.forgetChanged(s, seen, raised)
	s.Unsettled.observe(s.Topology, seen, raised)
	left := departureOf(s.Topology, seen)
	becameMaster := seen.Master == 0 && (s.Master != 0 || seen.Trigger == events.OnStart)

	raised |= s.Observed.observe(seen, s.Seq)
	if raised.Has(OtherMaster) {
		s.ForeignLIDs.note(seen.Ports, s.Seq)
	}
	s.endPlans()
	s.Multicast.dropLostMembers(&s.Observed, seen, left)
	s.Services = s.Services.without(func(service *Service) bool { return s.Observed.hasLost(service.By, seen) })
	s.Multicast.observeMFTs(s.Topology, seen, left)
	if becameMaster {
		s.Multicast.inherit(s.Topology, s.Stamp)
	}
	if seen.Unknown != nil {
		unreached := s.Topology.Split(seen.Unknown.Parts)
		s.Routing = s.Unknown.replace(unreached, s.Topology, s.Routing, s.Time.UTC())
		s.Unknown.takeMFTs(s.Multicast.Trees)
		s.Accepted.keepUnknown(&s.Unknown)
	}
	s.Clients.forgetLost(&s.Observed, seen, left)
	s.VLs.observe(s.Topology, seen, left)
	if seen.HasQoS {
		enforceQoS(s, QoSOf(s.Config))
	}
	raised |= s.Maintenance.Ports.observe(s, seen.Trigger == events.OnStart)
	return raised
}

func (s *State) applyQuarantine(decided *events.Quarantine) (raised Reasons) {
	for _, verdict := range decided.Held {
		s.Quarantined[verdict.Cable] = Hold{s.Seq, s.Stamp.UTC(), verdict.Errors}
		raised |= Quarantine
	}
	for _, verdict := range decided.Freed {
		if verdict.Needed { // routes use it already, and its failures still count
			delete(s.Quarantined, verdict.Cable)
		} else {
			raised |= s.release(verdict.Cable)
		}
	}
	return raised
}

// release ends a quarantine. That calls for a plan unless the cable is down.
func (s *State) release(cable fabric.Cable) Reasons {
	delete(s.Troubles.Flaps, cable)
	hold, held := s.Quarantined[cable]
	if !held {
		return 0
	}
	if hold.Errors {
		delete(s.Troubles.Errors, cable)
	}
	delete(s.Quarantined, cable)
	delete(s.Health.Failures, cable)
	if port := s.Topology.Port(cable[0]); port == nil || port.Peer != cable[1] {
		return 0
	}
	s.Baseline.gain(s.Seq, cable[:]...)
	return Release
}

// isVoid says whether a plan was proved for a fabric that has changed or is changing. A background plan holds up
// only another of its kind.
func (s *State) isVoid(plan Progress) bool {
	changed := plan.Basis < s.Marks.Latest(News|QoSSettings|Replaced) || s.WaveFailed
	changed = changed || s.Maintenance.Ports.outdate(plan.Plan)
	return changed || s.Plan.outdates(plan.Basis) || plan.Background && s.MFTPlan.outdates(plan.Basis)
}

func (s *State) applyPlan(plan Progress) {
	s.Multicast.assignMLIDs(plan.MLIDs)
	onlyMLIDs := plan.Background && len(plan.Waves) == 0
	if onlyMLIDs || s.isVoid(plan) {
		return
	}
	plan.Seq, plan.Live = s.Seq, !plan.Refused
	if len(plan.Ports) > 0 { // it answers no reason, so all else stays as it is
		s.Plan, s.MFTPlan = plan, Progress{}
		return
	}
	s.adopt(plan, &s.Observed)
	if plan.Live && !plan.Background {
		s.QoS.adopt(plan.Plan, QoSOf(s.Config), s.Seq)
		s.Troubles.Onsets.QoSRefused = onset(s.Troubles.Onsets.QoSRefused, s.QoS.Refusal != "", s.Time.UTC())
	}
	if !plan.Background {
		noteNewcomers(s)
		s.Troubles.Onsets.Refused = onset(s.Troubles.Onsets.Refused, plan.Refused, s.Time.UTC())
	}
	s.Plan.settle(&s.Marks) // it may have no waves
}

func (s *State) applyAck(plan *Progress, ack Ack) {
	mfts := plan.NextMFTs()
	if !plan.awaits(&ack.Applied) || ack.MFTEntries < 0 || ack.MFTEntries > len(mfts) {
		return
	}
	failed := failuresOf(&ack.Applied)
	if plan.Step() == events.SetPorts { // it settles nothing, and only the bridge can tell what became of the links
		s.Maintenance.Ports.acknowledge(plan, failed)
		plan.Live, s.WaveFailed = false, true
		return
	}
	s.Multicast.writeMFTs(mfts[:ack.MFTEntries], failed)
	s.Observed.acknowledge(plan.Step(), failed, &s.Decided, s.Seq)
	if plan.Step() == events.Address {
		s.Clients.acknowledge(&s.Observed, plan.Basis, &ack.Applied, failed)
	}
	if len(failed) == 0 {
		s.Unsettled.acknowledge(s, plan.Step())
	}
	if plan.Step() == events.SetVLs && len(failed) == 0 {
		s.Multicast.SL = s.Routing.GroupLevel
		completeQoS(s)
	}
	if plan.Background {
		s.Multicast.backOff(ack.Exceptions, s.Stamp)
	} else {
		s.WaveFailed = len(failed) > 0
	}
	plan.advance(ack)
	plan.settle(&s.Marks)
}
