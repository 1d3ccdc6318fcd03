package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events/embedded"
)

// sealed is a message as docs/log.md describes it, the first of its author.
func sealed(schema int, author, kind, data string) string {
	return sealedWith(`"time":"2026-05-17T03:12:00Z"`, schema, author, kind, data)
}

func sealedWith(fields string, schema int, author, kind, data string) string {
	content := fmt.Sprintf(`"schema":%d,"kind":%q,"author":%q,"cause":0,"prev":"",%s,"data":%s}`,
		schema, kind, author, fields, data)
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf(`{"sum":"%x",%s`, sum[:16], content)
}

func TestEventsInTheBridgesName(t *testing.T) {
	t.Parallel()
	dir := embedded.Dir(t.TempDir())
	where := []string{"--data", string(dir)}
	manager := serving(t, append(where, "--listen", "127.0.0.1:0")...)
	conn := must(nats.Connect(must(dir.URL()), must(dir.Credentials(embedded.IBBridge))))
	defer conn.Close()
	js := must(jetstream.New(conn))
	publish := func(kind, text string) { must(js.Publish(t.Context(), "fabric.default.bridge."+kind, []byte(text))) }
	heals := func(verb string) { exits(t, 0, append([]string{"sim", verb, "spine0", "--wait"}, where...)...) }

	stored := must(js.Stream(t.Context(), "fabric_default"))
	last := must(stored.GetLastMsgForSubject(t.Context(), "fabric.default.bridge.>"))
	publish(strings.TrimPrefix(last.Subject, "fabric.default.bridge."), string(last.Data))
	heals("cut")
	publish("observed.weather", sealed(1, "bridge", "observed.weather", `{}`))
	heals("restore")
	publish("observed.fabric", sealed(1, "bridge", "observed.fabric", `{"nodes":7}`))
	heals("cut")
	said, _ := exits(t, 1, append([]string{"check"}, where...)...)
	if !strings.Contains(said, "nothing is missing, but it has 3 malformed") {
		t.Errorf("check says %s", said)
	}

	// One that follows an event which the log lacks is damage, and the cache does not hide that from the next start.
	unchained := `"time":"2026-05-17T03:12:00Z","prev":"00"`
	publish("observed.weather", sealedWith(unchained, 1, "bridge", "observed.weather", `{}`))
	must(manager.Await("the log is damaged"))
	manager.Stop()
	_, said = exits(t, 1, append([]string{"serve", "--sim", "--listen", "127.0.0.1:0"}, where...)...)
	if !strings.Contains(said, "new --data") {
		t.Errorf("serve says %s", said)
	}
}

func TestMalformedEventsStopNothing(t *testing.T) {
	t.Parallel()
	stock := stockServer(t)
	where := []string{"--nats", stock.ClientURL(), "--data", t.TempDir()}
	run := func(status int, args ...string) string {
		t.Helper()
		said, _ := exits(t, status, append(args, where...)...)
		return said
	}
	manager := serving(t, where...)
	conn := must(nats.Connect(stock.ClientURL()))
	defer conn.Close()
	js := must(jetstream.New(conn))

	must(js.Publish(t.Context(), "fabric.default.a.observed.weather", []byte(sealed(1, "a", "observed.weather", "{}"))))
	must(manager.Await("unknown kind"))
	if said := run(0, "check"); !strings.Contains(said, "observed.weather") {
		t.Errorf("check says %s", said)
	}
	if _, err := js.Publish(t.Context(), "fabric.default.a.observed.weather", make([]byte, 2<<20)); err == nil {
		t.Error("the log took a message of 2 MiB")
	}
	malformed := map[string]string{
		"bridge.observed.fabric": "junk\n",
		"router.decided.plan":    "",
		"server.asked.drain":     sealed(1, "b", "asked.drain", "{}"),
		"c.observed.fabric":      sealed(1, "c", "observed.fabric", `{"nodes":7}`),
		"d.observed.weather":     sealed(1, "d", "observed.weather", `{`),
		"e.observed.fabric":      sealed(9, "e", "observed.fabric", `{}`),
		"f.observed.ethernet":    sealedWith(`"part":1,"parts":2`, 1, "f", "observed.ethernet", `{}`),
		"g.observed.ethernet":    sealedWith(`"part":3,"parts":3`, 1, "g", "observed.ethernet", `{}`),
		"h.observed.ethernet":    sealedWith(`"time":"9999-12-31T23:59:59-23:00"`, 1, "h", "observed.ethernet", `{}`),
		"a.observed.weather":     sealed(1, "a", "observed.weather", `{}`),
	}
	for subject, text := range malformed {
		must(js.Publish(t.Context(), "fabric.default."+subject, []byte(text)))
		must(manager.Await("malformed"))
	}
	run(0, "sim", "cut", "spine0", "--wait")

	// A new manager finds its authors' chains behind the junk.
	must(js.Publish(t.Context(), "fabric.default.bridge.observed.fabric", nil))
	must(manager.Await("malformed"))
	if err := manager.Stop(); err != nil {
		t.Fatal(err)
	}
	serving(t, where...)
	file := t.TempDir() + "/log"
	commands := [][]string{
		{"sim", "restore", "spine0", "--wait"}, {"rebalance", "--apply"}, {"events"}, {"incidents"}, {"export", file},
	}
	for _, command := range commands {
		run(0, command...)
	}
	copied := t.TempDir()
	exits(t, 0, "replay", file, "--data", copied)
	for _, source := range [][]string{where, {file}, {"--data", copied}} {
		var report struct {
			Whole     bool
			Malformed int
		}
		said, _ := exits(t, 1, append([]string{"check", "--json"}, source...)...)
		json.Unmarshal([]byte(said), &report)
		if !report.Whole || report.Malformed != len(malformed)+1 {
			t.Errorf("check says %s", said)
		}
	}
	if again, _ := exits(t, 0, "export", "-", "--data", copied); again != string(must(os.ReadFile(file))) {
		t.Error("the replayed log is another")
	}
}
