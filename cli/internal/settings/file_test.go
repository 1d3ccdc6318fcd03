package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

func load(t *testing.T, text string) (*File, error) {
	var flags struct {
		Engine string        `enum:"auto,updn" default:"auto"`
		Sweep  time.Duration `default:"1s"`
		Window int
		Peers  []string
		Prefix string
	}
	path := filepath.Join(t.TempDir(), "site.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, kong.Must(&flags).Model.Node)
}

func TestAFileFromWindowsReadsTheSame(t *testing.T) {
	file, err := load(t, "\ufeffENGINE\u00a0= 'UpDn'\r\n\r\npeers = [\r\n\"a\", # first\r\n\"b\"]")
	if err != nil {
		t.Fatal(err)
	}
	if engine, peers := file.Value("engine"), file.Value("peers"); engine != "updn" || peers != "a,b" {
		t.Errorf("got %q and %q", engine, peers)
	}
}

func TestANumberReachesItsFlagAsItWasWritten(t *testing.T) {
	for _, number := range []string{"0xfe80000000000001", "0x20010db800000001", "0x10", "12"} {
		file, err := load(t, "# a = b\nprefix = "+number+" # c")
		if err != nil || file.Value("prefix") != number {
			t.Errorf("%s is read as %v: %v", number, file, err)
		}
	}
}

func TestARefusalNamesTheLine(t *testing.T) {
	for line, cause := range map[string]string{
		"window = 2":       "already",
		"serve.window = 2": `the nearest is "window"`,
		"[[serve]]":        "no sections",
		"sweep = {a = 1}":  "a setting reads like",
		"sweep = 1s":       "not TOML",
	} {
		_, err := load(t, "window = 1\n\n"+line+"\n")
		if err == nil || !strings.Contains(err.Error(), "site.toml:3: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func FuzzEveryRefusalNamesTheFile(f *testing.F) {
	f.Add("window = 0x10\nsweep = \"1s\"")
	for _, seed := range []string{"peers = [[", "a.b = {c = 1}", "[[a]]", "lmc 0", `"" = """`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := load(t, text); err != nil && !strings.Contains(err.Error(), "site.toml") {
			t.Error(err)
		}
	})
}
