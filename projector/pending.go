package projector

import "github.com/fabricctl/fabricctl/events"

// Reasons is a set of reasons for a plan.
type Reasons uint32

// An event raises its reasons, and they are pending until a plan that was made after it is applied in full.
const (
	News        Reasons = 1 << iota // the bridge observed something
	Restart                         // it had just become master
	OtherMaster                     // it observed the fabric under another master
	Takeover                        // it found routes that another master wrote
	SwitchBack                      // an unresponsive switch answers again

	Configured // the settings were given, changed or not; the next six say which parts changed
	RoutingSettings
	AddressSettings
	PartitionSettings
	NameSettings
	FlapSettings
	QoSSettings // or groups have changed their SL by them

	Rebalance
	Drain
	Undrain
	Quarantine
	Release  // of a cable that is up
	Replaced // a node has inherited what was decided for another

	raisedByEvents = iota
)

// These follow from the latest plans.
const (
	UnfinishedPlan Reasons = 1 << (raisedByEvents + iota) // the latest was refused, or is not applied in full
	FreshRoutes                                           // were begun and not finished
	NewCables                                             // have not yet got their share of the routes
	ForeignRoutes                                         // of a Takeover, which no fresh routes have begun to replace
)

// Exclusions are the reasons that change which cables routes may use.
const Exclusions = Drain | Undrain | Quarantine | Release | Replaced

// Has says whether the set has any of some reasons.
func (r Reasons) Has(some Reasons) bool { return r&some != 0 }

// Marks are the places in the log from which Pending follows. The fields are exported only for snapshots.
type Marks struct {
	Raised  [raisedByEvents]events.Seq // the latest event that raised each reason, by its bit
	Settled events.Seq                 // the basis of the latest plan that was applied in full
}

func (m *Marks) raise(reasons Reasons, seq events.Seq) {
	for bit := range m.Raised {
		if reasons.Has(1 << bit) {
			m.Raised[bit] = seq
		}
	}
}

// Latest returns the latest event that raised any of some reasons, pending or not, or 0.
func (m *Marks) Latest(some Reasons) (latest events.Seq) {
	for bit, seq := range m.Raised {
		if some.Has(1 << bit) {
			latest = max(latest, seq)
		}
	}
	return latest
}

// SettledOn says whether the latest plan that was applied in full is the one with a basis.
func (m *Marks) SettledOn(basis events.Seq) bool { return m.Settled == basis }

// Pending returns the reasons that no plan has dealt with in full.
func (s *State) Pending() (pending Reasons) {
	add := func(reason Reasons, since events.Seq) {
		if since > s.Marks.Settled {
			pending |= reason
		}
	}
	for bit, seq := range s.Marks.Raised {
		add(1<<bit, seq)
	}
	if s.Plan.Plan != nil {
		add(UnfinishedPlan, s.Plan.Basis)
	}
	add(FreshRoutes, s.Routing.Renewed)
	add(NewCables, s.Routing.Grown)
	if takeover := s.Marks.Latest(Takeover); takeover > s.Routing.Renewed {
		add(ForeignRoutes, takeover)
	}
	return pending
}

// Without returns a state to read, in which no event has raised some reasons.
func (s *State) Without(some Reasons) *State {
	less := *s
	less.Marks.raise(some, 0)
	return &less
}

// LastObservation returns the latest observation, or 0 if the fabric has not been read yet.
func (s *State) LastObservation() events.Seq { return s.Marks.Latest(News) }

// LastConfig returns the latest event that gave the settings, or 0.
func (s *State) LastConfig() events.Seq { return s.Marks.Latest(Configured) }

// Need returns the latest event that calls for a plan.
func (s *State) Need() events.Seq { return s.Marks.Latest(^Reasons(0)) }

// Converged says whether every device that answers has acknowledged all that was decided. An observer
// decides nothing, so it has converged when it has caught up.
func (s *State) Converged() bool {
	if s.Config.Observe {
		return s.Finding != nil
	}
	return s.Marks.Settled >= s.Need() && !bridgesTurn(s)
}

// AwaitsPlan says whether it is the router's turn.
func (s *State) AwaitsPlan() bool {
	answered := s.Plan.Plan != nil && s.Plan.Basis >= s.Need()
	return !answered && !bridgesTurn(s) && s.Master == 0 && !s.Config.Observe
}

// AtRest says whether nothing is under way: the fabric has converged, or cannot until something changes.
func (s *State) AtRest() bool {
	if s.Config.Observe {
		return s.Converged()
	}
	return !s.AwaitsPlan() && !bridgesTurn(s)
}

// bridgesTurn says whether the bridge has yet to read the fabric or to write a wave.
func bridgesTurn(s *State) bool { return s.LastObservation() == 0 || s.WaveFailed || s.Plan.Live }
