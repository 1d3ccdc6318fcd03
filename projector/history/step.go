package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// changesBy returns what the next event reports or asks of nodes and cables.
func changesBy(s *projector.State, event events.Event) (changes []Change) {
	switch body := event.Body.(type) {
	case *events.Observation:
		before := knownOf(s)
		after, nodes := before.after(body)
		if s.LastObservation() > 0 {
			changes = compareKnown(before, after, nodes)
			markIntended(s, changes)
		}
		return append(changes, slowLinks(s.WithUnknown(), after.Topology, body)...)
	case *events.Counters:
		return errorChanges(s.Topology, body)
	case *events.Congestion:
		return congestionChanges(s.Topology, body)
	case *events.Quarantine:
		return quarantineChanges(s.Topology, body)
	case *events.Release:
		return releaseChanges(s.Topology, body)
	case *events.Accept:
		return acceptChanges(s, body)
	case *events.PartitionEdit:
		return editChanges(s, body)
	case *events.Config:
		return reloadChanges(s, body)
	case *events.Applied:
		return qosChanges(s, body)
	case *events.PortChange:
		return portChanges(s, body)
	case *events.Replace:
		return replaceChanges(s, body)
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
	for i, id := range asked.Ends {
		change := Change{What: what, At: named(t, id), Detail: detail}
		if port := t.Port(id); port != nil && port.Cabled() {
			if slices.Contains(asked.Ends[:i], port.Peer) {
				continue
			}
			change.Peer = named(t, port.Peer)
		}
		changes = append(changes, change)
	}
	return byNode(t, changes, asked.Singly)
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
		stage, text = "trap", describeTraps(s.Topology, body)
	case *events.Observation:
		stage, text = "read", describeObservation(s, body, changes)
	case *events.Counters, *events.Congestion:
		stage, text = "read", Summarise(changes)
	case *events.Firmware:
		stage, text = "read", "the firmware of "+english.Plural(len(body.Nodes), "node", "nodes")
	case *events.Config:
		text = "the manager was configured, with engine " + string(body.Engine)
		if body.Observe {
			text = "the manager was configured only to observe"
		}
		if projector.IsVoidConfig(s, body) {
			text = "new settings had no effect, since others came first"
		}
		text = cmp.Or(Summarise(changes), text)
	case *events.Rebalance:
		text = "a rebalance was asked for " + byWhom(body.User, body.Why)
	case *events.PartitionEdit, *events.Drain, *events.Quarantine, *events.Release,
		*events.PortChange, *events.Replace:
		text = Summarise(changes)
	case *events.Accept:
		text = describeAccept(body)
	case *events.Sweep:
		text = "a sweep was asked for " + byWhom(body.User, "")
	case *events.Handover:
		text = "a handover was asked for " + byWhom(body.User, "")
	case *events.Memberships:
		text = "hosts joined or left multicast groups " + english.Plural(len(body.Changes), "time", "times")
	case *events.Subscriptions:
		text = "hosts began or ended " + english.Plural(len(body.Changes), "subscription", "subscriptions")
	case *events.Services:
		text = "hosts set or deleted " + english.Plural(len(body.Changes), "ServiceRecord", "ServiceRecords")
	case *events.Trees:
		text = "multicast trees were planned"
	case *events.TreesApplied:
		text = "switches took multicast trees"
	case *events.Plan:
		text = describePlan(body)
	case *events.Applied:
		text = describeWave(s, body)
	case *events.Ethernet:
		stage, text = "read", describeEthernet(body, changes)
	case *events.Job:
		text = describeJob(body)
	case *events.Steering:
		text = describeSteering(body)
	case *events.Connections:
		text = describeConnections(s.Ethernet, body)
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

func describeTraps(t *fabric.Topology, body *events.Traps) string {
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
		text += " " + humanize.Comma(int64(trap.Count)) + " times"
	}
	if more := len(body.Traps) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more came", more)
	}
	return text
}

var triggerTexts = map[events.Trigger]string{
	events.OnStart: "at the start: ", events.OnSweep: "in a sweep: ", events.OnFailure: "after a failed write: ",
	events.OnRequest: "on request: ",
}

func describeObservation(s *projector.State, seen *events.Observation, changes []Change) string {
	text := "nothing had changed"
	switches := english.Plural(len(seen.Tables), "switch", "switches")
	switch {
	case len(changes) > 0:
		text = Summarise(changes)
	case len(seen.Nodes) > 0:
		text = english.Plural(len(seen.Nodes), "node", "nodes")
	case len(seen.Tables) > 0 && s.Config.Observe:
		text = "the LFTs of " + switches + " had been rewritten"
	case len(seen.Tables) > 0:
		text = "the LFTs of " + switches + " were not as the log had them"
	case len(seen.Ports) > 0:
		text = "the settings of " + english.Plural(len(seen.Ports), "port", "ports") + " had changed"
	case len(seen.Branches) > 0:
		text = "MFTs were not as the log had them"
	case len(seen.PKeys) > 0:
		text = "PKey tables were not as the log had them"
	case seen.Finding != nil:
		return describeFinding(seen.Finding)
	case seen.Master != s.Master:
		text = "the fabric had another master"
	}
	return triggerTexts[seen.Trigger] + text
}

func describePlan(plan *events.Plan) string {
	entries := english.Plural(plan.Entries(), "entry", "entries")
	text := entries + " in " + english.Plural(len(plan.Waves), "wave", "waves")
	if plan.Refused {
		text = "no safe plan: " + plan.Reason
	} else if len(plan.Ports) > 0 {
		text = plan.Reason
	} else if len(plan.Waves) == 0 {
		text = "nothing to write"
	}
	return strings.Join(append([]string{text}, plan.Notes...), "; ")
}

var stepTexts = map[events.Step]string{
	events.Address:        "ports took their LIDs",
	events.SetVLs:         "ports took their lanes", // as in the JSON answers of the last release
	events.RevokePKeys:    "ports gave up PKeys",
	events.SetPKeys:       "ports took their PKeys",
	events.Activate:       "links became active",
	events.PauseMulticast: "multicast between switches was stopped",
	events.TrimMulticast:  "multicast into unresponsive ports was stopped",
	events.SetPorts:       "ports changed their state",
	events.Fence:          "unresponsive switches were shut out",
}

func describeWave(s *projector.State, applied *events.Applied) string {
	text := fmt.Sprintf("wave %d", applied.Wave)
	if plan := s.Plan; plan.Seq == applied.Plan && plan.Live && applied.Wave == plan.Done+1 {
		switches := english.Plural(len(plan.TablesOf(applied.Wave)), "switch", "switches")
		wrote := switches + " took " + english.Plural(applied.Blocks, "block", "blocks")
		text += fmt.Sprintf(" of %d: %s", len(plan.Waves), cmp.Or(stepTexts[plan.Waves[plan.Done]], wrote))
	}
	if failed := applied.Exceptions; len(failed) > 0 {
		first := named(s.Topology, failed[0].PortID)
		text += fmt.Sprintf("; %d failed, first %v (%s)", len(failed), first, failed[0].Why)
	}
	return text
}
