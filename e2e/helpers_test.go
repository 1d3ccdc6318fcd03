package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// exits runs fabricctl, requires an exit status, and returns its results and its complaints.
func exits(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	command := exec.CommandContext(t.Context(), "fabricctl", args...)
	command.Stdout, command.Stderr = &out, &log
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		t.Errorf("%v: %v, and not status %d\n%s", args, err, status, &log)
	}
	return out.String(), log.String()
}

// started runs a command in the background, and waits for a line of its output.
func started(t testing.TB, command *exec.Cmd, line string) *rig.Process {
	process := must(rig.Start(command))
	t.Cleanup(process.Kill)
	must(process.Await(line))
	return process
}

func serving(t *testing.T, args ...string) *rig.Process {
	return started(t, exec.Command("fabricctl", append([]string{"serve", "--sim"}, args...)...), "SUBNET UP")
}

func stockServer(t *testing.T) *server.Server { return stockServerWith(t, 8<<20) }

// stockServerWith starts a NATS server that takes messages of so many bytes. 0 is its default.
func stockServerWith(t *testing.T, maxPayload int32) *server.Server {
	stock := must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
		JetStream: true, StoreDir: t.TempDir(), MaxPayload: maxPayload,
	}))
	stock.Start()
	t.Cleanup(stock.Shutdown)
	stock.ReadyForConnections(rig.Timeout)
	return stock
}

// healthIs is the condition that a health check ends with a status.
func healthIs(url string, status int) func() error {
	return func() error {
		answer, err := http.Get(url + "/healthz")
		if err != nil {
			return err
		}
		answer.Body.Close()
		if answer.StatusCode != status {
			return fmt.Errorf("the health check says %s", answer.Status)
		}
		return nil
	}
}

func healthOf(manager *rig.Process, status int) func() error {
	return healthIs(regexp.MustCompile(`http://\S+`).FindString(manager.Output()), status)
}

// A stockRig is a fabric in ibsim, on which the stock tools run.
type stockRig struct {
	*testing.T
	simulator *rig.Simulator
}

func newStockRig(t *testing.T, folder string, topology *fabric.Topology) stockRig {
	simulator := must(rig.Simulate(folder, topology))
	t.Cleanup(simulator.Kill)
	return stockRig{t, simulator}
}

func (r stockRig) check(err error) {
	r.Helper()
	succeed(r.T, err)
}

func (r stockRig) stock(args ...string) string {
	text, err := r.simulator.Run(args...)
	r.check(err)
	return text
}

// discover returns the fabric as ibnetdiscover finds it.
func (r stockRig) discover() *fabric.Topology {
	file := filepath.Join(r.TempDir(), "found.topo")
	r.check(os.WriteFile(file, []byte(r.stock("ibnetdiscover")), 0o600))
	return must(formats.LoadTopology(file))
}
