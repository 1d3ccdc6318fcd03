package e2e

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// withLog lends a stopped site's log, with every right.
func withLog(s *site, use func(*stream.Log, jetstream.Stream)) {
	own := must(embedded.Serve(embedded.Dir(s.path("data")), events.DefaultFabric, "127.0.0.1:0",
		slog.New(slog.DiscardHandler)))
	defer own.Close()
	use(must(stream.Open(s.Context(), own.Conn, events.DefaultFabric)),
		must(must(jetstream.New(own.Conn)).Stream(s.Context(), events.DefaultFabric.Stream())))
}

func TestACheckpointOfAnotherVersionIsNeverTakenForTheState(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(4, 2, 2, 1))
	last, file := s.cutAndRestore("leaf1:3"), s.path("one.log")
	s.server.Stop()
	s.run("export", file, "--until", fmt.Sprint(last))
	archival := archivalOf(file, last)
	archival.Snapshot = func() ([]byte, error) {
		type formerState struct {
			Seq     events.Seq
			Renamed string
		}
		var out bytes.Buffer
		err := gob.NewEncoder(&out).Encode(struct {
			Version int
			State   formerState
		}{projector.SnapshotVersion - 1, formerState{last, "drains"}})
		return must(zstd.NewWriter(nil)).EncodeAll(out.Bytes(), nil), err
	}
	withLog(s, func(log *stream.Log, _ jetstream.Stream) { must(archival.Run(t.Context(), log)) })
	s.check(os.RemoveAll(s.path("data/pebble")))
	s.check(os.Rename(file, s.path("away")))
	s.refuses(1, "another version", "status")

	s.check(os.Rename(s.path("away"), file))
	s.run("archive", s.path("two.log"), "--until", fmt.Sprint(last+2))
	s.check(os.Remove(file))
	s.check(os.Remove(s.path("two.log")))
	s.restart() // from the later checkpoint
	s.cutAndRestore("leaf1:3")
}

func TestAnArchivalTakesOnlyItsExportAndDropsNoOther(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(4, 2, 2, 1))
	first, second := s.cutAndRestore("leaf1:3"), s.cutAndRestore("leaf2:3")
	s.server.Stop()
	short, long, padded := s.path("short.log"), s.path("long.log"), s.path("padded.log")
	s.run("export", short, "--until", fmt.Sprint(first))
	s.run("export", long, "--until", fmt.Sprint(second))
	s.run("export", padded, "--until", fmt.Sprint(first))
	s.check(os.Truncate(padded, 1<<40))
	want := s.run("export", "-", "--until", fmt.Sprint(second))
	withLog(s, func(log *stream.Log, stored jetstream.Stream) {
		for _, wrong := range []string{padded, long} {
			_, err := archivalOf(wrong, first).Run(t.Context(), log)
			if err == nil || !strings.Contains(err.Error(), "is not an export") {
				t.Errorf("%s: %v", wrong, err)
			}
		}
		earlier := archivalOf(long, second)
		func() { // it is noted, and its purge comes late
			defer func() { _ = recover().(crashingKeeper) }()
			must(earlier.Run(t.Context(), log.KeptBy(crashingKeeper{new(3)})))
		}()
		later := archivalOf(short, first)
		later.Snapshot = func() ([]byte, error) {
			return []byte{0}, stored.Purge(t.Context(), jetstream.WithPurgeSequence(uint64(second+1)))
		}
		if _, err := later.Run(t.Context(), log); err == nil {
			t.Error("the note of an archive was replaced after its events had left")
		}
	})
	if s.run("export", "-", "--until", fmt.Sprint(second)) != want {
		t.Error("events are lost")
	}
}

func TestOnlyItsOwnerArchivesAStoppedLog(t *testing.T) {
	t.Parallel()
	dir := embedded.Dir(t.TempDir())
	foreign := "/" // which is root's
	if os.Geteuid() == 0 {
		foreign = t.TempDir()
		succeed(t, os.Chown(foreign, 1, 1))
	}
	succeed(t, os.Symlink(foreign, dir.Path("log")))
	_, err := embedded.Archive(t.Context(), dir, archivalOf(dir.Path("one.log"), 1))
	if err == nil || !strings.Contains(err.Error(), "belongs to user") {
		t.Errorf("it ends with %v", err)
	}
}

func TestAnArchiveChangesNoAnswer(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(4, 2, 2, 1))
	s.cutAndRestore("leaf1:3")
	s.server.Stop()
	stopped := time.Now()
	s.run("archive", s.path("one.log"), "--until", "now")
	s.check(os.Remove(s.path("one.log")))
	s.server = started(t, exec.Command("fabricctl", s.serveArgs("--sim", "--http", "127.0.0.1:0")...), "SUBNET UP")
	all := result[[]history.Incident](s, "incidents", "--all")
	if restart := all[len(all)-1]; restart.Earliest.IsZero() || restart.Earliest.After(stopped) {
		t.Errorf("the fabric was not watched from %v on, but the restart says from %v", stopped, restart.Earliest)
	}
	answer := newHTTPReader(s, s.server).send("GET", "/api/v1/timeline")
	defer answer.Body.Close()
	if answer.StatusCode != 200 {
		t.Errorf("the cache has every event, but the timeline gets %s", answer.Status)
	}
}
