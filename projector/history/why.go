package history

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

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

// An Entry is one switch's route to one LID.
type Entry struct {
	Switch events.GUID
	LID    events.LID
	Text   string // what it says
}

// Entries returns a switch's entries for each port of a destination, or for a LID that nobody has.
func Entries(s *projector.State, known *fabric.Topology, at, destination string) (entries []Entry, err error) {
	t := s.LastKnown()
	node, err := t.Find(at)
	if err != nil {
		return nil, err
	}
	if !node.IsSwitch() {
		const advice = "`fabricctl path` shows the switches on its way"
		return nil, fmt.Errorf("%s is no switch, so it has no LFT: %s", node.Name(), advice)
	}
	entry := func(lid events.LID, whose string) Entry {
		exit := events.PortID{Node: node.GUID, Port: s.LFTs[node.GUID].Port(lid)}
		text := fmt.Sprintf("%s sends LID %d%s out of port %d", node.Name(), lid, whose, exit.Port)
		if port := t.Port(exit); port == nil {
			text = fmt.Sprintf("%s has no route to LID %d%s", node.Name(), lid, whose)
		} else if port.Cabled() {
			text += ", to " + t.PortName(port.Peer)
		}
		return Entry{node.GUID, lid, text}
	}
	portIDs, err := Addressed(t, destination)
	lid, notLID := strconv.ParseUint(destination, 0, 16)
	if err != nil && notLID == nil {
		return []Entry{entry(events.LID(lid), "")}, nil
	}
	gone, unknown := Addressed(known, destination)
	if err != nil && unknown == nil {
		portIDs, err = gone, nil
	}
	for _, id := range portIDs {
		lid := s.LIDs[id.PortID].LID // which a port keeps while it is away
		if port := t.Port(id.PortID); port != nil && port.LID != 0 {
			lid = port.LID
		}
		entries = append(entries, entry(lid, " ("+id.String()+")"))
	}
	return entries, err
}
