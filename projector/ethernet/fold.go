package ethernet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Kinds are those that Apply folds.
var Kinds = []events.Kind{
	events.KindEthernet, events.KindJob, events.KindSteering, events.KindDelivered, events.KindConnections,
}

// Apply folds the next event. It keeps pointers into the event's body, and never changes it.
func (s *State) Apply(event events.Event) {
	if s == nil {
		return
	}
	switch body := event.Body.(type) {
	case *events.Ethernet:
		if event.Author != events.ByServer || len(body.Hosts) == 0 { // the hosts that it hears change no path
			s.Need = event.Seq
		}
		if body.Imported {
			s.Imported = event.When()
		}
		s.forget(body)
		s.observe(event.Seq, body)
	case *events.Job:
		s.Asked, s.Need = event.Seq, event.Seq
		s.register(event.Seq, body)
	case *events.Steering:
		s.steer(event.Seq, body)
	case *events.Delivered:
		s.Delivered[body.Host] = body.Steering
	case *events.Connections:
		foldConnections(s, body)
	}
}

func (s *State) forget(seen *events.Ethernet) {
	for _, name := range seen.Gone {
		for _, address := range s.Hosts[name].Addresses() {
			delete(s.Delivered, address)
		}
		for id := range s.Open[name] {
			closeConnection(s, events.ConnectionKey{Host: name, ID: id})
		}
		delete(s.Hosts, name)
		delete(s.Switches, name)
	}
	if seen.Imported {
		maps.DeleteFunc(s.Switches, func(_ events.Name, sw *Switch) bool { return !sw.Bridged })
		maps.DeleteFunc(s.Hosts, func(_ events.Name, host Host) bool { return !host.Bridged })
	}
}

func (s *State) observe(seq events.Seq, seen *events.Ethernet) {
	bridged := !seen.Imported
	for _, host := range seen.Hosts {
		if bridged || !s.Hosts[host.Name].Bridged {
			s.Hosts[host.Name] = Host{host.Address, bridged, host.Rails, host.NoFile, host.Unheard}
		}
	}
	for _, facts := range seen.Switches {
		sw := &Switch{facts, bridged, seq, map[events.Pair][]events.Exit{}}
		old := s.Switches[facts.Name]
		if old != nil && old.Bridged && facts.Blind == "" && !sw.Answers() {
			sw.Samples = old.Samples
		}
		if bridged || old == nil {
			s.Switches[facts.Name] = sw
		}
	}
	for _, sample := range seen.Samples {
		// A bridge keeps only the samples of wanted pairs true, so no others may stay.
		sw := s.Switches[sample.Switch]
		if sw != nil && sw.Bridged == bridged && (!bridged || s.Wanted[sample.Pair] > 0) {
			sw.Samples[sample.Pair] = sample.Exits
		}
	}
}

func (s *State) register(seq events.Seq, asked *events.Job) {
	job := &Job{Asked: seq, Flows: make([]Flow, len(asked.Flows))}
	for i, pair := range asked.Flows {
		job.Flows[i] = Flow{Pair: pair, Choice: events.Choice{Job: asked.Name, Flow: i}}
		s.Wanted[pair]++
	}
	if old := s.Jobs[asked.Name]; old != nil {
		s.release(old)
		job.Connections = old.Connections
	}
	s.Jobs[asked.Name] = job
	if job.empty() {
		delete(s.Jobs, asked.Name)
	}
}

func (s *State) release(job *Job) {
	for _, flow := range job.Flows {
		s.Wanted[flow.Pair]--
		if s.Wanted[flow.Pair] == 0 {
			delete(s.Wanted, flow.Pair)
		}
	}
	for _, sw := range s.Switches {
		if sw.Bridged {
			maps.DeleteFunc(sw.Samples, func(pair events.Pair, _ []events.Exit) bool { return s.Wanted[pair] == 0 })
		}
	}
}

func (s *State) steer(seq events.Seq, steering *events.Steering) {
	s.Basis, s.Steered, s.Moved = steering.Basis, seq, steering.Moved
	s.Unresponsive = steering.Unresponsive
	for _, choice := range steering.Choices {
		if flow := s.chosen(steering, choice); flow != nil {
			if choice.Port != flow.Port {
				flow.Before, flow.Changed = s.Held(flow), seq
			}
			flow.Choice = choice
		}
	}
}

// chosen returns the flow that a choice is for, or nil if it is void.
func (s *State) chosen(steering *events.Steering, choice events.Choice) *Flow {
	job := s.Jobs[choice.Job]
	if job == nil || job.Asked > steering.Basis || choice.Flow < 0 || choice.Flow >= len(job.Flows) {
		return nil
	}
	return &job.Flows[choice.Flow]
}

// A LinkChange is a cable that went down or came back. A link to hosts has no second end.
type LinkChange struct {
	Cable Cable
	Up    bool
}

// LinkChanges returns what the next event does to the links that are known, failures first.
func (s *State) LinkChanges(seen *events.Ethernet) (changes []LinkChange) {
	if len(seen.Switches)+len(seen.Gone) == 0 {
		return nil
	}
	next := NewState()
	for name, sw := range s.Switches {
		next.Switches[name] = &Switch{EthernetSwitch: sw.EthernetSwitch, Bridged: sw.Bridged}
	}
	next.Apply(events.Event{Body: &events.Ethernet{Imported: seen.Imported, Gone: seen.Gone, Switches: seen.Switches}})
	after := next.Wiring().states()
	for cable, was := range s.Wiring().states() {
		// A link with one end also vanishes when its other end becomes known.
		if is, kept := after[cable]; is != was && (kept || cable[1].Switch != "") {
			changes = append(changes, LinkChange{cable, is})
		}
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(changes, func(a, b LinkChange) int {
		return cmp.Or(rank[a.Up]-rank[b.Up], a.Cable[0].Compare(b.Cable[0]))
	})
	return changes
}
