package ethernet

import (
	"net/netip"

	"github.com/fabricctl/fabricctl/events"
)

// Entry is a flow as people and applications see it.
type Entry struct {
	events.Choice
	FlowLabel FlowLabel `json:"flow_label"`
	events.Pair
	FromHost events.Name `json:"from_host,omitzero"`
	ToHost   events.Name `json:"to_host,omitzero"`
}

// List returns the flows that have a port. A job and a source, where given, narrow them down.
func (s *State) List(job events.Name, from netip.Addr) []Entry {
	entries, names := []Entry{}, s.Names()
	for flow := range s.Flows() {
		if flow.Port != 0 && (job == "" || job == flow.Job) && (!from.IsValid() || from == flow.From) {
			entries = append(entries, names.entry(flow))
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
	return Entry{flow.Choice, LabelFor(flow.Port), flow.Pair, n[flow.From], n[flow.To]}
}
