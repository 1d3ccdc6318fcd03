package e2e

import (
	"errors"
	"math/rand/v2"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// injectFault causes a fault while cables come and go, and reports how long a change at that moment stayed unhealed.
func (s *ibsimSite) injectFault(what string, fault func(), master string) {
	s.Helper()
	stop := s.keepChangingCables()
	defer stop()
	s.changeCable()
	time.Sleep(rand.N(10 * time.Millisecond)) // perhaps into its repair
	began := time.Now()
	fault()
	s.changeCable()
	s.await(func() error {
		if origin := s.state.Topology.Nodes[s.state.Topology.Origin.Node]; origin.Name() != master {
			return errors.New("the log is written from " + origin.Name())
		}
		return s.healed()
	})
	s.Logf("%s: no repair for %v", what, time.Since(began).Round(10*time.Millisecond))
	stop()
	s.await(s.verified)
}

func TestTwoManagersOnACluster(t *testing.T) {
	t.Parallel()
	const first, second = "host00000", "host00020"
	s := newIbsimSite(t, shapes.Tree3(4, 3))
	cluster := must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	manager := func(host, priority string) *rig.Process {
		return s.launch(host, "serve", "--umad", "--nats", cluster.URL(), "--data", s.path(host),
			"--priority", priority, "--patience", "3s", "--sweep", "1s")
	}
	a := manager(first, "2")
	must(a.Await("SUBNET UP"))
	b := manager(second, "1")
	must(b.Await("standing by"))
	log := sharedLog(t, cluster)
	stop := s.follow(log)
	s.server = a
	s.await(s.verified)

	must(log.Writer(t.Context(), events.ByBridge)) // as a manager that takes the lease and ends
	must(a.Await("stepping down"))
	s.await(s.verified)

	leader := must(cluster.Leader(events.DefaultFabric))
	s.injectFault("the log's leader is killed", leader.Kill, first)
	s.check(leader.Start())
	must(cluster.Leader(events.DefaultFabric))

	s.run("archive", s.path("one.log"), "--until", "now", "--nats", cluster.URL()) // the standby goes on from there
	s.server = b
	s.injectFault("the master is killed", func() { s.check(s.ibsim.Crash(a)) }, second)
	a = manager(first, "2")
	must(a.Await("SUBNET UP"))
	s.await(s.verified)

	s.injectFault("the master is paused", func() { s.check(a.Signal(syscall.SIGSTOP)) }, second)
	s.server = a
	s.injectFault("it goes on, and is handed the fabric again", func() {
		s.check(a.Signal(syscall.SIGCONT))
		must(a.Await("stepping down"))
	}, first)

	s.run("handover", "--nats", cluster.URL())
	s.server = b
	s.injectFault("an operator has handed over", func() {}, second)
	s.run("sweep", "--nats", cluster.URL())
	s.run("check", "--nats", cluster.URL())
	stop()
	s.requireKept(log)
}

func TestBridgesAsProcessesOfTheirOwn(t *testing.T) {
	t.Parallel()
	s := newIbsimSite(t, shapes.Tree3(4, 3))
	server := must(rig.Start(exec.Command("fabricctl", s.serveArgs("--no-bridge")...)))
	defer server.Kill()
	must(server.Await("started"))
	bridge := func(host, priority string) *rig.Process {
		return s.launch(host, "bridge", "--data", s.path("data"), "--priority", priority, "--sweep", "1s")
	}
	first := bridge("host00000", "2")
	must(first.Await("SUBNET UP"))
	s.server = bridge("host00020", "1")
	must(s.server.Await("standing by"))
	log, disconnect := s.ownLog()
	defer disconnect()
	defer s.follow(log)()
	s.await(s.verified)

	s.run("archive", s.path("one.log"), "--until", "now") // so that the stream has no event of either bridge

	// A standby that is cut off thinks itself master, but must leave the log alone.
	last := must(log.Last(t.Context()))
	s.check(s.ibsim.Type(must(s.ibsim.Line("Unlink", "host00020"))))
	must(s.server.Await("keeps the log"))
	s.check(s.ibsim.Type(must(s.ibsim.Line("ReLink", "host00020"))))
	must(s.server.Await("standing by"))
	for event, err := range log.History(t.Context(), last) {
		if seen, ok := event.Body.(*events.Observation); err != nil || ok && seen.Trigger == events.OnStart {
			t.Fatalf("event %d begins another turn: %v", event.Seq, err)
		}
	}

	// A master that is cut off loses it. Its cable stays out, so it is no longer among those that come and go.
	own := pieceAt(s, "host00000").cables
	s.cables = slices.DeleteFunc(slices.Clone(s.cables), func(cable fabric.Cable) bool { return cable == own[0] })
	cut := func() { s.check(s.ibsim.Type(must(s.ibsim.Line("Unlink", "host00000")))) }
	s.injectFault("the master's cable is cut", cut, "host00020")
}
