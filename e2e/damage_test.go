package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

// firstDamaged returns the event that check names.
func firstDamaged(t *testing.T, args ...string) events.Seq {
	t.Helper()
	var report struct{ Damage struct{ Seq events.Seq } }
	said, _ := exits(t, 1, append([]string{"check", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(said), &report); err != nil {
		t.Fatal(err)
	}
	return report.Damage.Seq
}

// So many large events fill one of JetStream's blocks and begin a second. Each has a mark by which its bytes are found.
const largeEvents = 10

func mark(seq events.Seq) []byte { return fmt.Appendf(nil, "mark %d.", seq) }

// servedLog returns a stopped server's directory, whose log has two blocks and ends with a healed cut.
func servedLog(t *testing.T, stop func(*rig.Process)) string {
	dir := embedded.Dir(t.TempDir())
	if err := dir.Compose(t.Context(), events.DefaultFabric, func(log *stream.Log) error {
		writer := must(log.Writer(t.Context(), "padding"))
		for seq := range events.Seq(largeEvents) {
			large := &events.Claim{Host: string(mark(seq+1)) + strings.Repeat("x", 850<<10)}
			must(writer.Append(t.Context(), time.Now(), 0, large))
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	server := serving(t, "--data", string(dir), "--listen", "127.0.0.1:0")
	exits(t, 0, "sim", "cut", "spine0", "--wait", "--data", string(dir))
	stop(server)
	return string(dir)
}

func rewrite(path string, change func([]byte) []byte) {
	if err := os.WriteFile(path, change(must(os.ReadFile(path))), 0o600); err != nil {
		panic(err)
	}
}

func flipAt(text []byte) func([]byte) []byte {
	return func(content []byte) []byte {
		content[bytes.LastIndex(content, text)] ^= 1
		return content
	}
}

func logFiles(dir string) map[string]string {
	files := map[string]string{}
	filepath.WalkDir(filepath.Join(dir, "log"), func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return nil
	})
	return files
}

func TestDamageToADataDirectory(t *testing.T) {
	t.Parallel()
	opening := []byte(`{"sum":"`)
	count := func(blocks ...string) (n events.Seq) {
		for _, block := range blocks {
			n += events.Seq(bytes.Count(must(os.ReadFile(block)), opening))
		}
		return n
	}
	// Each harms the blocks, and returns the first event that suffers.
	harms := map[string]func(blocks []string) events.Seq{
		"flipped bit": func(blocks []string) events.Seq {
			rewrite(blocks[0], flipAt(mark(2)))
			return 2
		},
		"flipped bit in the last event": func(blocks []string) events.Seq {
			defer rewrite(blocks[1], flipAt([]byte(`"data"`)))
			return count(blocks...)
		},
		"removed block": func(blocks []string) events.Seq {
			os.Remove(blocks[0])
			return 1
		},
		"removed last block": func(blocks []string) events.Seq {
			os.Remove(blocks[1])
			return count(blocks[0]) + 1
		},
		"cut-off tail": func(blocks []string) events.Seq {
			defer rewrite(blocks[1], func(content []byte) []byte { return content[:len(content)-10] })
			return count(blocks...)
		},
	}
	stops := map[string]func(*rig.Process){
		"clean": func(p *rig.Process) { p.Stop() }, "unclean": (*rig.Process).Kill,
	}
	for how, stop := range stops {
		original := servedLog(t, stop)
		exits(t, 0, "check", "--data", original)
		for name, harm := range harms {
			t.Run(name+", "+how+" stop", func(t *testing.T) {
				dir := t.TempDir()
				if err := os.CopyFS(dir, os.DirFS(original)); err != nil {
					t.Fatal(err)
				}
				want := harm(must(filepath.Glob(dir + "/log/jetstream/*/streams/*/msgs/*.blk")))
				before := logFiles(dir)
				if got := firstDamaged(t, "--data", dir); got != want {
					t.Errorf("check names event %d, not %d", got, want)
				}
				_, said := exits(t, 1, "serve", "--sim", "--listen", "127.0.0.1:0", "--data", dir)
				if !strings.Contains(said, fmt.Sprint("event ", want, " ")) || !strings.Contains(said, "new --data") {
					t.Errorf("serve says %s", said)
				}
				if how == "clean" {
					os.RemoveAll(dir + "/pebble")
				}
				readers := [][]string{{"status"}, {"events", "--after", fmt.Sprint(want)}}
				if want == 2 { // where reading is quick
					readers = append(readers, []string{"events"}, []string{"incidents"}, []string{"watch"},
						[]string{"dump", t.TempDir() + "/out"}, []string{"export", dir + "/out"})
				}
				for _, reader := range readers {
					exits(t, 1, append(reader, "--data", dir)...)
				}
				if name == "flipped bit in the last event" {
					saved := filepath.Join(t.TempDir(), "sound")
					exits(t, 0, "export", saved, "--until", fmt.Sprint(want-1), "--data", dir)
					checked, _ := exits(t, 0, "check", saved)
					if !strings.Contains(checked, fmt.Sprint("up to event ", want-1, ":")) {
						t.Errorf("of the part before the damage, check says %s", said)
					}
				}
				if !maps.Equal(before, logFiles(dir)) || len(must(filepath.Glob(dir+"/out*"))) > 0 {
					t.Error("files were changed or written")
				}
			})
		}
	}
}

func TestALogThatIsLostUnderItsServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := serving(t, "--data", dir, "--listen", "127.0.0.1:0")
	os.Remove(must(filepath.Glob(dir + "/log/jetstream/*/streams/*/msgs/1.blk"))[0])
	must(server.Await("export what the server still holds"))
	if said, _ := exits(t, 0, "status", "--data", dir); !strings.Contains(said, "the log is damaged") {
		t.Errorf("status says %s", said)
	}
	server.Kill()
	os.RemoveAll(dir + "/log")
	if first := firstDamaged(t, "--data", dir); first != 1 {
		t.Errorf("check names event %d", first)
	}
}

func TestALogThatIsLostFromAnotherServer(t *testing.T) {
	t.Parallel()
	dir, first := t.TempDir(), stockServer(t)
	manager := serving(t, "--nats", first.ClientURL(), "--data", dir)
	first.Shutdown()
	must(manager.Await("the log's server does not answer"))
	manager.Kill()
	empty := stockServer(t).ClientURL()
	for _, command := range [][]string{{"check"}, {"serve", "--sim"}, {"status"}} {
		_, said := exits(t, 1, append(command, "--nats", empty, "--data", dir)...)
		if !strings.Contains(said, "event 1 was once stored") {
			t.Errorf("%s says %s", command[0], said)
		}
	}
}

func TestDamageToAnExportedFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serving(t, "--data", dir, "--listen", "127.0.0.1:0")
	whole, _ := exits(t, 0, "export", "-", "--data", dir)
	lines := slices.Collect(strings.Lines(whole))
	last := events.Seq(len(lines) - 2)
	for name, c := range map[string]struct {
		text  string
		first events.Seq
	}{
		"flipped bit": {
			string(flipAt([]byte(`observed.fabric`))([]byte(strings.Join(lines[:3], "")))) +
				strings.Join(lines[3:], ""), 2,
		},
		"removed lines":       {strings.Join(slices.Concat(lines[:3], lines[5:]), ""), 3},
		"removed opening":     {strings.Join(lines[2:], ""), 1},
		"cut between lines":   {strings.Join(lines[:last], ""), last},
		"cut within an event": {strings.Join(lines[:last], "") + lines[last][:80], last},
	} {
		file, copied := filepath.Join(t.TempDir(), "log"), t.TempDir()
		os.WriteFile(file, []byte(c.text), 0o600)
		if got := firstDamaged(t, file); got != c.first {
			t.Errorf("%s: check names event %d, not %d", name, got, c.first)
		}
		exits(t, 1, "replay", file, "--data", copied)
		exits(t, 2, "status", "--data", copied)
	}
	os.WriteFile(dir+"/whole", []byte(whole), 0o600)
	exits(t, 0, "check", dir+"/whole")

	// The running server has this event in memory, and check looks at the disk.
	rewrite(must(filepath.Glob(dir + "/log/jetstream/*/streams/*/msgs/1.blk"))[0], flipAt([]byte("asked.config")))
	if got := firstDamaged(t, "--data", dir); got != 1 {
		t.Errorf("with a server, check names event %d", got)
	}
}
