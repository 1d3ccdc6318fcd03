package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// changesBy returns what the next event reports or asks of nodes and cables.
func changesBy(s *projector.State, event events.Event) (changes []Change) {
	switch body := event.Body.(type) {
	case *events.Observation:
		before := sightOf(s)
		after := before.after(body)
		if s.LastObservation() > 0 {
			changes = compareSights(before, after)
		}
		return append(changes, slowLinks(s.WithUnknown(), after.Topology, body)...)
	case *events.Counters:
		return errorChanges(s.Topology, body)
	case *events.Quarantine:
		return quarantineChanges(s.Topology, body)
	case *events.Release:
		return releaseChanges(s.Topology, body)
	case *events.Drain:
		return drainChanges(s.Topology, body)
	case *events.Ethernet:
		return linkChanges(s.Ethernet, body)
	}
	return nil
}

func drainChanges(t *fabric.Topology, asked *events.Drain) (changes []Change) {
	what, detail := WasDrained, byWhom(asked.User, asked.Why)
	if asked.Undo {
		what = WasUndrained
	}
	for i, end := range asked.Ends {
		change := Change{What: what, At: named(t, end), Detail: detail}
		if port := t.Port(end); port != nil && port.Cabled() {
			if slices.Contains(asked.Ends[:i], port.Peer) {
				continue
			}
			change.Peer = named(t, port.Peer)
		}
		changes = append(changes, change)
	}
	if len(changes) > 1 {
		for i := range changes {
			changes[i].Minor = true
		}
		changes = slices.Insert(changes, 0, Change{What: what, At: named(t, events.PortID{Node: asked.Ends[0].Node}), Detail: detail})
	}
	return changes
}

func byWhom(user, why string) string {
	return fabric.Printable(strings.TrimSuffix(fmt.Sprintf("by %s: %s", cmp.Or(user, "an operator"), why), ": "))
}

// stepOf puts the next event, which makes these changes, into words.
func stepOf(s *projector.State, event events.Event, changes []Change) Step {
	stage, _, _ := strings.Cut(string(event.Kind), ".")
	text := string(event.Kind)
	switch body := event.Body.(type) {
	case *events.Traps:
		stage, text = "trap", tellTraps(s.Topology, body)
	case *events.Observation:
		stage, text = "read", tellReading(s, body, changes)
	case *events.Counters:
		stage, text = "read", Summarise(changes)
	case *events.Config:
		text = "the manager was configured, with engine " + string(body.Engine)
		if body.Observe {
			text = "the manager was configured only to observe"
		}
	case *events.Rebalance:
		text = "a rebalance was asked for " + byWhom(body.User, body.Why)
	case *events.Drain, *events.Quarantine, *events.Release:
		text = Summarise(changes)
	case *events.Sweep:
		text = "a sweep was asked for " + byWhom(body.User, "")
	case *events.Handover:
		text = "a handover was asked for " + byWhom(body.User, "")
	case *events.Memberships:
		text = "hosts joined or left multicast groups " + Counted(len(body.Changes), "time", "times")
	case *events.Trees:
		text = "multicast trees were planned"
	case *events.TreesApplied:
		text = "switches took multicast trees"
	case *events.Plan:
		text = tellPlan(body)
	case *events.Applied:
		text = tellWave(s, body)
	case *events.Ethernet:
		stage, text = "read", tellEthernet(body, changes)
	case *events.Job:
		text = tellJob(body)
	case *events.Steering:
		text = tellSteering(body)
	case *events.Delivered:
		text = s.Ethernet.Names().Of(body.Host) + " took its ports"
	}
	return Step{Seq: event.Seq, Time: event.When(), Stage: stage, Text: fabric.Printable(text)}
}

var trapMeanings = map[events.TrapNumber]string{
	events.TrapLinkState: "a link changed state", events.TrapLinkIntegrity: "too many link errors",
	events.TrapBufferOverrun: "buffer overruns", events.TrapFlowControl: "flow control timed out",
	events.TrapLocalChange: "a local change", events.TrapSystemImage: "a new system image",
	events.TrapWrongKey: "a wrong M_Key",
}

func tellTraps(t *fabric.Topology, body *events.Traps) string {
	if len(body.Traps) == 0 {
		return "no traps"
	}
	trap := body.Traps[0]
	from := fmt.Sprintf("LID %d", trap.LID)
	if trap.Node != 0 {
		from = named(t, events.PortID{Node: trap.Node, Port: trap.Port}).String()
	}
	text := fmt.Sprintf("%s sent trap %d", from, trap.Number)
	if meaning := trapMeanings[trap.Number]; meaning != "" {
		text += " (" + meaning + ")"
	}
	if trap.Count > 1 {
		text += " " + Count(trap.Count) + " times"
	}
	if more := len(body.Traps) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more came", more)
	}
	return text
}

var occasions = map[events.Trigger]string{
	events.OnStart: "at the start: ", events.OnSweep: "in a sweep: ", events.OnFailure: "after a failed write: ",
	events.OnRequest: "on request: ",
}

func tellReading(s *projector.State, seen *events.Observation, changes []Change) string {
	text := "nothing had changed"
	switch {
	case len(changes) > 0:
		text = Summarise(changes)
	case len(seen.Nodes) > 0:
		text = Counted(len(seen.Nodes), "node", "nodes")
	case len(seen.Tables) > 0 && s.Config.Observe:
		text = "the tables of " + Counted(len(seen.Tables), "switch", "switches") + " had been rewritten"
	case len(seen.Tables) > 0:
		text = "the tables of " + Counted(len(seen.Tables), "switch", "switches") + " were not as the log had them"
	case len(seen.Ports) > 0:
		text = "the settings of " + Counted(len(seen.Ports), "port", "ports") + " had changed"
	case len(seen.Branches) > 0:
		text = "multicast tables were not as the log had them"
	case seen.Finding != nil:
		return tellFinding(seen.Finding)
	case seen.Master != s.Master:
		text = "the fabric had another master"
	}
	return occasions[seen.Trigger] + text
}

func tellPlan(plan *events.Plan) string {
	text := Counted(plan.Entries(), "entry", "entries") + " in " + Counted(len(plan.Waves), "wave", "waves")
	if plan.Refused {
		text = "no safe plan: " + plan.Reason
	} else if len(plan.Waves) == 0 {
		text = "nothing to write"
	}
	return strings.Join(append([]string{text}, plan.Notes...), "; ")
}

var deeds = map[events.Step]string{
	events.Address: "ports took their LIDs", events.SetVLs: "ports took their lanes", events.Activate: "links became active",
	events.PauseMulticast: "multicast between switches was stopped",
	events.TrimMulticast:  "multicast into silent ports was stopped",
	events.Fence:          "silent switches were shut out",
}

func tellWave(s *projector.State, applied *events.Applied) string {
	text := fmt.Sprintf("wave %d", applied.Wave)
	if plan := s.Plan; plan.Seq == applied.Plan && plan.Live && applied.Wave == plan.Done+1 {
		wrote := Counted(len(plan.TablesOf(applied.Wave)), "switch", "switches") + " took " + Counted(applied.Blocks, "block", "blocks")
		text += fmt.Sprintf(" of %d: %s", len(plan.Waves), cmp.Or(deeds[plan.Waves[plan.Done]], wrote))
	}
	if failed := applied.Exceptions; len(failed) > 0 {
		text += fmt.Sprintf("; %d failed, first %v (%s)", len(failed), named(s.Topology, failed[0].PortID), failed[0].Why)
	}
	return text
}
