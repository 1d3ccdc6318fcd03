package e2e

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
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

// An ibsimSite is a fabric in ibsim whose cables come and go, and a follower of its log that outlives any manager.
type ibsimSite struct {
	*site
	ibsim  *rig.Simulator
	random *rand.Rand
	cables []fabric.Cable
	trunks []fabric.Cable // between switches

	mu      sync.Mutex
	out     []piece
	changed []fabric.Cable       // last
	planned map[events.GUID]bool // switches whose LFTs have been in a plan since they were last read
	state   *projector.State
	stored  map[events.Seq][sha256.Size]byte // each event that a server has delivered, and so acknowledged
	onEvent func(events.Event)
}

func newIbsimSite(t testing.TB, topology *fabric.Topology) *ibsimSite {
	s := &ibsimSite{site: &site{TB: t, folder: t.TempDir()}, random: rand.New(rand.NewPCG(1, 2))}
	s.state, s.stored, s.onEvent = projector.NewState(), map[events.Seq][sha256.Size]byte{}, func(events.Event) {}
	s.planned = map[events.GUID]bool{}
	s.ibsim = must(rig.Simulate(s.folder, topology))
	t.Cleanup(s.ibsim.Kill)
	for _, node := range topology.Sorted() {
		for i := range node.Ports {
			port := &node.Ports[i]
			if !port.Cabled() || fabric.CableAt(port)[0] != port.PortID {
				continue
			}
			s.cables = append(s.cables, fabric.CableAt(port))
			if node.IsSwitch() && topology.Nodes[port.Peer.Node].IsSwitch() {
				s.trunks = append(s.trunks, fabric.CableAt(port))
			}
		}
	}
	return s
}

// launch starts fabricctl on a host of the fabric.
func (s *ibsimSite) launch(host string, args ...string) *rig.Process {
	command := s.ibsim.Command(append([]string{"fabricctl"}, args...)...)
	command.Env = append(command.Env, "SIM_HOST="+host)
	process := must(rig.Start(command))
	s.Cleanup(process.Kill)
	return process
}

// ownLog signs in to the data directory's server.
func (s *ibsimSite) ownLog() (_ *stream.Log, disconnect func()) {
	data := embedded.Dir(s.path("data"))
	conn := must(nats.Connect(must(data.URL()), nats.NoReconnect(), must(data.Credentials(embedded.Reader))))
	return must(stream.Open(s.Context(), conn, events.DefaultFabric)), conn.Close
}

// follow reads a log from where it left off, until stop is called.
func (s *ibsimSite) follow(log *stream.Log) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	var following sync.WaitGroup
	following.Go(func() {
		for event, err := range log.Follow(ctx, s.state.Seq) {
			if err != nil {
				return
			}
			s.mu.Lock()
			s.state.Apply(event)
			s.stored[event.Seq] = sha256.Sum256(event.Data)
			if plan, ok := event.Body.(*events.Plan); ok {
				for _, change := range plan.Tables {
					s.planned[change.Switch] = true
				}
			}
			s.onEvent(event)
			s.mu.Unlock()
		}
	})
	return func() { cancel(); following.Wait() }
}

// await returns how long it took until a condition held.
func (s *ibsimSite) await(condition func() error) time.Duration {
	s.Helper()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		err := condition()
		s.mu.Unlock()
		if err == nil {
			return time.Since(began)
		} else if time.Since(began) > rig.Timeout {
			s.Fatalf("%v\n%s", err, s.server.Output())
		}
	}
}

// healed is the condition that the log has converged on the cabling as it is.
func (s *ibsimSite) healed() error {
	if err := s.logged(s.changed); err != nil { // first, since it is asked again and again
		return err
	}
	if !s.state.Converged() {
		return errors.New("the fabric has not converged")
	}
	return s.logged(s.cables)
}

func (s *ibsimSite) logged(cables []fabric.Cable) error {
	for _, cable := range cables {
		port := s.state.Topology.Port(cable[0])
		isUp := port != nil && port.Peer == cable[1]
		if isUp == s.isOut(cable) {
			return fmt.Errorf("the log is wrong about %s", s.ibsim.Topology.CableName(cable))
		}
	}
	return nil
}

// verified is healed, and that the stock tools read the log's LFTs in the switches, and that those are sound.
func (s *ibsimSite) verified() error {
	if err := s.healed(); err != nil {
		return err
	}
	return s.compareLFTs(s.state.Topology.SwitchGUIDs(), s.onOrigin("dump_fts", "-n"))
}

// spotChecked is verified, but on a large fabric reads only some of the switches that plans have written to.
func (s *ibsimSite) spotChecked() error {
	const most = 40
	if len(s.state.LFTs) <= most {
		return s.verified()
	}
	if err := s.healed(); err != nil {
		return err
	}
	var switches []events.GUID
	var dump []byte
	for guid := range s.planned { // in no order
		if node := s.state.Topology.Nodes[guid]; node != nil && len(switches) < most {
			switches = append(switches, guid)
			dump = append(dump, s.onOrigin("ibroute", "-n", fmt.Sprint(node.Ports[0].LID))...)
		}
	}
	if len(switches) == 0 {
		return nil
	}
	return s.compareLFTs(switches, dump)
}

// onOrigin returns the output of a stock tool on the manager's host.
func (s *ibsimSite) onOrigin(args ...string) []byte {
	tool := s.ibsim.Command(args...)
	tool.Env = append(tool.Env, "SIM_HOST="+s.state.Topology.Nodes[s.state.Topology.Origin.Node].Name())
	return must(tool.Output())
}

// compareLFTs requires that a dump has the log's LFTs for some switches, and that the log's are sound.
func (s *ibsimSite) compareLFTs(switches []events.GUID, dump []byte) error {
	s.check(os.WriteFile(s.path("real.lfts"), dump, 0o600))
	lfts := must(formats.LoadLFTs(s.path("real.lfts"), s.state.Topology))
	for _, guid := range switches {
		if diff := lfts[guid].Diff(s.state.LFTs[guid]); len(diff) > 0 {
			return fmt.Errorf("switch %v holds another LFT than the log says: %v", guid, diff)
		}
	}
	graph := fabric.NewGraph(s.state.Topology, fabric.HeldLID)
	if found := verify.Check(graph, graph.Routes(s.state.LFTs), nil); found.Unreachable > 0 || found.CreditLoop {
		return fmt.Errorf("the LFTs are not sound: %+v", found)
	}
	clear(s.planned)
	return nil
}

// requireKept compares a log with all that follow has read, which must have stopped.
func (s *ibsimSite) requireKept(log *stream.Log) {
	kept := 0
	for event, err := range log.History(s.Context(), 0) {
		s.check(err)
		if s.stored[event.Seq] == sha256.Sum256(event.Data) {
			kept++
		}
	}
	if kept == 0 || kept != len(s.stored) {
		s.Fatalf("of %d acknowledged events, %d are in the log", len(s.stored), kept)
	}
	s.Logf("all %d acknowledged events are kept", kept)
}

// reached is the condition that follow has come as far as an event.
func (s *ibsimSite) reached(seq events.Seq) func() error {
	return func() error {
		if s.state.Seq < seq {
			return fmt.Errorf("the log was followed to %d, not to %d", s.state.Seq, seq)
		}
		return nil
	}
}

// keepChangingCables changes a cable several times a second, until stop is called.
func (s *ibsimSite) keepChangingCables() (stop func()) {
	done := make(chan struct{})
	var changing sync.WaitGroup
	changing.Go(func() {
		for {
			select {
			case <-time.After(500 * time.Millisecond):
				s.changeCable()
			case <-done:
				return
			}
		}
	})
	return sync.OnceFunc(func() { close(done); changing.Wait() })
}

// askPath has a host ask for a path with the stock tool, at the manager that its own port names.
func (s *ibsimSite) askPath() error { return s.askPathTo("host00021") }

func (s *ibsimSite) askPathTo(host string) error {
	from, to := must(s.state.Topology.Find("host00001")), must(s.state.Topology.Find(host))
	lids := fmt.Sprintf("%d:%d", from.Ports[1].LID, to.Ports[1].LID)
	query := s.ibsim.Command("saquery", "-t", "5000", "--src-to-dst", lids)
	query.Env = append(query.Env, "SIM_HOST=host00001")
	if said, err := query.CombinedOutput(); !strings.Contains(string(said), "PathRecord") {
		return fmt.Errorf("saquery says %s: %v", said, err)
	}
	return nil
}

// keepAsking requires an answer to one path query after another, until stop is called.
func (s *ibsimSite) keepAsking() (stop func()) {
	done := make(chan struct{})
	var asking sync.WaitGroup
	asking.Go(func() {
		var slowest time.Duration
		for asked := 1; ; asked++ {
			s.mu.Lock()
			began := time.Now()
			err := s.askPath()
			slowest = max(slowest, time.Since(began))
			s.mu.Unlock()
			if err != nil {
				s.Errorf("path query %d: %v", asked, err)
				return
			}
			select {
			case <-time.After(50 * time.Millisecond):
			case <-done:
				s.Logf("all %d path queries were answered; the slowest saquery took %v", asked, slowest)
				return
			}
		}
	})
	stop = sync.OnceFunc(func() { close(done); asking.Wait() })
	s.Cleanup(stop)
	return stop
}

// servedBy is the condition that the stock tools find a master by its priority, and get a path from it.
func (s *ibsimSite) servedBy(priority string) func() error {
	return func() error {
		if said, err := s.ibsim.Run("sminfo"); !strings.Contains(said, "priority "+priority+" state 3 SMINFO_MASTER") {
			return fmt.Errorf("sminfo says %s: %v", said, err)
		}
		from, to := must(s.state.Topology.Find("host00001")), must(s.state.Topology.Find("host00021"))
		pair := fmt.Sprintf("%d:%d", from.Ports[1].LID, to.Ports[1].LID)
		if said, err := s.ibsim.Run("saquery", "--src-to-dst", pair); !strings.Contains(said, "PathRecord") {
			return fmt.Errorf("saquery says %s: %v", said, err)
		}
		return nil
	}
}
