package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// Three hosts leave one after the other. Whichever clock is wrong meanwhile, queries by time must tell them apart.
func TestAWrongClockFalsifiesNoOtherTime(t *testing.T) {
	t.Parallel()
	const roceBridge events.Author = "switch-leaf0"
	all := []events.Author{events.ByBridge, events.ByRouter, events.ByServer, roceBridge}
	for name, c := range map[string]wrongClock{
		"a RoCE bridge's":        {authors: []events.Author{roceBridge}, by: 48 * time.Hour, from: 0, to: 3},
		"a RoCE bridge's, slow":  {authors: []events.Author{roceBridge}, by: -time.Hour, from: 0, to: 3},
		"an InfiniBand bridge's": {authors: all[:1], by: time.Hour, from: 0, to: 3},
		"a standby's":            {authors: all[:3], by: time.Hour, from: 2, to: 3},
		"the server's":           {authors: all, by: 5 * time.Hour, from: 2, to: 2, long: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			data, export, replayed := folder+"/data", folder+"/log.jsonl", folder+"/replayed"
			var ends []stepEnd
			err := embedded.Dir(data).Compose(t.Context(), events.DefaultFabric, func(log *stream.Log) error {
				ends = c.write(t, log, roceBridge)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			exits(t, 0, "export", export, "--data", data)
			exits(t, 0, "replay", export, "--data", replayed)
			if text := string(must(os.ReadFile(export))); !c.long && c.by > 0 {
				changed := strings.Replace(text, `"logged_ns":1`, `"logged_ns":2`, 1)
				if err := os.WriteFile(folder+"/changed.jsonl", []byte(changed), 0o600); err != nil {
					t.Fatal(err)
				}
				exits(t, 1, "check", folder+"/changed.jsonl")
			}
			for _, dir := range []string{data, replayed} {
				c.requireTimes(t, dir, ends)
			}
			said, _ := exits(t, 0, "replay", export, "--until", ends[3].time, "--data", folder+"/part", "--json")
			if !strings.Contains(said, fmt.Sprintf(`"seq":%d`, ends[3].seq)) {
				t.Errorf("a replay until the end says %s", said)
			}
		})
	}
}

// A wrongClock is that of some authors, during some of the steps. In step 0 the fabric comes up.
type wrongClock struct {
	authors  []events.Author
	by       time.Duration
	from, to int
	long     bool // all was long ago, so that JetStream's timestamps tell nothing, as when its own clock is wrong
}

// A stepEnd is the true time after a step.
type stepEnd struct {
	time string
	seq  events.Seq
}

func (c wrongClock) write(t *testing.T, log *stream.Log, roceBridge events.Author) (ends []stepEnd) {
	r, step := router.New(projector.NewState()), 0
	now := func() time.Time {
		if c.long {
			return time.Now().AddDate(0, 0, -30).Add(time.Duration(step) * time.Minute)
		}
		return time.Now()
	}
	add := func(author events.Author, body events.Body) events.Seq {
		at := now()
		if c.from <= step && step <= c.to && slices.Contains(c.authors, author) {
			at = at.Add(c.by)
		}
		seq := must(must(log.Writer(t.Context(), author)).Append(t.Context(), at, 0, body))
		r.Apply(events.Event{Seq: seq, Header: events.Header{Kind: body.Kind(), Time: at}, Body: body})
		return seq
	}
	add(events.ByServer, &events.Config{Engine: events.Auto})
	for state := r.State(); step <= 3; step++ {
		seen := shapes.Tree2(2, 2, 2, 1).Observation()
		if step > 0 {
			seen = state.Topology.Losing(must(state.Topology.Cables(fmt.Sprint("host0000", step))))
		}
		add(events.ByBridge, seen)
		add(roceBridge, &events.Ethernet{})
		for plan := add(events.ByRouter, r.Decide()); state.Plan.Live; {
			add(events.ByBridge, &events.Applied{Plan: plan, Wave: state.Plan.Done + 1})
		}
		ends = append(ends, stepEnd{now().UTC().Format(time.RFC3339Nano), state.Seq})
	}
	return ends
}

func (c wrongClock) requireTimes(t *testing.T, dir string, ends []stepEnd) {
	for _, step := range []int{1, 3} {
		said, _ := exits(t, 0, "hosts", "--at", ends[step].time, "--data", dir)
		if strings.Count(said, "\nhost") != 4-step {
			t.Errorf("after step %d the hosts are:\n%s", step, said)
		}
	}
	said, _ := exits(t, 0, "events", "--since", ends[1].time, "--until", ends[3].time, "--kind", "observed.fabric",
		"--data", dir)
	if strings.Count(said, "\n") != 2 {
		t.Errorf("the readings of steps 2 and 3 are:\n%s", said)
	}
	for step, want := range map[int]int{0: 0, 2: 2, 3: 3} {
		said, _ := exits(t, 0, "incidents", "--until", ends[step].time, "--json", "--data", dir)
		var incidents []struct{}
		if err := json.Unmarshal([]byte(said), &incidents); err != nil || len(incidents) != want {
			t.Errorf("until the end of step %d there are %d incidents: %v", step, len(incidents), err)
		}
	}
}
