package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

// sealed is a message as docs/log.md describes it, the first of its author.
func sealed(schema int, author, kind, data string) string {
	return sealedWith(`"time":"2026-05-17T03:12:00Z"`, schema, author, kind, data)
}

func sealedWith(fields string, schema int, author, kind, data string) string {
	content := fmt.Sprintf(`"schema":%d,"kind":%q,"author":%q,"cause":0,"prev":"",%s,"data":%s}`, schema, kind, author, fields, data)
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf(`{"sum":"%x",%s`, sum[:16], content)
}

func TestMalformedEventsStopNothing(t *testing.T) {
	t.Parallel()
	stock := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, MaxPayload: 8 << 20}))
	stock.Start()
	defer stock.Shutdown()
	stock.ReadyForConnections(rig.Patience)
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
	for _, command := range [][]string{{"sim", "restore", "spine0", "--wait"}, {"rebalance", "--apply"}, {"events"}, {"incidents"}, {"export", file}} {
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
		if json.Unmarshal([]byte(said), &report); !report.Whole || report.Malformed != len(malformed)+1 {
			t.Errorf("check says %s", said)
		}
	}
	if again, _ := exits(t, 0, "export", "-", "--data", copied); again != string(must(os.ReadFile(file))) {
		t.Error("the replayed log is another")
	}
}
