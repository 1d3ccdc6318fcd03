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

func FuzzEveryRefusalNamesTheFile(f *testing.F) {
	for _, seed := range []string{"window = 0x10\nsweep = \"1s\"", "peers = [[", "a.b = {c = 1}", "[[a]]", "lmc 0", `"" = """`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := load(t, text); err != nil && !strings.Contains(err.Error(), "site.toml") {
			t.Error(err)
		}
	})
}
