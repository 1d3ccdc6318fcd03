package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The files in testdata/released were written by release 26f49d4. Never regenerate them.
//
// NAME.tar.gz has a data directory without its keys, its export, and dumps of its last event and of event 12.
// NAME.txt has commands, each with that release's answer.
//
//	tree    partitions, names, cuts, a rebalance, a quarantine, a slow link, errors, a drain and RoCE flows
//	torus   LASH on 2 VLs with an LMC of 1, a cut and a drain; its server was killed
//	joined  in ibsim: two hosts in a multicast group, and a cut
func TestFilesOfTheLastReleaseOpenWhole(t *testing.T) {
	t.Parallel()
	for name, serveAgain := range map[string]func(*testing.T, string){
		"tree": serveTreeAgain, "torus": serveTorusAgain, "joined": serveJoinedAgain,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture, folder := "testdata/released/"+name, t.TempDir()
			must(exec.Command("tar", "-xzf", fixture+".tar.gz", "--no-same-owner", "-C", folder).Output())
			data, export, replayed := folder+"/data", folder+"/log.jsonl", folder+"/replayed"
			exits(t, 0, "check", export)
			exits(t, 0, "replay", export, "--data", replayed)
			for _, dir := range []string{data, replayed} {
				if again, _ := exits(t, 0, "export", "-", "--data", dir); again != string(must(os.ReadFile(export))) {
					t.Errorf("the export of %s is not the release's", dir)
				}
			}
			compareAnswers(t, fixture+".txt", "", data)
			compareDump(t, folder+"/want.*", "--data", replayed)

			// A server answers from the cache that the release left, unless it builds that again.
			serveAgain(t, folder)
			compareDump(t, folder+"/want.[lp]*", "--data", data) // a narrow simulated link is wide again
			compareDump(t, folder+"/early.*", "--data", data, "--at", "12")
			compareAnswers(t, fixture+".txt", "incidents", data)
			exits(t, 0, "check", "--data", data)
		})
	}
}

func serveTreeAgain(t *testing.T, folder string) {
	serving(t, "--data", folder+"/data", "--listen", "127.0.0.1:0", "--flaps", "3", "--flap-hold", "800000h",
		"--partitions", folder+"/tenants.conf", "--node-name-map", folder+"/names.map")
	for _, command := range []string{"links --drained", "partitions", "roce"} {
		compareAnswers(t, "testdata/released/tree.txt", command, folder+"/data")
	}
	if said, _ := exits(t, 0, "links", "--ailing", "--data", folder+"/data"); !strings.Contains(said, "quarantined") {
		t.Errorf("the quarantine is gone:\n%s", said)
	}
}

func serveTorusAgain(t *testing.T, folder string) {
	serving(t, "--data", folder+"/data", "--listen", "127.0.0.1:0", "--engine", "lash", "--lmc", "1")
	compareAnswers(t, "testdata/released/torus.txt", "links", folder+"/data")
}

// serveJoinedAgain needs no bridge to show that the server takes the log.
func serveJoinedAgain(t *testing.T, folder string) {
	command := exec.Command("fabricctl", "serve", "--no-bridge", "--data", folder+"/data", "--listen", "127.0.0.1:0")
	started(t, command, "started")
	compareAnswers(t, "testdata/released/joined.txt", "groups", folder+"/data")
}

// compareDump requires a dump to equal the files that match a pattern.
func compareDump(t *testing.T, pattern string, flags ...string) {
	t.Helper()
	got := t.TempDir() + "/got"
	exits(t, 0, append([]string{"dump", got}, flags...)...)
	for _, path := range must(filepath.Glob(pattern)) {
		if string(must(os.ReadFile(path))) != string(must(os.ReadFile(got+filepath.Ext(path)))) {
			t.Errorf("dump %v differs from %s", flags, filepath.Base(path))
		}
	}
}

// compareAnswers runs those of a file's commands that have a prefix. If it is not empty, the log may have grown.
func compareAnswers(t *testing.T, file, prefix, dir string) {
	t.Helper()
	for _, entry := range strings.Split("\n"+string(must(os.ReadFile(file))), "\n$ ")[1:] {
		command, old, _ := strings.Cut(entry, "\n")
		if !strings.HasPrefix(command, prefix) {
			continue
		}
		said, _ := exits(t, 0, append(strings.Fields(command), "--json", "--data", dir)...)
		var want, got any
		if json.Unmarshal([]byte(old), &want) != nil || json.Unmarshal([]byte(said), &got) != nil {
			t.Fatalf("%s answers %q", command, said)
		}
		if later, ok := got.([]any); ok && prefix == "incidents" {
			got = later[:min(len(later), len(want.([]any)))]
		}
		if rows, ok := got.([]any); ok && command == "hosts" { // the release listed only InfiniBand's
			got = slices.DeleteFunc(rows, func(row any) bool { return row.(map[string]any)["ethernet"] == true })
		}
		if fields, ok := want.(map[string]any); ok && prefix != "" {
			delete(fields, "seq")
			delete(fields, "time")
		}
		for _, difference := range lostFrom(want, got, "") {
			t.Errorf("%s: %s", command, difference)
		}
	}
}

// lostFrom lists the values of old JSON that the new lacks or has changed. The new may have more fields.
func lostFrom(old, now any, path string) (differences []string) {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range old {
			differences = append(differences, lostFrom(value, fields[name], path+"."+name)...)
		}
		return differences
	case []any:
		items, _ := now.([]any)
		if len(items) != len(old) {
			return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(old), len(items))}
		}
		for i := range old {
			differences = append(differences, lostFrom(old[i], items[i], fmt.Sprintf("%s[%d]", path, i))...)
		}
		return differences
	}
	if inUTC(old) != inUTC(now) {
		return []string{fmt.Sprintf("%s was %v, and is %v", path, old, now)}
	}
	return nil
}

// inUTC prints a JSON value, and a time without regard to this machine's zone.
func inUTC(value any) string {
	text := fmt.Sprint(value)
	if at, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return at.UTC().String()
	}
	return text
}
