package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheLogOnAnotherNATSServer(t *testing.T) {
	t.Parallel()
	stock := stockServerWith(t, 0)
	command := func(args ...string) *exec.Cmd {
		return exec.Command("fabricctl", append(args, "--nats", stock.ClientURL(), "--data", t.TempDir())...)
	}
	first := started(t, command("serve", "--sim"), "SUBNET UP")

	started(t, command("serve", "--sim"), "another fabricctl serves")
	if said := string(must(command("sim", "cut", "spine0", "--wait").Output())); !strings.Contains(said, "converged") {
		t.Errorf("the first manager did not heal a cut:\n%s", said)
	}

	// With no manager, the log is still there to read.
	if err := first.Stop(); err != nil {
		t.Fatal(err)
	}
	said := string(must(command("status", "--json").Output()))
	if !strings.Contains(said, `"running":false`) || !strings.Contains(said, `"switches":5`) {
		t.Errorf("status says %s", said)
	}
}
