package history

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A Log is a fabric's past, as the questions here need it.
type Log interface {
	// State returns the fabric after an event, or with 0 before the first. The caller may keep it.
	State(after events.Seq) (*projector.State, error)
	// Events yields the events after one, up to another.
	Events(after, last events.Seq) iter.Seq2[events.Event, error]
}

// Why returns an event and its causes, back to the one that came from outside. That one is first.
func Why(log Log, seq events.Seq) (steps []Step, err error) {
	var chain []events.Seq
	for next := seq; next != 0; {
		after := next - 1
		next = 0
		for event, err := range log.Events(after, after+1) {
			if err != nil {
				return nil, err
			}
			chain, next = append(chain, event.Seq), min(event.Cause, after)
		}
	}
	if len(chain) == 0 {
		return nil, nil
	}
	state, err := log.State(chain[len(chain)-1] - 1)
	if err != nil {
		return nil, err
	}
	for event, err := range log.Events(state.Seq, chain[0]) {
		if err != nil {
			return nil, err
		}
		if slices.Contains(chain, event.Seq) {
			steps = append(steps, stepOf(state, event, changesBy(state, event)))
		}
		state.Apply(event)
	}
	return steps, nil
}

// Revisit folds the log through some incidents again, and yields their records, which have the frames.
func Revisit(log Log, incidents []Incident) iter.Seq2[*Record, error] {
	// Within this many events, folding on is cheaper than fetching a state.
	const near = 1000
	return func(yield func(*Record, error) bool) {
		for rest := incidents; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].First()-rest[n-1].Last < near {
				n++
			}
			state, err := log.State(rest[0].First() - 1)
			if err != nil {
				yield(nil, err)
				return
			}
			for record, err := range NewChronicle(state).Records(log.Events(state.Seq, rest[n-1].Last)) {
				if err == nil && (n == 0 || record.ID != rest[0].ID) {
					continue
				}
				if !yield(record, err) || err != nil {
					return
				}
				rest, n = rest[1:], n-1
			}
			rest = rest[n:]
		}
	}
}

// Narrow measures incidents again, for the pairs in focus alone.
func Narrow(log Log, incidents []Incident, focus *Focus) ([]Incident, error) {
	narrowed := []Incident{}
	for record, err := range Revisit(log, incidents) {
		if err != nil {
			return nil, err
		}
		narrowed = append(narrowed, record.Measure(focus))
	}
	return narrowed, nil
}

// An Entry is one switch's route to one LID.
type Entry struct {
	Switch events.GUID
	LID    events.LID
	Text   string // what it says
}

// Entries returns a switch's entries for each port of a destination, or for a LID that nobody has.
func Entries(s *projector.State, at, destination string) (entries []Entry, err error) {
	t := s.Topology
	node, err := t.Find(at)
	if err != nil {
		return nil, err
	}
	if !node.IsSwitch() {
		return nil, fmt.Errorf("%s is no switch, so it has no table: `fabricctl path` shows the switches on its way", node.Name())
	}
	entry := func(lid events.LID, whose string) Entry {
		exit := events.End{Node: node.GUID, Port: s.Tables[node.GUID].Port(lid)}
		text := fmt.Sprintf("%s sends LID %d%s out of port %d", node.Name(), lid, whose, exit.Port)
		if port := t.Port(exit); port == nil {
			text = fmt.Sprintf("%s has no route to LID %d%s", node.Name(), lid, whose)
		} else if port.Cabled() {
			text += ", to " + t.PortName(port.Peer)
		}
		return Entry{node.GUID, lid, text}
	}
	ends, err := Addressed(t, destination)
	if lid, notLID := strconv.ParseUint(destination, 0, 16); err != nil && notLID == nil {
		return []Entry{entry(events.LID(lid), "")}, nil
	}
	for _, end := range ends {
		entries = append(entries, entry(t.Port(end.End).LID, " ("+end.String()+")"))
	}
	return entries, err
}
