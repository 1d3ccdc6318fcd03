package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Warning says whether the change shows a cable that is going bad.
func (c Change) Warning() bool {
	warns := slices.Contains([]ChangeKind{IsSlow, IsCongested, WasQuarantined, HasLoopback}, c.What)
	return warns || c.What == HadErrors && !c.Minor
}

// cableChange is a change at a port, and at its peer if it has one.
func cableChange(t *fabric.Topology, what ChangeKind, id events.PortID, detail string) Change {
	change := Change{What: what, At: named(t, id), Detail: detail}
	if port := t.Port(id); port != nil && port.Cabled() {
		change.Peer = named(t, port.Peer)
	}
	return change
}

// slowLinks returns the links that an observation finds slower than they should be, as they come up or change.
func slowLinks(s *projector.State, after *fabric.Topology, seen *events.Observation) (changes []Change) {
	for i := range seen.Ports {
		port := &seen.Ports[i]
		better, slow := s.Health.Shortfall(s.Topology, port)
		if !slow || !isFirstOfCable(after, port) {
			continue
		}
		was := s.Topology.Port(port.PortID)
		if was == nil || was.Peer != port.Peer || rateOf(was) != rateOf(port) {
			detail := fmt.Sprintf("at %s, not %s", rateOf(port), modeName(better))
			changes = append(changes, cableChange(after, IsSlow, port.PortID, detail))
		}
	}
	return changes
}

func modeName(mode events.LinkMode) string {
	return rateOf(&events.PortStatus{Width: mode.Width, Speed: mode.Speed})
}

func errorChanges(t *fabric.Topology, counted *events.Counters) (changes []Change) {
	for _, port := range counted.Ports {
		var told []string
		for _, counter := range slices.Sorted(maps.Keys(port.Rises)) {
			rise := port.Rises[counter]
			text := fmt.Sprintf("%s +%s", strings.ReplaceAll(string(counter), "_", " "), humanize.Comma(int64(rise)))
			if slices.Contains(port.Full, counter) {
				text += " or more"
			}
			told = append(told, fabric.Printable(text))
		}
		detail := fmt.Sprintf("at %v (%s)", named(t, port.PortID), strings.Join(told, ", "))
		change := cableChange(t, HadErrors, port.PortID, detail)
		change.Minor = projector.FewErrors(port)
		changes = append(changes, change)
	}
	return changes
}

// countedSince returns the earliest time at which some errors may have come.
func countedSince(counted *events.Counters) (since time.Time) {
	for _, port := range counted.Ports {
		if since.IsZero() || port.Since.Before(since) {
			since = port.Since
		}
	}
	return since
}

func quarantineChanges(t *fabric.Topology, decided *events.Quarantine) (changes []Change) {
	for _, verdict := range decided.Held {
		changes = append(changes, verdictChange(t, WasQuarantined, verdict.Cable, "since "+verdict.Why))
	}
	for _, verdict := range decided.Freed {
		changes = append(changes, verdictChange(t, WasReleased, verdict.Cable, "since "+verdict.Why))
	}
	return changes
}

func releaseChanges(t *fabric.Topology, asked *events.Release) (changes []Change) {
	for _, cable := range asked.Cables {
		changes = append(changes, verdictChange(t, WasReleased, cable, byWhom(asked.User, asked.Why)))
	}
	return changes
}

func verdictChange(t *fabric.Topology, what ChangeKind, cable fabric.Cable, detail string) Change {
	return Change{What: what, At: named(t, cable[0]), Peer: named(t, cable[1]), Detail: fabric.Printable(detail)}
}

// QuarantinedAt returns the cables at a place that are quarantined, or that flap though routes need them. A cable
// may be named by either end, and need not be up.
func QuarantinedAt(s *projector.State, known *fabric.Topology, place string) (cables [][2]events.PortID, err error) {
	portIDs, err := known.PortIDs(place)
	if err != nil {
		return nil, err
	}
	at := func(id events.PortID) bool { return among(portIDs, id) }
	for _, cable := range append(projector.Flapping(s, s.Time), s.Quarantined.Cables()...) {
		if slices.ContainsFunc(cable[:], at) && !slices.Contains(cables, [2]events.PortID(cable)) {
			cables = append(cables, cable)
		}
	}
	if len(cables) == 0 {
		return nil, fmt.Errorf("%s is not quarantined: `fabricctl status` lists what is", place)
	}
	return cables, nil
}

// among says whether a port is one of some places, in which port 0 stands for a whole node.
func among(places []events.PortID, id events.PortID) bool {
	return slices.Contains(places, id) || slices.Contains(places, events.PortID{Node: id.Node})
}
