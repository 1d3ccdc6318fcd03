package router_test

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/schedule"
)

func portsGivenVLs(plan *events.Plan) (ports []events.PortID) {
	for _, change := range plan.VLs {
		ports = slices.AppendSeq(ports, change.Ports)
	}
	slices.SortFunc(ports, events.PortID.Compare)
	return ports
}

func TestVLTablesGoOnlyToPortsThatLackThem(t *testing.T) {
	w, _ := groupWorld(t, shapes.Torus([]int{5, 5}, 1))
	cable := w.cables(true)[0]
	expect := func(when string, want ...events.PortID) {
		t.Helper()
		plan, _ := w.settle()
		if got := portsGivenVLs(plan); !slices.Equal(got, want) {
			t.Fatalf("%s, %v got VL tables, not %v", when, got, want)
		}
	}
	w.set(true, cable)
	expect("after a cut")

	w.set(false, cable)
	plan := w.decide()
	wave := slices.Index(plan.Waves, events.SetVLs)
	w.play(plan, wave)
	refusal := []events.Exception{{PortID: cable[1]}}
	w.Feed(&events.Applied{Plan: w.State().Plan.Seq, Wave: events.Wave(wave + 1), Exceptions: refusal})
	w.observe()
	expect("after one port of a new link failed", cable[1])

	w.Feed(&events.Observation{Trigger: events.OnStart})
	plan, _ = w.settle()
	if len(plan.VLs) != 1 || len(portsGivenVLs(plan)) != 2*len(w.cables(false)) {
		t.Fatalf("after a restart, %d tables went to %d ports", len(plan.VLs), len(portsGivenVLs(plan)))
	}
}

func TestAFabricOnOneVLGetsNoVLTables(t *testing.T) {
	w, _ := groupWorld(t, shapes.Torus([]int{2}, 2))
	w.Feed(&events.Config{Engine: events.UpDown})
	w.settle()
	w.Feed(&events.Observation{Trigger: events.OnStart})
	plan, _ := w.settle()
	if len(plan.VLs)+len(w.State().VLs) > 0 {
		t.Fatalf("the plan has %v, and the state %v", plan.VLs, w.State().VLs)
	}
}

func TestMapsThatPutTheSLsOfATorusOnOneVLAreRefused(t *testing.T) {
	w, _ := groupWorld(t, shapes.Torus([]int{5, 5}, 1))
	state, graph := w.State(), w.graph()
	sls := state.SLsIn(graph)
	prove := func(vls ...events.VLChange) error {
		waves := schedule.Schedule{SLs: &schedule.SLChange{Before: sls, After: sls, VLs: vls}}
		_, err := waves.Prove(state, graph, nil)
		return err
	}
	if err := prove(); err != nil {
		t.Fatal(err)
	}
	var allOnVL0 events.VLChange
	for _, v := range graph.Switches {
		trunks := events.NodePorts{Ports: state.Topology.Trunks(v.GUID), Nodes: []events.GUID{v.GUID}}
		allOnVL0.At = append(allOnVL0.At, trunks)
	}
	if prove(allOnVL0) == nil {
		t.Error("a plan may write them")
	}
	for port := range allOnVL0.Ports {
		state.VLs[port] = &allOnVL0.Tables
	}
	if prove() == nil {
		t.Error("ports may keep them")
	}
}
