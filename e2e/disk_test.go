package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/store"
)

// smallDisk returns a folder on a file system of 32 MiB, which is mounted in a namespace of its own.
func smallDisk(t *testing.T) string {
	const script = `mount -t tmpfs -o size=32m none "$0" && echo "/proc/$$/root$0" && exec sleep 600`
	holder := must(rig.Start(exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c", script, t.TempDir())))
	t.Cleanup(holder.Kill)
	return strings.TrimSpace(must(holder.Await("/proc/"))[0])
}

// fill adds to a file until it has so many MiB more, or the disk is full.
func fill(t *testing.T, path string, mebibytes int) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer file.Close()
	if _, err := file.Write(make([]byte, mebibytes<<20)); err != nil && !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
}

func TestAFillingDisk(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	data, junk := disk+"/data", disk+"/junk"
	server := serving(t, "--data", data, "--listen", "127.0.0.1:0")
	fill(t, junk, 23)
	must(server.Await("the disk is filling"))

	// Repairs go on, although something takes all that the reserve lets go.
	fill(t, junk, 32)
	exits(t, 0, "sweep", "--data", data)
	must(server.Await("lives on its reserve"))
	exits(t, 0, "sim", "cut", "spine0", "--wait", "--data", data)
	for len(must(os.ReadDir(data+"/reserve"))) > 0 && !t.Failed() {
		fill(t, junk, 32)
		exits(t, 0, "sweep", "--data", data)
	}
	fill(t, junk, 32)
	_, said := exits(t, 2, "drain", "leaf0:6", "--force", "--data", data)
	if !strings.Contains(said, "nothing is recorded") {
		t.Errorf("drain says %s", said)
	}
	exits(t, 0, "sim", "storm", "leaf3:1", "--for", "50ms", "--data", data)
	must(server.Await("the log waits for room"))
	said, _ = exits(t, 0, "status", "--data", data)
	if !strings.Contains(said, "waiting for the log") || !strings.Contains(said, "disk is full") {
		t.Errorf("status says %s", said)
	}

	// A bridge in another process does not ask for room, so here a write of JetStream's fails.
	dir := embedded.Dir(data)
	conn := must(nats.Connect(must(dir.URL()), must(dir.Credentials(embedded.Bridge)), stream.AlwaysReconnect))
	defer conn.Close()
	log := must(stream.Open(t.Context(), conn, events.DefaultFabric))
	bridge := must(log.Writer(t.Context(), events.ByEthernet("host")))
	appended := make(chan error)
	go func() {
		var err error
		for err == nil && !strings.Contains(server.Output(), "no space left") {
			delivered := &events.Delivered{Host: netip.MustParseAddr("192.0.2.1")}
			_, err = bridge.Append(t.Context(), time.Now(), 0, delivered)
		}
		appended <- err
	}()
	must(server.Await("no space left"))

	os.Remove(junk)
	must(server.Await("starts again"))
	if err := <-appended; err != nil {
		t.Error(err)
	}
	exits(t, 0, "sim", "restore", "spine0", "--wait", "--data", data)
	must(server.Await("SUBNET UP"))
	exits(t, 0, "check", "--data", data)
	if err := server.Stop(); err != nil {
		t.Error(err)
	}
}

// A signal is a log that tells when it is first written to.
type signal chan struct{}

func (s signal) Write(line []byte) (int, error) {
	select {
	case s <- struct{}{}:
	default:
	}
	return len(line), nil
}

func TestTheCacheOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	ctx, disk, warned := t.Context(), smallDisk(t), make(signal, 1)
	dir := embedded.Dir(t.TempDir())
	server := must(embedded.Serve(dir, events.DefaultFabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
	defer server.Close()
	log := must(stream.Create(ctx, server.Conn, events.DefaultFabric))
	open := func() *store.Projection {
		logger := slog.New(slog.NewTextHandler(warned, nil))
		return must(store.Open(ctx, disk+"/cache", log, func(stream.Head) error { return nil }, logger))
	}
	cache, writer := open(), must(log.Writer(ctx, events.ByServer))
	running, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- cache.Run(running) }()

	fill(t, disk+"/junk", 32)
	noise := make([]byte, 400<<10)
	var last events.Seq
	for range 16 {
		rand.Read(noise)
		last = must(writer.Append(ctx, time.Now(), 0, &events.Claim{Host: fmt.Sprintf("%x", noise)}))
	}
	<-warned
	if state := must(cache.At(ctx, projector.When{})); state.Seq != last {
		t.Errorf("on a full disk the cache is at event %d of %d", state.Seq, last)
	}

	os.Remove(disk + "/junk")
	for len(must(filepath.Glob(disk+"/cache/*.sst"))) < 2 {
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	if err := errors.Join(<-ended, cache.Close()); err.Error() != context.Canceled.Error() {
		t.Fatal(err)
	}
	if err := open().Close(); err != nil {
		t.Error(err)
	}
}
