package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const hidden = "\u009b\u202e\u007f\U000e0041"

func requireNoHidden(t *testing.T, what, text string) {
	t.Helper()
	if at := strings.IndexAny(text, hidden+"\x1b"); at >= 0 {
		t.Errorf("%s has %q", what, text[max(0, at-60):at+1])
	}
}

func TestHiddenCharactersNeverComeOutRaw(t *testing.T) {
	t.Parallel()
	folder, out := t.TempDir(), t.TempDir()
	data, topology := "--data="+folder+"/data", folder+"/fabric.topo"
	if err := rig.WriteTopology(topology, shapes.Tree2(2, 3, 2, 1)); err != nil {
		t.Fatal(err)
	}
	rewrite(topology, func(text []byte) []byte {
		return []byte(strings.NewReplacer(`"spine0"`, `"spine0 é`+hidden+`"`, `"host00001"`, `"host00001 `+hidden+`"`).
			Replace(string(text)))
	})
	server := serving(t, topology, data, "--listen", "127.0.0.1:0", "--log-format", "json")
	for _, command := range [][]string{
		{"drain", "spine1", "--why", hidden + "\x1b"}, {"sim", "cut", "spine0", "--wait"}, {"export", "-"}, {"events"},
		{"status"}, {"hosts"}, {"links"}, {"switches", "--at", "6"}, {"incidents", "--all"}, {"history", "spine1"},
		{"diff", "6"}, {"why", "7"}, {"report", "--all", "-o", out + "/report"}, {"dump", out + "/dump", "--lend", out},
	} {
		for _, form := range []string{"--json=false", "--json"} {
			if form == "--json" && (command[0] == "drain" || command[0] == "sim") {
				continue
			}
			results, complaints := exits(t, 0, append(command, data, form)...)
			requireNoHidden(t, fmt.Sprint(command, form), results+complaints)
		}
	}
	_, complaint := exits(t, 2, "check", hidden)
	requireNoHidden(t, "an error", complaint)
	requireNoHidden(t, "the server's output", server.Output())
	for _, path := range must(filepath.Glob(out + "/*")) {
		requireNoHidden(t, filepath.Base(path), string(must(os.ReadFile(path))))
	}
	export, _ := exits(t, 0, "export", "-", data)
	if !strings.Contains(export, `spine0 é\u009b\u202e\u007f\udb40\udc41`) || strings.Contains(export, `"stored"`) {
		t.Error("the log does not hold the description, escaped")
	}
}

// Release 26f49d4 stored such characters raw, and so may any other writer.
func TestAnEventWithRawCharactersKeepsItsSum(t *testing.T) {
	t.Parallel()
	message := sealed(1, "a", "observed.weather", `{"text":"é`+hidden+`\u202e`+"\x9b"+`"}`)
	old := fmt.Sprintf(`{"format":"fabricctl log","version":1,"fabric":"default"}
{"seq":1,%s
{"end":{"seq":1,"sum":%s},"fabric":"default"}
`, message[1:], message[7:41])
	folder := t.TempDir()
	exportAgain := func(name, text string) string {
		os.WriteFile(folder+"/log", []byte(text), 0o600)
		exits(t, 0, "replay", folder+"/log", "--data", folder+"/"+name)
		again, _ := exits(t, 0, "export", "-", "--data", folder+"/"+name)
		return again
	}
	escaped := exportAgain("first", old)
	requireNoHidden(t, "the export", escaped)
	if exportAgain("second", escaped) != escaped || !strings.Contains(escaped, message[1:42]) {
		t.Errorf("the event has changed:\n%s", escaped)
	}
	for _, change := range [][2]string{{`\u009b`, `\u009c`}, {`"stored":"ey`, `"stored":"ez`}} {
		os.WriteFile(folder+"/log", []byte(strings.Replace(escaped, change[0], change[1], 1)), 0o600)
		if first := firstDamaged(t, folder+"/log"); first != 1 {
			t.Errorf("with %s, check names event %d", change[1], first)
		}
	}
}
