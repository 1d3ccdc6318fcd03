package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events/embedded"
)

func TestARoCEBridgeSpeaksTLSAndItsKeyCannotDamageTheLog(t *testing.T) {
	t.Parallel()
	dir := embedded.Dir(t.TempDir())
	data := "--data=" + string(dir)
	certificate, key := selfSigned(t)
	serving(t, data, "--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key)
	host := []string{
		"roce", "host", t.TempDir() + "/ports", "--name=h", "--address=10.0.0.1",
		"--data", t.TempDir(), "--nats", must(dir.URL()), "--creds", dir.KeyPath(embedded.Bridge),
	}
	if _, said := exits(t, 2, host...); !strings.Contains(said, "certificate") {
		t.Errorf("a bridge that does not know the certificate says %s", said)
	}
	bridge := started(t, exec.Command("fabricctl", append(host, "--tls-ca", certificate)...), "watching")

	conn := must(nats.Connect(must(dir.URL()), must(dir.Credentials(embedded.Bridge)), nats.RootCAs(certificate)))
	defer conn.Close()
	const kind = "observed.ethernet"
	for _, c := range []struct{ author, text string }{
		{"eth-h", "junk\n"},
		{"eth-a", ""},
		{"eth-b", sealed(1, "eth-b", kind, `{"hosts":7}`)},
		{"eth-c", sealed(9, "eth-c", kind, `{}`)},
		{"eth-d", sealed(1, "bridge", "observed.fabric", `{}`)},
		{"eth-e", sealedWith(`"part":1,"parts":2`, 1, "eth-e", kind, `{}`)},
		{"eth-f", sealedWith(`"prev":"00"`, 1, "eth-f", kind, `{}`)},
		{"eth-g", sealed(1, "eth-g", kind, `{"hosts":[{}],"switches":[{"links":[{}]},{}],"samples":[{}]}`)},
	} {
		must(must(jetstream.New(conn)).Publish(t.Context(), "fabric.default."+c.author+"."+kind, []byte(c.text)))
	}
	commands := []string{
		"sim cut spine0 --wait", "roce add job --flow h,10.0.0.2", "incidents", "export -",
	}
	for _, command := range commands {
		exits(t, 0, append(strings.Fields(command), data)...)
	}
	must(bridge.Await("delivered"))
	if said, _ := exits(t, 1, "check", data); !strings.Contains(said, "nothing is missing") {
		t.Errorf("check says %s", said)
	}
	if err := bridge.Stop(); err != nil {
		t.Error(err)
	}
}
