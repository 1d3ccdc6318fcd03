package simulation

import (
	"bytes"
	"encoding/json"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/statetest"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/multicast"
)

// requireReplayable holds at any time: the whole state of the bridge and of the router is the fold of the log,
// comes back from a snapshot, and is also reached by a restart from an earlier snapshot.
func requireReplayable(w *world) {
	// The earlier snapshot is among the latest events, so it often has a plan under way.
	const reach = 13
	cut := events.Seq(max(1, len(w.log)-1-len(w.log)%reach))
	replayed, restarted := projector.NewState(), projector.NewState()
	for _, event := range w.log {
		replayed.Apply(event)
		if event.Seq == cut {
			restarted = viaSnapshot(w, replayed)
			requireSameState(w, "restored", replayed, restarted)
		} else if event.Seq > cut {
			restarted.Apply(event)
		}
		if event.Seq == w.bridge.State.Seq {
			requireSameState(w, "bridge's", replayed, w.bridge.State)
		}
		requireUnchanged(w, event)
	}
	requireSameState(w, "router's", replayed, w.router.State())
	requireSameState(w, "restarted", replayed, restarted)
	requireSameState(w, "restored", replayed, viaSnapshot(w, replayed))
}

// requireUnchanged holds for each event's body, which all states share.
func requireUnchanged(w *world, event events.Event) {
	data, err := json.Marshal(event.Body)
	w.must(err)
	if !bytes.Equal(data, event.Data) {
		w.t.Fatalf("event %d was logged as\n%s\nand is now\n%s", event.Seq, event.Data, data)
	}
}

func viaSnapshot(w *world, state *projector.State) *projector.State {
	snapshot, err := state.Snapshot()
	w.must(err)
	restored, err := projector.Restore(snapshot)
	w.must(err)
	return restored
}

func requireSameState(w *world, name string, replayed, other *projector.State) {
	diff := statetest.Diff(replayed, other)
	if diff != "" {
		w.t.Fatalf("after event %d the %s state (+) is not the fold of the log (-):\n%s", replayed.Seq, name, diff)
	}
}

// requireUncachedPlan holds for each plan: a router that had just started would have made the same. Only the reason
// may differ, which tells what the router has seen since its last plan.
func requireUncachedPlan(w *world, plan *events.Plan) {
	if len(plan.Ports) > 0 { // it has no routes
		return
	}
	if w.replica == nil {
		w.replica = projector.NewState() // and this plan is itself the first after a start
		return
	}
	for _, event := range w.log[w.replica.Seq:] {
		w.replica.Apply(event)
	}
	uncached := router.New(w.replica).Decide()
	uncached.Reason, uncached.MLIDs = plan.Reason, multicast.NewMLIDs(w.replica)
	have, err := json.Marshal(plan)
	w.must(err)
	want, err := json.Marshal(uncached)
	w.must(err)
	if !bytes.Equal(have, want) {
		w.fail("after event %d the plan is\n%.2000s\nbut after a restart\n%.2000s", w.replica.Seq, have, want)
	}
}
