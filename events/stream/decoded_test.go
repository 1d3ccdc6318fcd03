package stream

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

func TestFollowersShareAPlanWithEveryEntryInPlace(t *testing.T) {
	plan := new(events.Plan)
	for guid := range events.GUID(3) {
		var runs events.Runs
		for lid := events.LID(1); lid < 20_000; lid++ {
			if lid != 50 {
				runs = runs.Add(lid, events.Port(lid%7+lid/19_000*events.LID(guid)))
			}
		}
		plan.Tables = append(plan.Tables, events.TableChange{Switch: guid + 1, Wave: 1, Runs: runs})
	}
	data, err := json.Marshal(plan)
	if err != nil {
		t.Fatal(err)
	}
	var shared decoded
	follow := func(sum wire.Sum) *events.Plan {
		event, err := shared.decode(wire.Entry{Header: wire.Header{Kind: plan.Kind()}, Sum: sum, Data: data})
		if err != nil {
			t.Fatal(err)
		}
		return event.Body.(*events.Plan)
	}
	got := follow("a")
	if follow("a") != got || follow("b") == got {
		t.Error("want one body for one event, and another for the next")
	}
	for i, change := range plan.Tables {
		if !maps.Equal(maps.Collect(change.Runs.All()), maps.Collect(got.Tables[i].Runs.All())) {
			t.Errorf("the entries of switch %v have changed", change.Switch)
		}
	}
	if &got.Tables[0].Runs[1].Ports[0] != &got.Tables[1].Runs[1].Ports[0] {
		t.Error("equal pages are stored twice")
	}
}
