package server

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/formats"
)

const testTimeout = 30 * time.Second

// upServer runs on the default built-in fabric, and returns once the subnet is up.
func upServer(t *testing.T) (*server, natsapi.Client) {
	up, onUp := context.WithCancel(t.Context())
	options := Options{Mode: Sim, Logger: slog.New(slog.DiscardHandler), OnAccepted: func() {}}
	options.Target.Data, options.Log.Listen = embedded.Dir(filepath.Join(t.TempDir(), "data")), "127.0.0.1:0"
	options.Bridge.Window, options.Bridge.SweepInterval = 4, 200*time.Millisecond
	options.Bridge.OnUp = func(*projector.State) { onUp() }
	s, ended := newServer(options), make(chan error, 1)
	go func() { ended <- s.serve(t.Context()) }()
	select {
	case err := <-ended:
		t.Fatal(err)
	case <-up.Done():
	}
	t.Cleanup(func() { <-ended })
	return s, natsapi.Client{Conn: s.keeper.conn, Fabric: s.keeper.fabric}
}

func TestASubscriberHearsOfTheEndOfAFaultThatBeganUnheard(t *testing.T) {
	s, client := upServer(t)
	cable := api.CutRequest{Place: "leaf1:5", Wait: true}
	must(api.SimCut.Call(t.Context(), client, cable))
	time.Sleep(2 * faultPause)
	if s.keeper.embedded.HasFaultSubscribers(client.Fabric) {
		t.Fatal("faults are searched for, though nobody subscribes")
	}
	changes := must(client.Conn.SubscribeSync(embedded.FaultSubject(client.Fabric)))
	must(api.SimRestore.Call(t.Context(), client, cable))
	for {
		message, err := changes.NextMsg(testTimeout)
		if err != nil {
			t.Fatal(err)
		}
		var change faults.Change
		if err := json.Unmarshal(message.Data, &change); err != nil {
			t.Fatal(err)
		}
		if change.Change == faults.Cleared && change.Kind == faults.LinkDown {
			return
		}
	}
}

func TestGUID2LIDHasTheLIDThatAReplacementInherits(t *testing.T) {
	const heir events.GUID = 0xabc000
	s, client := upServer(t)
	old := must(s.devices.sim.OtherNode("leaf3")).GUID
	var inherited events.LID
	await := func(done func(*projector.State) bool) {
		ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
		defer cancel()
		if err := s.projection.Await(ctx, done); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.devices.sim.Swap("leaf3", heir); err != nil {
		t.Fatal(err)
	}
	await(func(state *projector.State) bool {
		inherited = state.LIDs[events.PortID{Node: old}].LID
		return state.AtRest() && state.Topology.Nodes[heir] != nil
	})
	time.Sleep(2 * lidFilePause) // so that the file has the LID that it got as a new switch
	must(api.Replace.Call(t.Context(), client, api.ReplaceRequest{Old: old.String(), New: heir.String(), Force: true}))
	var want strings.Builder
	if err := formats.WriteGUID2LID(&want, []events.KnownLID{{Port: heir, LID: inherited}}); err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); ; time.Sleep(lidFilePause / 5) {
		saved := string(must(os.ReadFile(s.Target.Data.Path(lidFile))))
		if strings.Contains(saved, want.String()) {
			return
		}
		if time.Since(began) > testTimeout {
			t.Fatalf("guid2lid lacks %q:\n%s", want.String(), saved)
		}
	}
}
