package e2e

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

// selfSigned writes a certificate for the loopback addresses that the tests use, and its key.
func selfSigned(t *testing.T) (certificate, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	loopback := []net.IP{net.IPv4(127, 0, 0, 1), rig.ClusterHost()}
	about := &x509.Certificate{IPAddresses: loopback, NotAfter: time.Now().Add(time.Hour)}
	write := func(kind string, content []byte) string {
		path := t.TempDir() + "/pem"
		os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600)
		return path
	}
	signed := must(x509.CreateCertificate(rand.Reader, about, about, public, private))
	return write("CERTIFICATE", signed), write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func TestRightsOnTheEmbeddedServer(t *testing.T) {
	t.Parallel()
	dir := embedded.Dir(t.TempDir())
	certificate, key := selfSigned(t)
	serving(t, "--data", string(dir), "--listen", "127.0.0.1:0", "--counters", "0",
		"--tls-cert", certificate, "--tls-key", key)
	exits(t, 0, "status", "--data", string(dir))
	checkRights(t, dir, must(dir.URL()), certificate)
}

func TestRightsOnAStockCluster(t *testing.T) {
	t.Parallel()
	dir := embedded.Dir(t.TempDir())
	certificate, key := selfSigned(t)
	exits(t, 0, "roce", "key", "gpu1", "--data", string(dir))
	settings, _ := exits(t, 0, "access", "--data", string(dir))
	settings += fmt.Sprintf("tls { cert_file: %q, key_file: %q }", certificate, key)
	signIn := must(dir.Credentials(embedded.Manager))
	cluster := must(rig.StartCluster(t.TempDir(), settings, signIn, nats.RootCAs(certificate)))
	defer cluster.Close()
	serving(t, "--data", string(dir), "--counters", "0", "--nats", cluster.URL(), "--tls-ca", certificate)
	must(cluster.Leader(events.DefaultFabric))
	checkRights(t, dir, cluster.URL(), certificate)
}

// checkRights has each role do its work from another machine, and sees that it can do no more.
func checkRights(t *testing.T, dir embedded.Dir, url, authority string) {
	elsewhere := []string{"--data", t.TempDir(), "--nats", url}
	as := func(role embedded.Role, status int, args ...string) (string, string) {
		t.Helper()
		key := dir.KeyPath(role)
		return exits(t, status, append(append(args, elsewhere...), "--tls-ca", authority, "--creds", key)...)
	}
	exits(t, 2, append(elsewhere, "status", "--tls-ca", authority)...)
	exits(t, 2, append(elsewhere, "status", "--creds", dir.KeyPath(embedded.Reader))...)
	as(embedded.Operator, 0, "sim", "cut", "spine0", "--wait")
	as(embedded.Reader, 0, "incidents")
	if _, said := as(embedded.Reader, 2, "sim", "restore", "spine0"); !strings.Contains(said, "may not") {
		t.Errorf("a reader's command ends with %s", said)
	}
	connect := func(role embedded.Role) *nats.Conn {
		quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
		conn := must(nats.Connect(url, must(dir.Credentials(role)), nats.RootCAs(authority), quiet))
		t.Cleanup(conn.Close)
		return conn
	}
	before, _ := as(embedded.Reader, 0, "export", "-")
	for _, role := range []embedded.Role{embedded.Reader, embedded.Operator} {
		tryForbidden(t, connect(role))
	}
	if after, _ := as(embedded.Reader, 0, "export", "-"); after != before {
		t.Errorf("the log was changed:\n%s", strings.TrimPrefix(after, before[:strings.LastIndex(before, `{"end"`)]))
	}
	log := must(stream.Open(t.Context(), connect(embedded.Bridge), events.DefaultFabric))
	asLeaf := must(log.Writer(t.Context(), events.ByEthernet("leaf1")))
	must(asLeaf.Append(t.Context(), time.Now(), 0, &events.Ethernet{}))
	asRouter := must(log.Writer(t.Context(), events.ByRouter))
	_, err := asRouter.Append(t.Context(), time.Now(), 0, &events.Ethernet{})
	if !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("a bridge that appends as the router gets %v", err)
	}
	checkHostKey(t, dir, append(elsewhere, "--tls-ca", authority))
	as(embedded.Operator, 0, "roce", "end", "job")
	as(embedded.Reader, 0, "check")
}

// checkHostKey has a host get its ports with its own key, which is good for no other host and no query.
func checkHostKey(t *testing.T, dir embedded.Dir, server []string) {
	exits(t, 0, "roce", "key", "gpu1", "--data", string(dir))
	with := func(key string, args ...string) []string { return append(append(args, "--creds", key), server...) }
	own, file := dir.HostKeys().Path("gpu1"), t.TempDir()+"/ports"
	_, said := exits(t, 2, with(own, "roce", "host", file, "--name=gpu2", "--address=10.0.0.2")...)
	if !strings.Contains(said, "may not speak") {
		t.Errorf("under another name it ends with %s", said)
	}
	exits(t, 2, with(own, "events")...)
	host := exec.Command("fabricctl", with(own, "roce", "host", file, "--name=gpu1", "--address=10.0.0.1")...)
	bridge := started(t, host, "watching")
	exits(t, 0, with(dir.KeyPath(embedded.Operator), "roce", "add", "job", "--flow", "gpu1,10.0.0.2")...)
	must(bridge.Await("delivered"))
}

// tryForbidden names each subject that would change the log: to publish on, for an answer, and for a consumer.
func tryForbidden(t *testing.T, conn *nats.Conn) {
	const fabric = events.DefaultFabric
	ctx, cancel := context.WithTimeout(t.Context(), rig.Timeout)
	defer cancel()
	js, stream := must(jetstream.New(conn)), fabric.Stream()
	pull := jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy}
	pulled := must(js.CreateConsumer(ctx, stream, pull)).CachedInfo().Name
	push := func(subject string) error {
		push := jetstream.ConsumerConfig{DeliverSubject: subject, AckPolicy: jetstream.AckNonePolicy}
		_, err := js.CreatePushConsumer(ctx, stream, push)
		return err
	}
	for _, subject := range []string{
		fabric.Subject(events.ByBridge, events.KindObservation), fabric.Subject("other", events.KindEthernet),
		"$JS.API.STREAM.PURGE." + stream, "$JS.API.STREAM.DELETE." + stream,
		"$JS.API.STREAM.UPDATE." + stream, "$JS.API.STREAM.MSG.DELETE." + stream,
	} {
		conn.PublishRequest(subject, conn.NewInbox(), fmt.Appendf(nil, `{"name":%q,"max_msgs":1,"seq":1}`, stream))
		conn.Flush()
		if conn.LastError() == nil || !strings.Contains(conn.LastError().Error(), subject) {
			t.Errorf("%s: %v", subject, conn.LastError())
		}
		permitted := []string{
			"$JS.API.STREAM.INFO." + stream, "$JS.API.CONSUMER.MSG.NEXT." + stream + "." + pulled,
			embedded.QuerySubject(fabric, "status"),
		}
		for _, allowed := range permitted {
			conn.PublishRequest(allowed, subject, []byte("{}"))
		}
		if push(subject) == nil {
			t.Errorf("a consumer delivers to %s", subject)
		}
	}
	push(embedded.CommandSubject(fabric, "rebalance"))

	// A consumer that delivers to an inbox is what `nats subscribe --stream` makes.
	inbox := must(conn.SubscribeSync(conn.NewInbox()))
	if err := push(inbox.Subject); err != nil {
		t.Fatal(err)
	}
	must(inbox.NextMsgWithContext(ctx))
}

func TestPasswordsNeverShow(t *testing.T) {
	t.Parallel()
	rude := must(net.Listen("tcp", "127.0.0.1:0"))
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			conn.Close()
		}
	}()
	own := rude.Addr().String() // as a name and the start of a password, which a parser may take for the server
	users := []string{
		"me:sesame", "sesame", "me:sesame%zz",
		own + ",sesame", own + "/sesame", own + "sesame#", "me:se@sesame", own + "sesame,",
	}
	for _, user := range users {
		for _, command := range [][]string{{"status"}, {"serve", "--sim"}} {
			url := fmt.Sprintf("nats://%s@%s", user, own)
			out, log := exits(t, 2, append(command, "--data", t.TempDir(), "--nats", url)...)
			if strings.Contains(out+log, "sesame") {
				t.Errorf("%s shows in %s", user, out+log)
			}
		}
	}
}
