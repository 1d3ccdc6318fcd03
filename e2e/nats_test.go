package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

func TestTheLogOnAnotherNATSServer(t *testing.T) {
	t.Parallel()
	stock := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}))
	stock.Start()
	defer stock.Shutdown()
	stock.ReadyForConnections(rig.Patience)
	command := func(args ...string) *exec.Cmd {
		return exec.Command("fabricctl", append(args, "--nats", stock.ClientURL(), "--data", t.TempDir())...)
	}
	first := must(rig.Start(command("serve", "--sim")))
	defer first.Kill()
	must(first.Await("SUBNET UP"))

	second := must(rig.Start(command("serve", "--sim")))
	defer second.Kill()
	must(second.Await("another fabricctl serves"))
	if said := string(must(command("sim", "cut", "spine0", "--wait").Output())); !strings.Contains(said, "converged") {
		t.Errorf("the first manager did not heal a cut:\n%s", said)
	}

	// With no manager, the log is still there to read.
	if err := first.Stop(); err != nil {
		t.Fatal(err)
	}
	if said := string(must(command("status", "--json").Output())); !strings.Contains(said, `"running":false`) || !strings.Contains(said, `"switches":5`) {
		t.Errorf("status says %s", said)
	}
}
