package e2e

import (
	"errors"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// keepStirring changes a cable several times a second, until stop is called.
func (o *ordeal) keepStirring() (stop func()) {
	done := make(chan struct{})
	var stirring sync.WaitGroup
	stirring.Go(func() {
		for {
			select {
			case <-time.After(500 * time.Millisecond):
				o.stir()
			case <-done:
				return
			}
		}
	})
	return sync.OnceFunc(func() { close(done); stirring.Wait() })
}

// suffer does harm while cables come and go, and reports how long a change at that moment stayed unhealed.
func (o *ordeal) suffer(what string, harm func(), master string) {
	o.Helper()
	stop := o.keepStirring()
	defer stop()
	o.stir()
	time.Sleep(time.Duration(o.random.Int64N(int64(10 * time.Millisecond)))) // perhaps into its repair
	began := time.Now()
	harm()
	o.stir()
	o.await(func() error {
		if origin := o.state.Topology.Nodes[o.state.Topology.Origin.Node]; origin.Name() != master {
			return errors.New("the log is written from " + origin.Name())
		}
		return o.healed()
	})
	o.Logf("%s: no repair for %v", what, time.Since(began).Round(10*time.Millisecond))
	stop()
	o.await(o.truthful)
}

func TestTwoManagersOnACluster(t *testing.T) {
	t.Parallel()
	const first, second = "host00000", "host00020"
	o := newOrdeal(t, shapes.Tree3(4, 3))
	cluster := must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	manager := func(host, priority string) *rig.Process {
		return o.launch(host, "serve", "--umad", "--nats", cluster.URL(), "--data", o.path(host), "--priority", priority, "--patience", "3s", "--sweep", "1s")
	}
	a := manager(first, "2")
	must(a.Await("SUBNET UP"))
	b := manager(second, "1")
	must(b.Await("standing by"))
	log := sharedLog(t, cluster)
	stop := o.witness(log)
	o.server = a
	o.await(o.truthful)

	leader := must(cluster.Leader(events.DefaultFabric))
	o.suffer("the log's leader is killed", leader.Kill, first)
	o.check(leader.Start())
	must(cluster.Leader(events.DefaultFabric))

	o.server = b
	o.suffer("the master is killed", func() { o.check(o.ibsim.Crash(a)) }, second)
	a = manager(first, "2")
	must(a.Await("SUBNET UP"))
	o.await(o.truthful)

	o.suffer("the master is paused", func() { o.check(a.Signal(syscall.SIGSTOP)) }, second)
	o.server = a
	o.suffer("it goes on, and is handed the fabric again", func() {
		o.check(a.Signal(syscall.SIGCONT))
		must(a.Await("stepping down"))
	}, first)

	o.run("handover", "--nats", cluster.URL())
	o.server = b
	o.suffer("an operator has handed over", func() {}, second)
	o.run("sweep", "--nats", cluster.URL())
	o.run("check", "--nats", cluster.URL())
	stop()
	o.requireKept(log)
}

func TestBridgesAsProcessesOfTheirOwn(t *testing.T) {
	t.Parallel()
	o := newOrdeal(t, shapes.Tree3(4, 3))
	server := must(rig.Start(exec.Command("fabricctl", o.serveArgs("--no-bridge")...)))
	defer server.Kill()
	must(server.Await("started"))
	bridge := func(host, priority string) *rig.Process {
		return o.launch(host, "bridge", "--data", o.path("data"), "--priority", priority, "--sweep", "1s")
	}
	first := bridge("host00000", "2")
	must(first.Await("SUBNET UP"))
	o.server = bridge("host00020", "1")
	must(o.server.Await("standing by"))
	log, hangUp := o.ownLog()
	defer hangUp()
	defer o.witness(log)()
	o.await(o.truthful)

	// A standby that is cut off thinks itself master, but must leave the log alone.
	last := must(log.Last(t.Context()))
	o.check(o.ibsim.Type(must(o.ibsim.Line("Unlink", "host00020"))))
	must(o.server.Await("keeps the log"))
	o.check(o.ibsim.Type(must(o.ibsim.Line("ReLink", "host00020"))))
	must(o.server.Await("standing by"))
	for event, err := range log.History(t.Context(), last) {
		if seen, ok := event.Body.(*events.Observation); err != nil || ok && seen.Trigger == events.OnStart {
			t.Fatalf("event %d begins another turn: %v", event.Seq, err)
		}
	}

	// A master that is cut off loses it.
	o.suffer("the master's cable is cut", func() { o.check(o.ibsim.Type(must(o.ibsim.Line("Unlink", "host00000")))) }, "host00020")
}
