package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestRoomsImportOnlyWhatTheyMay(t *testing.T) {
	const module = "github.com/fabricctl/fabricctl/"
	may := map[string][]string{
		"events":    {"events"},
		"projector": {"events", "projector"},
		"router":    {"events", "projector", "router"},
		"hwbridge":  {"events", "projector", "hwbridge"},
	}
	alone := map[string]string{"github.com/cockroachdb/pebble": "projector/store", "github.com/nats-io/nats-server": "events/embedded"}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		name := strings.TrimPrefix(words[0], module)
		room, _, _ := strings.Cut(name, "/")
		for _, path := range words[1:] {
			inside, ours := strings.CutPrefix(path, module)
			if other, _, _ := strings.Cut(inside, "/"); ours && may[room] != nil && !slices.Contains(may[room], other) {
				t.Errorf("%s imports %s", name, inside)
			}
			for library, owner := range alone {
				if strings.HasPrefix(path, library) && name != owner {
					t.Errorf("%s imports %s, which is for %s alone", name, path, owner)
				}
			}
		}
	}
}
