// Package ethernet folds what the log says of a RoCE fabric: its switches and hosts, what was measured of
// their hashes, and the flows of its jobs.
package ethernet

import (
	"cmp"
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

	Open      map[events.Name]map[events.ConnectionID]events.Name // by host: the job of each connection
	Load      map[events.LinkEnd]int                              // connections whose Course has the link
	Unplanned map[events.Unplanned]int                            // all connections, by their Unplanned
	OffPlan   OffPlan

	Unresponsive []events.Name // switches whose bridges did not answer the router, in order

	Wanted    map[events.Pair]int       // how many registered flows each pair has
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
	Rails   []netip.Addr // its other addresses
	NoFile  bool
	Unheard time.Time
}

// Addresses returns that of each rail.
func (h Host) Addresses() []netip.Addr { return append([]netip.Addr{h.Address}, h.Rails...) }

// Job is the flows that were registered together, and the connections that were made under their name.
type Job struct {
	Asked       events.Seq // 0 if it was never registered
	Flows       []Flow
	Connections map[events.ConnectionKey]*Flow
}

// Flow is a registered flow or an open connection. Its Port is what was planned, or 0.
type Flow struct {
	events.Pair
	events.Choice
	Changed events.Seq     // the steering that gave it this port
	Before  events.UDPPort // what its host held until then
	Takers  int            // connections that count in its place

	Connection events.ConnectionKey
	User       string
	Takes      events.JobFlow
	Closed     bool // for those who still hold it
}

// Fixed says whether the flow is a connection, and so keeps its port.
func (f *Flow) Fixed() bool { return f.Connection.Host != "" }

// NewState returns the state before the first event.
func NewState() *State {
	return &State{
		Switches: map[events.Name]*Switch{}, Hosts: map[events.Name]Host{}, Jobs: map[events.Name]*Job{},
		Wanted: map[events.Pair]int{}, Delivered: map[netip.Addr]events.Seq{},
		Open: map[events.Name]map[events.ConnectionID]events.Name{},
		Load: map[events.LinkEnd]int{}, Unplanned: map[events.Unplanned]int{},
	}
}

// Flows yields, job by job, the registered flows that no connection has taken over, and then the connections.
func (s *State) Flows() iter.Seq[*Flow] {
	return func(yield func(*Flow) bool) {
		for _, name := range slices.Sorted(maps.Keys(s.Jobs)) {
			job := s.Jobs[name]
			for i := range job.Flows {
				if job.Flows[i].Takers == 0 && !yield(&job.Flows[i]) {
					return
				}
			}
			byKey := func(a, b *Flow) int { return a.Connection.Compare(b.Connection) }
			for _, flow := range slices.SortedFunc(maps.Values(job.Connections), byKey) {
				if !yield(flow) {
					return
				}
			}
		}
	}
}

// Registered yields the flows that were registered, by job and then in the job's order.
func (s *State) Registered() iter.Seq[*Flow] {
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

// Course returns the port that a flow uses, and where that leads: a connection's own, or the port in a host's file.
// Where the host has never told, that is the planned one.
func (s *State) Course(flow *Flow) events.Course {
	port := flow.Port
	if flow.Fixed() {
		port = cmp.Or(flow.InUse.Port, port)
	} else if s.Delivered[flow.From] != 0 {
		port = s.Held(flow)
	}
	switch port {
	case flow.InUse.Port:
		return flow.InUse
	case flow.Port:
		return events.Course{Port: port, Path: flow.Path, Unknown: flow.Unplanned}
	}
	return events.Course{Port: port}
}

// Has says whether a job is registered with just these flows.
func (s *State) Has(asked *events.Job) bool {
	job := s.Jobs[asked.Name]
	samePair := func(flow Flow, pair events.Pair) bool { return flow.Pair == pair }
	return job != nil && slices.EqualFunc(job.Flows, asked.Flows, samePair)
}

// AwaitsSteering says whether it is the router's turn.
func (s *State) AwaitsSteering() bool { return s.Basis < s.Need }

// Answers says whether the switch's bridge takes questions. Of any other switch, only the samples are known.
func (s *Switch) Answers() bool { return s.Bridged && s.Revision > 0 }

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
