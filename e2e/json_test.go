package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// testdata/released/fields.txt has a scenario's commands, each with the JSON fields that release 26f49d4 printed.
// The server is in another zone than the commands, whose answers must also be the same without it.
func TestCommandsKeepTheirJSONFieldsOnlineAndOffline(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	inZone := func(zone, line string) *exec.Cmd {
		command := exec.Command("fabricctl", strings.Fields(strings.ReplaceAll(line, "OUT", out))...)
		command.Env = append(os.Environ(), "TZ="+zone, "FABRICCTL_DATA="+out+"/data")
		return command
	}
	run := func(line string) string {
		command, complaint := inZone("Asia/Kolkata", line), new(strings.Builder)
		command.Stderr = complaint
		said, err := command.Output()
		if err != nil {
			t.Errorf("%s: %v\n%s", line, err, complaint)
		}
		if strings.HasPrefix(line, "report") {
			said = append(said, must(os.ReadFile(out+"/report.html"))...)
		}
		return string(said)
	}
	const serve = "serve --sim --listen 127.0.0.1:0 --counters 0 --flaps 2"
	server := started(t, inZone("America/Denver", serve), "SUBNET UP")
	var queries []string
	for _, entry := range strings.Split("\n"+string(must(os.ReadFile("testdata/released/fields.txt"))), "\n$ ")[1:] {
		line, fields, _ := strings.Cut(entry, "\n")
		printed := jsonFields(run(line + " --json"))
		for field := range strings.FieldsSeq(fields) {
			if !printed[field] {
				t.Errorf("%s no longer prints %s", line, field)
			}
		}
		if slices.Contains(readers, strings.Fields(line)[0]) {
			queries = append(queries, line+" --json")
		}
	}
	online := map[string]string{}
	for _, query := range queries {
		online[query] = run(query)
	}
	server.Stop()
	for _, query := range queries {
		if offline := run(query); offline != online[query] {
			t.Errorf("%s answers online\n%s\nand offline\n%s", query, online[query], offline)
		}
	}
}

var readers = strings.Fields("switches hosts links partitions groups incidents history path why diff whatif report")

// jsonFields returns the path of every value in some JSON texts, such as .status.seq or [].name.
func jsonFields(texts string) map[string]bool {
	fields := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		fields[path] = true
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				walk(path+"."+name, inner)
			}
		case []any:
			for _, item := range value {
				walk(path+"[]", item)
			}
		}
	}
	decoder := json.NewDecoder(strings.NewReader(texts))
	for {
		var value any
		if decoder.Decode(&value) != nil {
			return fields
		}
		walk("", value)
	}
}
