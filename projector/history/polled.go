package history

import (
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
)

// A fabric that is only observed has no plans. Its incidents run from the reading that finds a change until the
// LFTs have stopped changing, and the other manager has dealt with it.

// Fresh news ends an incident that the other manager has left unrepaired for so long.
const repairTimeout = 10 * time.Minute

// abandonedBy says whether a polled incident should close before an event.
func (r *Record) abandonedBy(event events.Event) bool {
	if !r.Polled {
		return false
	}
	switch body := event.Body.(type) {
	case *events.Config:
		return !body.Observe
	case *events.Observation:
		return len(body.Gone)+len(body.Ports) > 0 && event.When().Sub(r.Began) > repairTimeout
	}
	return false
}

// inOrder parts a reading that found both a failure and its repair, so that those whom it cut off are counted. It
// returns the repair.
func inOrder(event events.Event, changes []Change) (repair events.Event, both bool) {
	seen, ok := event.Body.(*events.Observation)
	if !ok || len(seen.Tables) == 0 || !slices.ContainsFunc(changes, Change.Failure) {
		return event, false
	}
	lfts := *seen
	lfts.Gone, lfts.Nodes, lfts.Ports = nil, nil, nil
	event.Body = &lfts
	return event, true
}

func describeFinding(finding *events.Finding) string {
	text := "the LFTs had stopped changing"
	if finding.Unreachable > 0 {
		text += ", with " + english.Plural(finding.Unreachable, "pair", "pairs") + " unreachable"
	}
	if len(finding.Loop) > 0 {
		text += ", and had a credit loop"
	}
	return text
}

// repaired says whether the links that started again are active, and the LFTs deliver all that they did before,
// as far as cables are left for it.
func repaired(before, now Frame) bool {
	if before.observed == 0 {
		return true
	}
	for guid, node := range now.Topology.Nodes {
		if before.Topology.Nodes[guid] == node {
			continue
		}
		for _, port := range node.Ports {
			was := before.Topology.Port(port.PortID)
			if port.State == events.Waiting && (was == nil || was.State != events.Waiting) {
				return false
			}
		}
	}
	paths := traceHosts(before, now)
	first, last := paths.frames[0], paths.frames[1]
	parts := last.graph.Parts()
	for pairs := range paths.changedPairs(nil, nil) {
		joined := last.attached(pairs.from) && parts[last.switchOf(pairs.from)] == parts[last.destination.Switch]
		if joined && first.delivers(pairs.from) && !last.delivers(pairs.from) {
			return false
		}
	}
	return true
}
