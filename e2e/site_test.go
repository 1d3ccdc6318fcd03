package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/cli"
	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A site is a data directory, and perhaps its server. Commands run in this process, which is quicker.
type site struct {
	testing.TB
	folder string
	server *rig.Process
}

func simulatedSite(t testing.TB, topology *fabric.Topology) *site {
	s := &site{TB: t, folder: t.TempDir()}
	s.check(rig.WriteTopology(s.path("cabling.topo"), topology))
	s.serve(exec.Command("fabricctl", s.serveArgs("--sim", s.path("cabling.topo"))...))
	return s
}

func (s *site) check(err error) {
	s.Helper()
	succeed(s.TB, err)
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }

func (s *site) serveArgs(more ...string) []string {
	return append([]string{"serve", "--listen", "127.0.0.1:0", "--data", s.path("data")}, more...)
}

func (s *site) serve(command *exec.Cmd) {
	s.server = started(s.TB, command, "SUBNET UP")
}

func (s *site) try(args ...string) (status int, stdout, stderr string) {
	var out, log strings.Builder
	status = cli.Main(s.Context(), append(slices.Clip(args), "--data", s.path("data")), &out, &log)
	return status, out.String(), log.String()
}

func (s *site) run(args ...string) string {
	s.Helper()
	status, stdout, stderr := s.try(args...)
	if status != 0 {
		s.Fatalf("%q ended with %d: %s%s", args, status, stdout, stderr)
	}
	return stdout
}

func result[T any](s *site, args ...string) (value T) {
	s.Helper()
	s.check(json.Unmarshal([]byte(s.run(append(args, "--json")...)), &value))
	return value
}
