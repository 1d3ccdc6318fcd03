// Package projector folds a fabric's log into what is true. The fold is pure: the same events give the same
// State in the bridge, the router, the store and any command.
package projector

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// State is the fabric after the event at Seq.
type State struct {
	Seq   events.Seq
	Time  time.Time // by the log's clock
	Stamp time.Time // by its author's, against which the manager runs its timers

	// What was asked.
	Config     events.Config
	Configured events.Seq                   // the latest configuration
	Rebalance  events.Seq                   // the latest request for fresh routes
	Drained    map[events.PortID]events.Seq // by which request
	Redrained  events.Seq                   // the latest request to drain or undrain
	Undrained  events.Seq                   // and to undrain

	// What the devices hold, by what was observed and applied.
	Topology  *fabric.Topology
	LFTs      fabric.LFTs
	SLs       events.SLs      // that hosts are told to use
	Prefix    events.Prefix   // of the subnet; 0 while it has always been link-local
	Master    events.GUID     // another manager that rules the fabric
	Observed  events.Seq      // the latest observation
	Started   events.Seq      // the latest by a bridge that had just begun to rule
	Addressed events.Seq      // the latest wave that gave ports their LIDs
	Rejoined  events.Seq      // the latest in which a silent port led to a switch again
	Finding   *events.Finding // on another manager's tables; nil while they may be changing
	Doubt     bool            // a wave failed, and the bridge has not yet read what it left behind

	Keys []events.KeyOption // that protect the fabric

	Unknown Unknown // out of the manager's sight, and so not in Topology

	// What was decided. A port keeps its LID while it is away.
	LIDs    map[events.PortID]events.LID
	Routing events.Routing
	Plan    Progress
	Settled events.Seq // the basis of the latest plan that was applied in full

	Addresses Addresses
	Multicast Multicast
	Health    Health

	// The RoCE fabric, on which nothing above depends.
	Ethernet *ethernet.State
}

// Progress is the latest plan and how far it came.
type Progress struct {
	*events.Plan // nil before the first
	Seq          events.Seq
	Done         events.Wave // waves acknowledged
	Live         bool        // the bridge has more of it to apply
}

// NewState returns the state before the first event.
func NewState() *State {
	return &State{
		Topology: fabric.NewTopology(), LFTs: fabric.LFTs{}, LIDs: map[events.PortID]events.LID{}, Drained: map[events.PortID]events.Seq{},
		Ethernet: ethernet.NewState(),
	}
}

// Need returns the latest event that calls for a plan.
func (s *State) Need() events.Seq { return max(s.Observed, s.Configured, s.Rebalance, s.Redrained) }

// Converged says whether every device that answers has acknowledged all that was decided. An observer
// decides nothing, so it has converged when it has caught up.
func (s *State) Converged() bool {
	if s.Config.Observe {
		return s.Finding != nil
	}
	return s.Observed > 0 && s.Settled >= s.Need() && !s.Plan.Live && !s.Doubt
}

// AwaitsPlan says whether it is the router's turn.
func (s *State) AwaitsPlan() bool {
	answered := s.Plan.Plan != nil && s.Plan.Basis >= s.Need()
	return s.Observed > 0 && !answered && !s.Plan.Live && !s.Doubt && s.Master == 0 && !s.Config.Observe
}

// AtRest says whether nothing is under way: the fabric has converged, or cannot until something changes.
func (s *State) AtRest() bool {
	if s.Config.Observe {
		return s.Converged()
	}
	return s.Observed > 0 && !s.AwaitsPlan() && !s.Plan.Live && !s.Doubt
}
