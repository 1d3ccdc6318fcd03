package ethernet

import (
	"fmt"
	"net/netip"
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

// List returns the connections, and the flows that have a port. A job and a source, where given, narrow them down.
func (s *State) List(job events.Name, from netip.Addr) []Entry {
	entries, names := []Entry{}, s.Names()
	for flow := range s.Flows() {
		listed := flow.Port != 0 || flow.Fixed()
		if listed && (job == "" || job == flow.Job) && (!from.IsValid() || from == flow.From) {
			entries = append(entries, names.entry(flow))
		}
	}
	return entries
}

// Ports returns what belongs in the hosts' files: the registered flows that have a port, by their source.
func (s *State) Ports() map[netip.Addr][]Entry {
	entries, names := map[netip.Addr][]Entry{}, s.Names()
	for flow := range s.Registered() {
		if flow.Port != 0 {
			entries[flow.From] = append(entries[flow.From], names.entry(flow))
		}
	}
	return entries
}

// Steers returns the flows to which a steering that was just folded gave ports or uplinks.
func (s *State) Steers(steering *events.Steering) (entries []Entry) {
	names := s.Names()
	for _, choice := range steering.Choices {
		if flow := s.chosen(steering, choice); flow != nil {
			entries = append(entries, names.entry(flow))
		}
	}
	return entries
}

func (n Names) entry(flow *Flow) Entry {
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

// Routes traces the flows between two hosts, in both directions.
func (s *State) Routes(one, other netip.Addr) (routes []Route) {
	wiring, names := s.Wiring(), s.Names()
	for flow := range s.Flows() {
		if flow.Pair == (events.Pair{From: one, To: other}) || flow.Pair == (events.Pair{From: other, To: one}) {
			routes = append(routes, Route{names.entry(flow), wiring.Trace(flow)})
		}
	}
	return routes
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
		directory[name] = netip.Addr{}
	}
	for name, host := range s.Hosts {
		directory[name] = host.Address
	}
	return directory
}
