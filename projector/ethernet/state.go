// Package ethernet folds what the log says of a RoCE fabric: its switches and hosts, what was measured of
// their hashes, and the flows of its jobs.
package ethernet

import (
	"iter"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// State is the Ethernet side of a fabric. A nil State ignores events, for those who have no use for it.
type State struct {
	Switches map[events.Name]*Switch
	Hosts    map[events.Name]Host
	Jobs     map[events.Name]*Job

	Wanted    map[events.Pair]int       // how many flows each pair has
	Delivered map[netip.Addr]events.Seq // the latest steering in each host's file

	Imported time.Time // the latest table

	Asked   events.Seq // the latest job to begin or end
	Need    events.Seq // the latest event that calls for steering
	Basis   events.Seq // of the latest steering
	Steered events.Seq // that steering
	Moved   int        // by it
}

// Switch is a switch and its samples.
type Switch struct {
	events.EthernetSwitch
	Bridged  bool       // or else imported
	Reported events.Seq // when its links last changed
	Samples  map[events.Pair][]events.Exit
}

// Host is a host with a name.
type Host struct {
	Address netip.Addr
	Bridged bool
}

// Job is the flows that were registered together.
type Job struct {
	Asked events.Seq
	Flows []Flow
}

// Flow is one connection. Its Port is 0 until it has been steered.
type Flow struct {
	events.Pair
	events.Choice
	Changed events.Seq     // the steering that gave it this port
	Before  events.UDPPort // what its host held until then
}

// NewState returns the state before the first event.
func NewState() *State {
	return &State{
		Switches: map[events.Name]*Switch{}, Hosts: map[events.Name]Host{}, Jobs: map[events.Name]*Job{},
		Wanted: map[events.Pair]int{}, Delivered: map[netip.Addr]events.Seq{},
	}
}

// Flows yields every flow, by job and then in the job's order.
func (s *State) Flows() iter.Seq[*Flow] {
	return func(yield func(*Flow) bool) {
		for _, name := range slices.Sorted(maps.Keys(s.Jobs)) {
			for i, flows := 0, s.Jobs[name].Flows; i < len(flows); i++ {
				if !yield(&flows[i]) {
					return
				}
			}
		}
	}
}

// Held returns the port that a flow has in its host's file, or 0.
func (s *State) Held(flow *Flow) events.UDPPort {
	if s.Delivered[flow.From] < flow.Changed {
		return flow.Before
	}
	return flow.Port
}

// Has says whether a job is registered with just these flows.
func (s *State) Has(asked *events.Job) bool {
	job := s.Jobs[asked.Name]
	samePair := func(flow Flow, pair events.Pair) bool { return flow.Pair == pair }
	return job != nil && slices.EqualFunc(job.Flows, asked.Flows, samePair)
}

// AwaitsSteering says whether it is the router's turn.
func (s *State) AwaitsSteering() bool { return s.Basis < s.Need }

func (s *Switch) sample(pair events.Pair) ([]events.Exit, bool) {
	if exits, measured := s.Samples[pair]; measured {
		return exits, true
	}
	exits, measured := s.Samples[events.Pair{}]
	return exits, measured
}

// Link returns a link by its name, or nil.
func (s *Switch) Link(name events.Name) *events.Link {
	if i := slices.IndexFunc(s.Links, func(link events.Link) bool { return link.Name == name }); i >= 0 {
		return &s.Links[i]
	}
	return nil
}

// Wiring matches the switches' reports with each other.
func (s *State) Wiring() *Wiring { return newWiring(s) }
