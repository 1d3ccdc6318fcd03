package ethernet

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Entry is a flow as people and applications see it.
type Entry struct {
	events.Choice
	FlowLabel FlowLabel `json:"flow_label"`
	events.Pair
	FromHost events.Name `json:"from_host,omitzero"`
	ToHost   events.Name `json:"to_host,omitzero"`

	Connection events.ConnectionKey `json:"connection,omitzero"`
	User       string               `json:"user,omitzero"`
}

// Hosts returns the names of its two hosts, or else their addresses.
func (e Entry) Hosts() (from, to string) {
	return cmp.Or(e.FromHost.String(), e.From.String()), cmp.Or(e.ToHost.String(), e.To.String())
}

// OffPlan says whether the flow is known to use another port than was planned, or its port to lead elsewhere
// or nowhere.
func (e Entry) OffPlan() bool { return isOffPlan(e.Choice) }

func isOffPlan(c events.Choice) bool {
	isCutOff := c.InUse.Unknown == events.NoPath && c.Unplanned == ""
	return c.Port != 0 && c.InUse.Port != 0 && (c.InUse.Port != c.Port || isRerouted(c) || isCutOff)
}

func isRerouted(c events.Choice) bool {
	return c.InUse.Port == c.Port && c.InUse.Path != c.Path && c.InUse.Unknown == "" && c.Unplanned == ""
}

// FlowsOf is Flows for one job, or with no name for all.
func (s *State) FlowsOf(job events.Name) iter.Seq[*Flow] {
	if job == "" {
		return s.Flows()
	}
	only := State{Jobs: map[events.Name]*Job{job: cmp.Or(s.Jobs[job], &Job{})}}
	return only.Flows()
}

// List returns the connections, and the flows that have a port. A job and a source, where given, narrow them down.
func (s *State) List(job events.Name, from netip.Addr) []Entry {
	entries, names := []Entry{}, s.Names()
	for flow := range s.FlowsOf(job) {
		if (flow.Port != 0 || flow.Fixed()) && (!from.IsValid() || from == flow.From) {
			entries = append(entries, names.inUse(s, flow))
		}
	}
	return entries
}

// inUse is Entry, in which a registered flow has an InUse only while its host's file has another port.
func (n Names) inUse(s *State, flow *Flow) Entry {
	entry := n.Entry(flow)
	if !flow.Fixed() {
		entry.InUse = events.Course{}
		if course := s.Course(flow); course.Port != flow.Port {
			entry.InUse = course
		}
	}
	return entry
}

// Ports returns what belongs in the hosts' files: the registered flows that have a port, by their source.
func (s *State) Ports() map[netip.Addr][]Entry {
	entries, names := map[netip.Addr][]Entry{}, s.Names()
	for flow := range s.Registered() {
		if flow.Port != 0 {
			entries[flow.From] = append(entries[flow.From], names.Entry(flow))
		}
	}
	return entries
}

// Steers returns the flows to which a steering that was just folded gave ports or uplinks.
func (s *State) Steers(steering *events.Steering) (entries []Entry) {
	names := s.Names()
	for _, choice := range steering.Choices {
		if flow := s.chosen(steering, choice); flow != nil {
			entries = append(entries, names.Entry(flow))
		}
	}
	return entries
}

// Entry describes a flow.
func (n Names) Entry(flow *Flow) Entry {
	entry := Entry{flow.Choice, 0, flow.Pair, n[flow.From], n[flow.To], flow.Connection, flow.User}
	if flow.Port != 0 {
		entry.FlowLabel = LabelFor(flow.Port)
	}
	return entry
}

// A Route is a flow and its way.
type Route struct {
	Entry
	Way Way `json:"way"`
}

// Routes traces a job's flows, or with no name all, between the rails of two hosts, in both directions.
func (s *State) Routes(job events.Name, one, other []netip.Addr) (routes []Route) {
	wiring, names := s.Wiring(), s.Names()
	leads := func(flow *Flow, from, to []netip.Addr) bool {
		return slices.Contains(from, flow.From) && slices.Contains(to, flow.To)
	}
	for flow := range s.FlowsOf(job) {
		if leads(flow, one, other) || leads(flow, other, one) {
			routes = append(routes, Route{names.inUse(s, flow), wiring.Trace(flow)})
		}
	}
	return routes
}

// RailsOf returns the addresses of a host that is given by its name, or else the address that is given.
func RailsOf(s *State, host string) ([]netip.Addr, error) {
	if known, ok := s.Hosts[events.Name(strings.ToLower(host))]; ok {
		return known.Addresses(), nil
	}
	address, err := s.Address(host)
	return []netip.Addr{address}, err
}

// HostsOf names the hosts of a job's flows. One with no name goes by its address.
func HostsOf(s *State, job events.Name) []string {
	hosts, names := map[string]bool{}, s.Names()
	for flow := range s.FlowsOf(job) {
		hosts[names.Of(flow.From)], hosts[names.Of(flow.To)] = true, true
	}
	return slices.Sorted(maps.Keys(hosts))
}

// Address returns the address of a host that is given by its name or its address.
func (s *State) Address(host string) (netip.Addr, error) {
	if known, ok := s.Hosts[events.Name(strings.ToLower(host))]; ok {
		return known.Address, nil
	}
	address, err := ParseAddress(host)
	if err != nil {
		const advice = "give its IP address, run `fabricctl roce host` on it, or import a table that names it"
		return address, fmt.Errorf("no Ethernet host is called %.70q: %s", host, advice)
	}
	return address, nil
}

// Names returns the hosts' names. Of several for one address, it takes the first in the alphabet.
func (s *State) Names() Names {
	names := Names{}
	for name, host := range s.Hosts {
		for _, address := range host.Addresses() {
			if other, taken := names[address]; !taken || name < other {
				names[address] = name
			}
		}
	}
	return names
}

// Directory lists the devices.
func (s *State) Directory() Directory {
	directory := Directory{}
	for name := range s.Switches {
		directory[name] = nil
	}
	for name, host := range s.Hosts {
		directory[name] = host.Addresses()
	}
	return directory
}

// Connection returns an open connection, or nil.
func (s *State) Connection(key events.ConnectionKey) *Flow {
	if job := s.Jobs[s.Open[key.Host][key.ID]]; job != nil {
		return job.Connections[key]
	}
	return nil
}
