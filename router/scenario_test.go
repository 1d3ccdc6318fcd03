package router_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// TestScenarios plays the files in testdata, which -rewrite updates. Each case is one or more commands, a line each,
// and then the plan that they must bring. Every plan is checked as well.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var w *world
		datadriven.RunTest(t, path, func(_ *testing.T, data *datadriven.TestData) string {
			first := data.Cmd
			for _, arg := range data.CmdArgs {
				first += " " + arg.Key
			}
			for line := range strings.Lines(first + "\n" + data.Input) {
				words := strings.Fields(line)
				whole := shape(words[0], words[1:])
				if whole != nil {
					w = newWorld(t, whole, auto)
					w.observe()
				} else {
					w.do(words[0], words[1:])
				}
			}
			var story strings.Builder
			w.tell(&story)
			return story.String()
		})
	})
}

func shape(name string, args []string) *fabric.Topology {
	n := make([]int, len(args))
	for i, arg := range args {
		n[i], _ = strconv.Atoi(arg)
	}
	switch name {
	case "tree2":
		return shapes.Tree2(n[0], n[1], n[2], 1)
	case "tree3":
		return shapes.Tree3(n[0], n[1])
	case "random":
		return shapes.Random(n[0], n[1], n[2], 1)
	case "torus":
		return shapes.Torus(n, 1)
	case "cables":
		return shapes.FromCables(args...)
	}
	return nil
}

func (w *world) do(verb string, args []string) {
	switch verb {
	case "cut", "restore":
		w.set(verb == "cut", w.at(args...)...)
	case "reboot":
		w.set(true, w.at(args...)...)
		w.set(false, w.at(args...)...)
	case "silence":
		cable := w.at(args...)[0]
		w.cut[cable] = true
		w.Feed(&events.Observation{Ports: []events.PortStatus{
			{PortID: cable[0], State: events.Unresponsive}, {PortID: cable[1], State: events.Unresponsive},
		}})
	case "answer": // the link was active all along
		cable := w.at(args...)[0]
		w.cut[cable] = false
		a, b := *w.whole.Port(cable[0]), *w.whole.Port(cable[1])
		a.State, b.State = events.Active, events.Active
		w.Feed(&events.Observation{Ports: []events.PortStatus{a, b}})
	case "restart":
		w.Rehearsal = whatif.RehearseFrom(w.State())
		w.Feed(new(w.State().Config))
		w.observe()
	case "rebalance":
		w.Feed(&events.Rebalance{})
	case "drain", "undrain":
		w.drain(verb == "undrain", w.at(args...))
	case "lanes":
		config := w.State().Config
		config.Lanes, _ = strconv.Atoi(args[0])
		w.Feed(&config)
	case "engine":
		config := events.Config{Engine: events.Engine(args[0])}
		for _, name := range args[1:] {
			root, _ := w.whole.Find(name)
			config.Roots = append(config.Roots, root.GUID)
		}
		w.Feed(&config)
	default:
		w.t.Fatalf("no command is called %q", verb)
	}
}

func (w *world) tell(story *strings.Builder) {
	plan, a := w.settle()
	fmt.Fprintf(story, "%s\n", plan.Reason)
	if routing := plan.Routing; routing != nil && routing.Renewed == plan.Basis {
		fmt.Fprintf(story, "fresh routes by %s: %s\n", routing.Engine, routing.Why)
	}
	for _, note := range plan.Notes {
		fmt.Fprintf(story, "note: %s\n", note)
	}
	var steps []string
	for i, step := range plan.Waves {
		steps = append(steps, string(step))
		if step == events.WriteLFTs {
			steps[i] = fmt.Sprintf("%d blocks", blocks(plan.TablesOf(events.Wave(i+1))))
		}
	}
	fmt.Fprintf(story, "waves [%s], %d new LIDs, %d working paths moved, %d dropped, max load %d\n",
		strings.Join(steps, ", "), len(plan.LIDs), len(a.moved), len(a.dropped), w.maxLoad())
}
