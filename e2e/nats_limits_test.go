package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

func TestNATSServersThatDoNotSync(t *testing.T) {
	t.Parallel()
	dir, folder := embedded.Dir(t.TempDir()), t.TempDir()
	settings, _ := exits(t, 0, "access", "--data", string(dir))
	cluster := must(rig.StartCluster(folder, settings, must(dir.Credentials(embedded.Manager))))
	defer cluster.Close()
	where := []string{"--data", string(dir), "--nats", cluster.Nodes[0].URL}
	manager := serving(t, where...)
	manager.Stop()
	if strings.Contains(manager.Output(), "power failure") {
		t.Errorf("all servers sync, and it says\n%s", manager.Output())
	}

	lax := cluster.Nodes[2]
	lax.Stop()
	rewrite(folder+"/"+lax.Name+".conf", func(text []byte) []byte {
		return []byte(strings.Replace(string(text), ", sync_interval: always", "", 1))
	})
	if err := lax.Start(); err != nil {
		t.Fatal(err)
	}
	must(cluster.Leader(events.DefaultFabric))
	serve := append([]string{"serve", "--sim"}, where...)
	started(t, exec.Command("fabricctl", serve...), "do not sync each write: "+lax.Name+";").Kill()
	exits(t, 2, serve...)
	said := serving(t, append(where, "--accept-unsynced")...).Output()
	if !strings.Contains(said, "servers="+lax.Name) {
		t.Errorf("with --accept-unsynced it says\n%s", said)
	}

	unasked := serving(t, "--data", t.TempDir(), "--nats", stockServer(t).ClientURL())
	if !strings.Contains(unasked.Output(), "cannot tell whether") {
		t.Errorf("of a server that cannot be asked it says\n%s", unasked.Output())
	}
}

func TestAReaderCannotLockOutTheOthers(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		dir := embedded.Dir(t.TempDir())
		useUpConsumers(t, dir, []string{"--listen", "127.0.0.1:0"}, nil)
	})
	t.Run("stock", func(t *testing.T) {
		dir, folder := embedded.Dir(t.TempDir()), t.TempDir()
		settings, _ := exits(t, 0, "access", "--data", string(dir))
		cluster := must(rig.StartCluster(folder, settings, must(dir.Credentials(embedded.Manager))))
		defer cluster.Close()
		conn := must(nats.Connect(cluster.URL(), must(dir.Credentials(embedded.Manager))))
		defer conn.Close()
		must(stream.Create(t.Context(), conn, events.DefaultFabric))
		js := must(jetstream.New(conn))
		config := must(js.Stream(t.Context(), events.DefaultFabric.Stream())).CachedInfo().Config
		config.MaxConsumers = 12 // a cluster takes long to make the usual 1,000
		must(js.UpdateStream(t.Context(), config))
		useUpConsumers(t, dir, nil, []string{"--nats", cluster.URL()})
	})
}

// useUpConsumers has a reader make durable consumers until it is refused, and sees that every role still works.
func useUpConsumers(t *testing.T, dir embedded.Dir, serveFlags, where []string) {
	where = append(where, "--data", string(dir))
	manager := serving(t, append(serveFlags, where...)...)
	made := 0
	fill := func() jetstream.JetStream {
		conn := must(nats.Connect(must(dir.URL()), must(dir.Credentials(embedded.Reader))))
		t.Cleanup(conn.Close)
		js := must(jetstream.New(conn))
		for ; ; made++ {
			config := jetstream.ConsumerConfig{Durable: fmt.Sprint("mine", made), MemoryStorage: true}
			if _, err := js.CreateConsumer(t.Context(), events.DefaultFabric.Stream(), config); err != nil {
				if !strings.Contains(err.Error(), "maximum consumers") {
					t.Fatal(err)
				}
				return js
			}
		}
	}
	fill()
	manager.Stop()
	serving(t, append(serveFlags, where...)...)
	js := fill()
	ports := t.TempDir() + "/ports"
	host := append([]string{"roce", "host", ports, "--name=h", "--address=10.0.0.1"}, where...)
	bridge := started(t, exec.Command("fabricctl", host...), "watching")
	for _, command := range []string{"sim cut spine0 --wait", "roce add job --flow h,10.0.0.2", "check", "export -"} {
		exits(t, 0, append(strings.Fields(command), where...)...)
	}
	must(bridge.Await("delivered"))
	if !strings.Contains(string(must(os.ReadFile(ports))), `"job"`) {
		t.Error("the host's bridge did not follow the log")
	}
	last := fmt.Sprint("mine", made-1) // the embedded server lost the first ones at its restart
	if err := js.DeleteConsumer(t.Context(), events.DefaultFabric.Stream(), last); err != nil {
		t.Errorf("a reader cannot delete its consumer: %v", err)
	}
}
