package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

func TestMetricsFollowARepair(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server, err := rig.Start(exec.Command("fabricctl", "serve", "--sim", "--data", data, "--listen", "127.0.0.1:0",
		"--metrics", "127.0.0.1:0", "--log-level", "error"))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Kill()
	for _, line := range []string{"SUBNET UP", "url=http://"} { // in either order
		if strings.Contains(server.Output(), line) {
			continue
		}
		if _, err := server.Await(line); err != nil {
			t.Fatal(err)
		}
	}
	address := regexp.MustCompile(`url=http://(\S+)`).FindStringSubmatch(server.Output())
	metrics := "http://" + address[1] + "/metrics"
	requireLines(t, "http://"+address[1]+"/healthz", `\{"healthy":true,"role":"\w+"\}`)
	requireLines(t, metrics, "fabricctl_hosts 16", "fabricctl_cables 24", "fabricctl_repair_duration_seconds_count 0",
		`fabricctl_log_bytes [1-9].*`, `go_goroutines \d+`, `process_resident_memory_bytes .+`)

	for _, change := range [][]string{{"cut", "leaf0:5"}, {"restore", "leaf0:5"}, {"cut", "leaf1:5"}} {
		text, err := exec.Command("fabricctl", "sim", change[0], change[1], "--wait", "--data", data).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		requireLines(t, metrics, "fabricctl_converged 1")
	}
	requireLines(t, metrics, "fabricctl_cables 23", "fabricctl_repair_duration_seconds_count 2")

	other := filepath.Join(t.TempDir(), "data")
	text, _ := exec.Command("fabricctl", "serve", "--sim", "--data", other, "--listen", "127.0.0.1:0",
		"--metrics", address[1]).CombinedOutput()
	if _, err := os.Stat(other); err == nil || !strings.Contains(string(text), "address already in use") {
		t.Errorf("a busy address must be refused before anything is written: %s", text)
	}
	if err := server.Stop(); err != nil {
		t.Error(err)
	}
}

func requireLines(t *testing.T, url string, patterns ...string) {
	t.Helper()
	answer, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	for _, pattern := range patterns {
		if answer.StatusCode != http.StatusOK || !regexp.MustCompile("(?m)^"+pattern+"$").Match(text) {
			t.Fatalf("%s lacks %q: %s, %v\n%s", url, pattern, answer.Status, err, text)
		}
	}
}

func TestEveryLineOfTheSampleIsASetting(t *testing.T) {
	t.Parallel()
	sample, err := os.ReadFile("../cli/packaging/fabricctl.toml.example")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("fabricctl", "completion", "bash", "--config", "/dev/stdin")
	command.Stdin = strings.NewReader(regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(string(sample), "$1"))
	if text, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, text)
	}
}
