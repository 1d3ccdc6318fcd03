package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var outage = flag.Duration("outage", 6*time.Second, "how long TestWithoutAQuorum stops two of three NATS servers")

// A pair is a master and its standby in ibsim.
type pair struct {
	*ordeal
	master, standby *rig.Process
}

// startPair gives the master priority 2 and the standby 1, and each the flags for its host.
func startPair(o *ordeal, flags func(host string) []string) pair {
	start := func(host, priority, ready string) *rig.Process {
		args := []string{"serve", "--umad", "--priority", priority, "--patience", "3s", "--metrics", "127.0.0.1:0"}
		manager := o.launch(host, append(args, flags(host)...)...)
		must(manager.Await(ready))
		return manager
	}
	o.server = start("host00000", "2", "SUBNET UP")
	return pair{o, o.server, start("host00020", "1", "standing by")}
}

func startPairOn(o *ordeal, url string) pair {
	return startPair(o, func(host string) []string { return []string{"--nats", url, "--data", o.path(host)} })
}

func healthOf(manager *rig.Process, status int) func() error {
	return healthIs(regexp.MustCompile(`http://\S+`).FindString(manager.Output()), status)
}

// askPath has a host ask for a path with the stock tool, at the manager that its own port names.
func (o *ordeal) askPath() error { return o.askPathTo("host00021") }

func (o *ordeal) askPathTo(host string) error {
	from, to := must(o.state.Topology.Find("host00001")), must(o.state.Topology.Find(host))
	lids := fmt.Sprintf("%d:%d", from.Ports[1].LID, to.Ports[1].LID)
	query := o.ibsim.Command("saquery", "-t", "5000", "--src-to-dst", lids)
	query.Env = append(query.Env, "SIM_HOST=host00001")
	if said, err := query.CombinedOutput(); !strings.Contains(string(said), "PathRecord") {
		return fmt.Errorf("saquery says %s: %v", said, err)
	}
	return nil
}

// keepAsking requires an answer to one path query after another, until stop is called.
func (o *ordeal) keepAsking() (stop func()) {
	done := make(chan struct{})
	var asking sync.WaitGroup
	asking.Go(func() {
		var slowest time.Duration
		for asked := 1; ; asked++ {
			o.mu.Lock()
			began := time.Now()
			err := o.askPath()
			slowest = max(slowest, time.Since(began))
			o.mu.Unlock()
			if err != nil {
				o.Errorf("path query %d: %v", asked, err)
				return
			}
			select {
			case <-time.After(50 * time.Millisecond):
			case <-done:
				o.Logf("all %d path queries were answered; the slowest saquery took %v", asked, slowest)
				return
			}
		}
	})
	stop = sync.OnceFunc(func() { close(done); asking.Wait() })
	o.Cleanup(stop)
	return stop
}

func TestWithoutAQuorum(t *testing.T) {
	t.Parallel()
	o, cluster := newOrdeal(t, shapes.Tree3(4, 3)), must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	p := startPairOn(o, cluster.URL())
	log := sharedLog(t, cluster)
	stop := o.witness(log)
	o.await(o.truthful)
	o.run("drain", o.trunks[0][0].String(), "--nats", cluster.URL())
	o.trunks = o.trunks[1:]

	stopAsking, began := o.keepAsking(), time.Now()
	for _, node := range cluster.Nodes[:2] {
		node.Kill()
	}
	o.stir()
	o.await(healthOf(p.master, http.StatusServiceUnavailable))
	if said, _ := exits(t, 0, "status", "--nats", cluster.URL()); !strings.Contains(said, "waiting for the log") {
		t.Errorf("status says %s", said)
	}
	time.Sleep(*outage - time.Since(began))
	for _, node := range cluster.Nodes[:2] {
		o.check(node.Start())
	}
	t.Logf("after %v the servers are back", time.Since(began).Round(time.Second))
	t.Logf("%v later the cable is repaired", o.await(o.healed).Round(10*time.Millisecond))
	stopAsking()
	o.await(o.truthful)
	if strings.Contains(p.master.Output(), "handed over") {
		t.Errorf("the master did not stay:\n%s", p.master.Output())
	}
	o.await(healthOf(p.master, http.StatusOK))
	o.await(healthOf(p.standby, http.StatusOK))

	// The drain is in the standby's log too, so it stops no handover.
	o.run("handover", "--nats", cluster.URL())
	must(p.standby.Await("SUBNET UP"))
	stop()
	o.requireKept(log)
	o.check(p.master.Stop())
	o.check(p.standby.Stop())
}

func TestAStandbyTakesOverWithoutItsLog(t *testing.T) {
	t.Parallel()
	o, cluster := newOrdeal(t, shapes.Tree3(4, 3)), must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	p := startPairOn(o, cluster.URL())
	defer o.witness(sharedLog(t, cluster))()
	o.await(o.truthful)

	cluster.Close()
	o.check(o.ibsim.Crash(p.master))
	o.server = p.standby
	o.await(o.servedBy("1"))
	o.await(o.askPath)
	o.await(healthOf(p.standby, http.StatusServiceUnavailable))

	o.keepAsking()
	o.stir()
	for _, node := range cluster.Nodes {
		o.check(node.Start())
	}
	must(p.standby.Await("SUBNET UP"))
	o.await(o.truthful)
}

func TestAMasterThatYieldedReturnsWithoutItsLog(t *testing.T) {
	t.Parallel()
	o, disk := newOrdeal(t, shapes.Tree3(4, 3)), smallDisk(t)
	data, junk := embedded.Dir(disk+"/data"), disk+"/junk"
	dirs := map[string]string{"host00000": string(data), "host00020": o.path("standby")}
	p := startPair(o, func(host string) []string {
		return []string{"--data", dirs[host], "--listen", "127.0.0.1:0", "--reserve", "0"}
	})
	conn := must(nats.Connect(must(data.URL()), must(data.Credentials(embedded.Reader))))
	defer conn.Close()
	defer o.witness(must(stream.Open(t.Context(), conn, events.DefaultFabric)))()
	o.await(o.truthful)

	fill(t, junk, 32)
	o.stir()
	must(p.standby.Await("SUBNET UP"))
	o.check(o.ibsim.Crash(p.standby))
	o.await(o.servedBy("2"))
	o.await(o.askPath)
	must(p.master.Await("master without a log"))

	o.check(os.Remove(junk))
	must(p.master.Await("SUBNET UP"))
	o.await(o.truthful)
}

func TestATakeoverOnAFullDiskKeepsTenantsApart(t *testing.T) {
	t.Parallel()
	o, disk := newOrdeal(t, shapes.Tree3(4, 3)), smallDisk(t)
	guid := func(host string) events.GUID { return must(o.ibsim.Topology.Find(host)).Ports[1].GUID }
	tenants := fmt.Sprintf("Default=0x7fff : ALL=limited, SELF=full;\nred=0x10 : %v=full, %v=full;\n",
		guid("host00001"), guid("host00021"))
	o.check(os.WriteFile(o.path("partitions.conf"), []byte(tenants), 0o600))
	flags := map[string][]string{
		"host00000": {"--data", o.path("data"), "--partitions", o.path("partitions.conf")},
		"host00020": {"--data", disk + "/data", "--reserve", "0"},
	}
	p := startPair(o, func(host string) []string { return append(flags[host], "--listen", "127.0.0.1:0") })
	log, hangUp := o.ownLog()
	stop := o.witness(log)
	o.stir() // which the standby's log does not get
	o.await(o.truthful)
	stop()
	hangUp()

	fill(t, disk+"/junk", 32)
	o.check(o.ibsim.Crash(p.master))
	o.server = p.standby
	must(p.standby.Await("master without a log"))
	o.await(o.askPath)
	if o.askPathTo("host00022") == nil {
		t.Error("a host gets a path out of its partition")
	}
	own := must(o.state.Topology.Find("host00020")).Ports[1].LID
	if said := must(o.ibsim.Run("smpquery", "pkeys", fmt.Sprint(own))); !strings.Contains(said, "0xffff") {
		t.Errorf("limited members cannot reach a master with these PKeys:\n%s", said)
	}

	o.check(os.Remove(disk + "/junk"))
	must(p.standby.Await("SUBNET UP"))
	o.await(o.askPath)
	if o.askPathTo("host00022") == nil {
		t.Error("with its log back, the master gives a path out of the partition")
	}
}

func TestAnEventThatCannotBeRead(t *testing.T) {
	t.Parallel()
	const brokenChain = `"time":"2026-05-17T03:12:00Z","prev":"00000000000000000000000000000000"`
	for why, message := range map[string]string{
		"upgrade": sealed(events.Schema+1, "router", "decided.plan", "{}"),
		"damaged": sealedWith(brokenChain, events.Schema, "router", "decided.plan", "{}"),
	} {
		t.Run(why, func(t *testing.T) {
			o, url := newOrdeal(t, shapes.Tree3(4, 3)), stockServer(t).ClientURL()
			p := startPairOn(o, url)
			conn := must(nats.Connect(url))
			defer conn.Close()
			defer o.witness(must(stream.Open(t.Context(), conn, events.DefaultFabric)))()
			o.stir() // so that the standby too has read an event of the router's
			o.await(o.truthful)

			stopAsking := o.keepAsking()
			subject := events.DefaultFabric.Subject(events.ByRouter, events.KindPlan)
			must(conn.Request(subject, []byte(message), rig.Patience))
			for _, manager := range []*rig.Process{p.master, p.standby} {
				must(manager.Await("repairs have stopped"))
				o.await(healthOf(manager, http.StatusServiceUnavailable))
			}
			o.stir()
			if said, _ := exits(t, 0, "status", "--nats", url); !strings.Contains(said, why) {
				t.Errorf("status says %s", said)
			}
			if _, said := exits(t, 2, "sweep", "--nats", url); !strings.Contains(said, why) {
				t.Errorf("sweep says %s", said)
			}
			time.Sleep(2 * time.Second) // more than half of --patience
			stopAsking()
			o.await(o.servedBy("2"))

			o.check(p.master.Stop())
			must(p.standby.Await("master without a log"))
			o.await(o.servedBy("1"))
			o.check(p.standby.Stop())
		})
	}
}
