package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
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
	*ibsimSite
	master, standby *rig.Process
}

// startPair gives the master priority 2 and the standby 1, and each the flags for its host.
func startPair(s *ibsimSite, flags func(host string) []string) pair {
	start := func(host, priority, ready string) *rig.Process {
		args := []string{"serve", "--umad", "--priority", priority, "--patience", "3s", "--metrics", "127.0.0.1:0"}
		manager := s.launch(host, append(args, flags(host)...)...)
		must(manager.Await(ready))
		return manager
	}
	s.server = start("host00000", "2", "SUBNET UP")
	return pair{s, s.server, start("host00020", "1", "standing by")}
}

func startPairOn(s *ibsimSite, url string) pair {
	return startPair(s, func(host string) []string { return []string{"--nats", url, "--data", s.path(host)} })
}

func TestWithoutAQuorum(t *testing.T) {
	t.Parallel()
	s, cluster := newIbsimSite(t, shapes.Tree3(4, 3)), must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	p := startPairOn(s, cluster.URL())
	log := sharedLog(t, cluster)
	stop := s.follow(log)
	s.await(s.verified)
	s.run("drain", s.trunks[0][0].String(), "--nats", cluster.URL())
	s.trunks = s.trunks[1:]

	stopAsking, began := s.keepAsking(), time.Now()
	for _, node := range cluster.Nodes[:2] {
		node.Kill()
	}
	s.changeCable()
	s.await(healthOf(p.master, http.StatusServiceUnavailable))
	if said, _ := exits(t, 0, "status", "--nats", cluster.URL()); !strings.Contains(said, "waiting for the log") {
		t.Errorf("status says %s", said)
	}
	time.Sleep(*outage - time.Since(began))
	for _, node := range cluster.Nodes[:2] {
		s.check(node.Start())
	}
	t.Logf("after %v the servers are back", time.Since(began).Round(time.Second))
	t.Logf("%v later the cable is repaired", s.await(s.healed).Round(10*time.Millisecond))
	stopAsking()
	s.await(s.verified)
	if strings.Contains(p.master.Output(), "handed over") {
		t.Errorf("the master did not stay:\n%s", p.master.Output())
	}
	s.await(healthOf(p.master, http.StatusOK))
	s.await(healthOf(p.standby, http.StatusOK))

	// The drain is in the standby's log too, so it stops no handover.
	s.run("handover", "--nats", cluster.URL())
	must(p.standby.Await("SUBNET UP"))
	stop()
	s.requireKept(log)
	s.check(p.master.Stop())
	s.check(p.standby.Stop())
}

func TestAStandbyTakesOverWithoutItsLog(t *testing.T) {
	t.Parallel()
	s, cluster := newIbsimSite(t, shapes.Tree3(4, 3)), must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	p := startPairOn(s, cluster.URL())
	defer s.follow(sharedLog(t, cluster))()
	s.await(s.verified)

	cluster.Close()
	s.check(s.ibsim.Crash(p.master))
	s.server = p.standby
	s.await(s.servedBy("1"))
	s.await(s.askPath)
	s.await(healthOf(p.standby, http.StatusServiceUnavailable))

	s.keepAsking()
	s.changeCable()
	for _, node := range cluster.Nodes {
		s.check(node.Start())
	}
	must(p.standby.Await("SUBNET UP"))
	s.await(s.verified)
}

func TestAMasterThatYieldedReturnsWithoutItsLog(t *testing.T) {
	t.Parallel()
	s, disk := newIbsimSite(t, shapes.Tree3(4, 3)), smallDisk(t)
	data, junk := embedded.Dir(disk+"/data"), disk+"/junk"
	dirs := map[string]string{"host00000": string(data), "host00020": s.path("standby")}
	p := startPair(s, func(host string) []string {
		return []string{"--data", dirs[host], "--listen", "127.0.0.1:0", "--reserve", "0"}
	})
	conn := must(nats.Connect(must(data.URL()), must(data.Credentials(embedded.Reader))))
	defer conn.Close()
	defer s.follow(must(stream.Open(t.Context(), conn, events.DefaultFabric)))()
	s.await(s.verified)

	fill(t, junk, 32)
	s.changeCable()
	must(p.standby.Await("SUBNET UP"))
	s.check(s.ibsim.Crash(p.standby))
	s.await(s.servedBy("2"))
	s.await(s.askPath)
	must(p.master.Await("master without a log"))

	s.check(os.Remove(junk))
	must(p.master.Await("SUBNET UP"))
	s.await(s.verified)
}

func TestATakeoverOnAFullDiskKeepsTenantsApart(t *testing.T) {
	t.Parallel()
	s, disk := newIbsimSite(t, shapes.Tree3(4, 3)), smallDisk(t)
	guid := func(host string) events.GUID { return must(s.ibsim.Topology.Find(host)).Ports[1].GUID }
	tenants := fmt.Sprintf("Default=0x7fff : ALL=limited, SELF=full;\nred=0x10 : %v=full, %v=full;\n",
		guid("host00001"), guid("host00021"))
	s.check(os.WriteFile(s.path("partitions.conf"), []byte(tenants), 0o600))
	flags := map[string][]string{
		"host00000": {"--data", s.path("data"), "--partitions", s.path("partitions.conf")},
		"host00020": {"--data", disk + "/data", "--reserve", "0"},
	}
	p := startPair(s, func(host string) []string { return append(flags[host], "--listen", "127.0.0.1:0") })
	log, disconnect := s.ownLog()
	stop := s.follow(log)
	s.changeCable() // which the standby's log does not get
	s.await(s.verified)
	stop()
	disconnect()

	fill(t, disk+"/junk", 32)
	s.check(s.ibsim.Crash(p.master))
	s.server = p.standby
	must(p.standby.Await("master without a log"))
	s.await(s.askPath)
	if s.askPathTo("host00022") == nil {
		t.Error("a host gets a path out of its partition")
	}
	own := must(s.state.Topology.Find("host00020")).Ports[1].LID
	if said := must(s.ibsim.Run("smpquery", "pkeys", fmt.Sprint(own))); !strings.Contains(said, "0xffff") {
		t.Errorf("limited members cannot reach a master with these PKeys:\n%s", said)
	}

	s.check(os.Remove(disk + "/junk"))
	must(p.standby.Await("SUBNET UP"))
	s.await(s.askPath)
	if s.askPathTo("host00022") == nil {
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
			s, url := newIbsimSite(t, shapes.Tree3(4, 3)), stockServer(t).ClientURL()
			p := startPairOn(s, url)
			conn := must(nats.Connect(url))
			defer conn.Close()
			defer s.follow(must(stream.Open(t.Context(), conn, events.DefaultFabric)))()
			s.changeCable() // so that the standby too has read an event of the router's
			s.await(s.verified)

			stopAsking := s.keepAsking()
			subject := events.DefaultFabric.Subject(events.ByRouter, events.KindPlan)
			must(conn.Request(subject, []byte(message), rig.Timeout))
			for _, manager := range []*rig.Process{p.master, p.standby} {
				must(manager.Await("repairs have stopped"))
				s.await(healthOf(manager, http.StatusServiceUnavailable))
			}
			s.changeCable()
			if said, _ := exits(t, 0, "status", "--nats", url); !strings.Contains(said, why) {
				t.Errorf("status says %s", said)
			}
			if _, said := exits(t, 2, "sweep", "--nats", url); !strings.Contains(said, why) {
				t.Errorf("sweep says %s", said)
			}
			time.Sleep(2 * time.Second) // more than half of --patience
			stopAsking()
			s.await(s.servedBy("2"))

			s.check(p.master.Stop())
			must(p.standby.Await("master without a log"))
			s.await(s.servedBy("1"))
			s.check(p.standby.Stop())
		})
	}
}
