package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each answer must equal the one from a log that really ends before the damage, and must not pass for whole.
func TestADamagedLogAnswersFromItsSoundPart(t *testing.T) {
	t.Parallel()
	original, out := t.TempDir(), t.TempDir()
	server := serving(t, "--data", original, "--listen", "127.0.0.1:0")
	exits(t, 0, "sim", "cut", "leaf1:5", "--wait", "--data", original)
	exits(t, 0, "sim", "cut", "leaf2:6", "--wait", "--data", original)
	server.Stop()
	everyReader := []string{
		"incidents", "incidents --hosts host00004", "history leaf1:5", "report -o " + out + "/report", "status --json",
		"links", "path host00000 host00004", "diff 6", "whatif leaf0:5", "groups", "partitions", "roce flows",
		"dump " + out + "/dump", "events", "events --node leaf1", "watch", "watch --state",
	}
	subject := []byte("fabric.default.")
	for name, c := range map[string]struct {
		at       func(block []byte) int
		commands []string
	}{
		"last event": {func(block []byte) int { return len(block) - 20 }, everyReader},
		"its length": {func(block []byte) int { return bytes.LastIndex(block, subject) - 21 }, everyReader[:1]},
		"last plan":  {func(block []byte) int { return bytes.LastIndex(block, []byte(`"basis"`)) }, everyReader[:4]},
	} {
		damaged, sound := t.TempDir(), t.TempDir()
		if err := os.CopyFS(damaged, os.DirFS(original)); err != nil {
			t.Fatal(err)
		}
		rewrite(must(filepath.Glob(damaged + "/log/jetstream/*/streams/*/msgs/1.blk"))[0], func(block []byte) []byte {
			block[c.at(block)] ^= 1
			return block
		})
		first := firstDamaged(t, "--data", damaged)
		exits(t, 0, "export", out+"/log", "--until", fmt.Sprint(first-1), "--data", damaged)
		exits(t, 0, "replay", out+"/log", "--data", sound)
		trouble := regexp.MustCompile(`,"log_trouble":"[^"]*"`)
		for _, command := range c.commands {
			want, _ := exits(t, 0, append(strings.Fields(command), "--data", sound)...)
			got, complaint := exits(t, 1, append(strings.Fields(command), "--data", damaged)...)
			named := strings.Contains(complaint, fmt.Sprint("event ", first, " "))
			if trouble.ReplaceAllString(got, "") != want || !named {
				t.Errorf("%s: %s answers\n%s%s\nand not\n%s", name, command, got, complaint, want)
			}
		}
		if page, _ := os.ReadFile(out + "/report"); len(c.commands) > 1 &&
			!bytes.Contains(page, fmt.Appendf(nil, "ends with event %d,", first-1)) {
			t.Errorf("%s: the report does not say where it ends", name)
		}
		if said, _ := exits(t, 1, "status", "--data", damaged); !strings.Contains(said, "the log is damaged") {
			t.Errorf("%s: status says %s", name, said)
		}
		exits(t, 0, "links", "--at", fmt.Sprint(first-1), "--data", damaged)
	}
}
