package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/projector/ethernet"
)

func TestAConnectionThatIsCutOffIsShown(t *testing.T) {
	t.Parallel()
	s, socket, path := serveRoCE(t), ownSocket(t), must(filepath.Abs("../docs/roce-table.txt"))
	s.run("fabricctl", "roce", "import", path)
	s.await("watching", s.start("fabricctl", "roce", "host", "--name", "gpu1", "--socket", socket))
	job := startVerbsJob(t, socket, "job", "dlvsym", "FABRICCTL_JOB=a")
	awaitConnections(s, fmt.Sprint("a:", ethernet.FlowLabel(job.do("connect 0")).Port()))

	cut := regexp.MustCompile(`cable leaf2.*`).ReplaceAll(must(os.ReadFile(path)), []byte("$0 down"))
	cut = regexp.MustCompile(`ports leaf2.*`).ReplaceAll(cut, nil)
	succeed(t, os.WriteFile(filepath.Join(s.folder, "cut.txt"), cut, 0o600))
	s.run("fabricctl", "roce", "import", filepath.Join(s.folder, "cut.txt"))
	for command, want := range map[string]string{
		"status":                 `1 not as planned`,
		"roce flows a":           `, cut off\n`,
		"path gpu1 gpu5 --job a": `BROKEN`,
		"incidents --job a":      `not healed`,
	} {
		said, _ := s.command(strings.Fields("fabricctl " + command)...).CombinedOutput() // a broken path exits with 1
		if !regexp.MustCompile(want).Match(said) {
			t.Errorf("%s prints:\n%s", command, said)
		}
	}
}
