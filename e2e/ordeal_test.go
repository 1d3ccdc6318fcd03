package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// An ordeal is a fabric in ibsim whose cables come and go, and a witness to its log that outlives any manager.
type ordeal struct {
	*site
	ibsim  *rig.Simulator
	random *rand.Rand
	trunks []fabric.Cable // between switches

	mu     sync.Mutex
	cut    []fabric.Cable
	state  *projector.State
	stored map[events.Seq][sha256.Size]byte // each event that a server has vouched for by delivering it
	heard  func(events.Event)
}

func newOrdeal(t testing.TB, topology *fabric.Topology) *ordeal {
	o := &ordeal{site: &site{TB: t, folder: t.TempDir()}, random: rand.New(rand.NewPCG(1, 2))}
	o.state, o.stored, o.heard = projector.NewState(), map[events.Seq][sha256.Size]byte{}, func(events.Event) {}
	o.ibsim = must(rig.Simulate(o.folder, topology))
	t.Cleanup(o.ibsim.Kill)
	for _, node := range topology.Sorted() {
		for i := range node.Ports {
			port := &node.Ports[i]
			if node.IsSwitch() && port.Cabled() && topology.Nodes[port.Peer.Node].IsSwitch() && fabric.CableAt(port)[0] == port.PortID {
				o.trunks = append(o.trunks, fabric.CableAt(port))
			}
		}
	}
	return o
}

// launch starts fabricctl on a host of the fabric.
func (o *ordeal) launch(host string, args ...string) *rig.Process {
	command := o.ibsim.Command(append([]string{"fabricctl"}, args...)...)
	command.Env = append(command.Env, "SIM_HOST="+host)
	process := must(rig.Start(command))
	o.Cleanup(process.Kill)
	return process
}

// stir cuts a cable or restores one. At most two are out, so that a tree of three uplinks stays whole.
func (o *ordeal) stir() {
	o.mu.Lock()
	defer o.mu.Unlock()
	verb, cable := "Unlink", o.trunks[o.random.IntN(len(o.trunks))]
	if len(o.cut) == 2 || slices.Contains(o.cut, cable) {
		verb, cable, o.cut = "ReLink", o.cut[0], o.cut[1:]
	} else {
		o.cut = append(o.cut, cable)
	}
	if err := o.ibsim.Type(must(o.ibsim.Line(verb, cable[0].String()))); err != nil {
		o.Error(err)
	}
}

// ownLog signs in to the data directory's server.
func (o *ordeal) ownLog() (_ *stream.Log, hangUp func()) {
	data := embedded.Dir(o.path("data"))
	conn := must(nats.Connect(must(data.URL()), nats.NoReconnect(), must(data.Credentials(embedded.Reader))))
	return must(stream.Open(o.Context(), conn, events.DefaultFabric)), conn.Close
}

// witness follows a log from where it left off, until stop is called.
func (o *ordeal) witness(log *stream.Log) (stop func()) {
	ctx, cancel := context.WithCancel(o.Context())
	var following sync.WaitGroup
	following.Go(func() {
		for event, err := range log.Follow(ctx, o.state.Seq) {
			if err != nil {
				return
			}
			o.mu.Lock()
			o.state.Apply(event)
			o.stored[event.Seq] = sha256.Sum256(event.Data)
			o.heard(event)
			o.mu.Unlock()
		}
	})
	return func() { cancel(); following.Wait() }
}

// await returns how long it took until a wish came true.
func (o *ordeal) await(wish func() error) time.Duration {
	o.Helper()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		o.mu.Lock()
		err := wish()
		o.mu.Unlock()
		if err == nil {
			return time.Since(began)
		} else if time.Since(began) > rig.Patience {
			o.Fatalf("%v\n%s", err, o.server.Output())
		}
	}
}

// healed is the wish that the log has converged on the cabling as it is.
func (o *ordeal) healed() error {
	for _, cable := range o.trunks {
		if port := o.state.Topology.Port(cable[0]); port == nil || port.Cabled() == slices.Contains(o.cut, cable) {
			return fmt.Errorf("the log is wrong about %s", o.ibsim.Topology.CableName(cable))
		}
	}
	if !o.state.Converged() {
		return fmt.Errorf("the fabric waits for %s", o.state.Status().Waiting)
	}
	return nil
}

// truthful is healed, and that the stock tools read the log's tables in the switches, and that those are sound.
func (o *ordeal) truthful() error {
	if err := o.healed(); err != nil {
		return err
	}
	dump := o.ibsim.Command("dump_fts", "-n")
	dump.Env = append(dump.Env, "SIM_HOST="+o.state.Topology.Nodes[o.state.Topology.Origin.Node].Name())
	o.check(os.WriteFile(o.path("real.lfts"), must(dump.Output()), 0o600))
	tables := must(formats.LoadLFTs(o.path("real.lfts"), o.state.Topology))
	graph := fabric.NewGraph(o.state.Topology, fabric.HeldLID)
	for _, v := range graph.Switches {
		if diff := tables[v.GUID].Diff(o.state.LFTs[v.GUID]); len(diff) > 0 {
			return fmt.Errorf("switch %v holds another table than the log says: %v", v.GUID, diff)
		}
	}
	if found := verify.Check(graph, graph.Routes(tables), nil); found.Unreachable > 0 || found.CreditLoop {
		return fmt.Errorf("the tables are not sound: %+v", found)
	}
	return nil
}

// requireKept compares a log with all that the witness has seen, which must have stopped.
func (o *ordeal) requireKept(log *stream.Log) {
	kept := 0
	for event, err := range log.History(o.Context(), 0) {
		o.check(err)
		if o.stored[event.Seq] == sha256.Sum256(event.Data) {
			kept++
		}
	}
	if kept == 0 || kept != len(o.stored) {
		o.Fatalf("of %d acknowledged events, %d are in the log", len(o.stored), kept)
	}
	o.Logf("all %d acknowledged events are kept", kept)
}

// reached is the wish that the witness has come as far as an event.
func (o *ordeal) reached(seq events.Seq) func() error {
	return func() error {
		if o.state.Seq < seq {
			return fmt.Errorf("the log was followed to %d, not to %d", o.state.Seq, seq)
		}
		return nil
	}
}
