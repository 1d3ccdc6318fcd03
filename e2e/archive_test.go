package e2e

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// answers returns what a site says of its past up to an event.
func (s *site) answers(last events.Seq) string {
	until := fmt.Sprint(last)
	return s.run("export", "-", "--until", until) + s.run("events", "--until", until) +
		s.run("incidents", "--all", "--json", "--until", until) + s.run("why", until) +
		s.run("incidents", "--hosts", "host00000", "--until", until) + s.run("diff", "7", until)
}

// cutAndRestore returns the log's last event afterwards.
func (s *site) cutAndRestore(place string) events.Seq {
	s.run("sim", "cut", place, "--wait")
	s.run("sim", "restore", place, "--wait")
	return result[struct{ Seq events.Seq }](s, "status").Seq
}

func (s *site) restart() { s.serve(exec.Command("fabricctl", s.serveArgs("--sim")...)) }

func (s *site) refuses(status int, text string, args ...string) {
	s.Helper()
	got, _, said := s.try(args...)
	if got != status || !strings.Contains(said, text) {
		s.Errorf("%q ended with %d, and not with %d and %q: %s", args, got, status, text, said)
	}
}

func TestArchivesAndTheLogAreOneHistory(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(4, 2, 2, 1))
	first, second, third := s.cutAndRestore("leaf1:3"), s.cutAndRestore("spine0"), s.cutAndRestore("leaf2:4")
	want := s.answers(third)
	same := func(when string) {
		t.Helper()
		if s.answers(third) != want {
			t.Fatalf("%s the answers differ", when)
		}
		s.run("check")
	}
	one, two, three := s.path("one.log"), s.path("two.log"), s.path("three.log")
	s.run("archive", one, "--until", fmt.Sprint(first-1)) // within an incident
	same("after an archive")
	s.refuses(2, "exists", "archive", one, "--until", fmt.Sprint(second))
	s.refuses(2, "archived already", "archive", two, "--until", "3")
	s.refuses(2, "is the archive", "export", one)
	s.refuses(2, "an archive of a log", "report", "--out", one)
	s.run("archive", two, "--until", "now") // so that the stream has no event of the running writers
	s.cutAndRestore("leaf3:3")
	same("after a second archive")
	s.server.Kill()
	same("after a kill")
	s.run("archive", three, "--until", "now")
	s.check(os.RemoveAll(s.path("data/pebble")))
	same("with no server and no cache")
	s.restart()
	last := s.cutAndRestore("leaf0:3")
	same("with the cache built again")

	rest := s.run("export", "-", "--since", fmt.Sprint(result[events.Archive](s, "archive", three).Last+1))
	joined := slices.Concat(must(os.ReadFile(one)), must(os.ReadFile(two)), must(os.ReadFile(three)), []byte(rest))
	s.check(os.WriteFile(s.path("joined"), joined, 0o600))
	copied := &site{TB: t, folder: t.TempDir()}
	copied.refuses(2, "earlier exports first", "replay", two)
	copied.run("replay", s.path("joined"))
	if copied.answers(last) != s.answers(last) {
		t.Error("the files, replayed end to end, give other answers")
	}
	if own := result[events.Archive](copied, "archive", copied.path("own"), "--until", "9"); own.First != 1 {
		t.Errorf("a replayed log relies on the original's archives: %+v", own)
	}

	s.server.Stop()
	s.check(os.Rename(two, s.path("moved.log")))
	s.run("incidents", "--hosts", "host00000") // from the cache
	s.refuses(1, two, "check")
	s.refuses(1, two, "export", "-")
	s.check(os.RemoveAll(s.path("data/pebble")))
	s.run("status")
	s.restart()
	s.cutAndRestore("leaf1:4")
	s.refuses(0, two, "incidents")
	s.refuses(1, two, "incidents", fmt.Sprint(second))
	s.refuses(1, two, "path", "leaf0", "leaf1", "--at", fmt.Sprint(second))
	s.run("archive", s.path("moved.log"))
	s.server.Stop()
	s.restart()
	same("with the archive found again")

	rewrite(one, flipAt([]byte("observed.traps")))
	s.refuses(1, one, "check")
	s.server.Stop()
	s.check(os.RemoveAll(s.path("data/pebble")))
	s.restart()
	s.cutAndRestore("leaf1:3")
}

func archivalOf(file string, last events.Seq) stream.Archival {
	snapshot := projector.NewState().Snapshot
	return stream.Archival{File: file, Last: last, Snapshot: snapshot, Progress: func(events.Event) {}}
}

// A crashingKeeper ends an archival just before one of its appends, or just after.
type crashingKeeper struct{ steps *int }

func (k crashingKeeper) step() {
	if *k.steps--; *k.steps < 0 {
		panic(k)
	}
}

func (k crashingKeeper) MakeRoom(int) error { k.step(); return nil }
func (k crashingKeeper) Stored(stream.Head) { k.step() }

func TestAnArchivalThatEndsAtAnyStepLosesNothing(t *testing.T) {
	t.Parallel()
	dir := embedded.Dir(servedLog(t, func(p *rig.Process) { p.Stop() }))
	const last = largeEvents + 3 // so that a whole block goes, and a part of the next
	until := fmt.Sprint(last)
	want, _ := exits(t, 0, "export", "-", "--data", string(dir))
	want = want[:strings.LastIndex(want, `{"end":`)]
	const purgeBegun = 4 // the steps before it are the two sides of two appends
	for steps := range purgeBegun + 1 {
		s := &site{TB: t, folder: t.TempDir()}
		data, file := embedded.Dir(s.path("data")), s.path("archive.log")
		s.check(os.CopyFS(string(data), os.DirFS(string(dir))))
		s.run("export", file, "--until", until)
		own := must(embedded.Serve(data, events.DefaultFabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
		log := must(stream.Open(t.Context(), own.Conn, events.DefaultFabric))
		func() {
			defer func() { _ = recover().(crashingKeeper) }()
			must(archivalOf(file, last).Run(t.Context(), log.KeptBy(crashingKeeper{new(min(steps, purgeBegun-1))})))
		}()
		own.Close()
		if steps == purgeBegun { // JetStream removes whole blocks first
			s.check(os.Remove(must(filepath.Glob(data.Path("log/jetstream/*/streams/*/msgs/1.blk")))[0]))
		}
		if !strings.HasPrefix(s.run("export", "-"), want) {
			t.Errorf("after %d steps events are lost", steps)
		}
		s.run("archive", file, "--until", until)
		if !strings.HasPrefix(s.run("export", "-"), want) || !strings.Contains(s.run("check"), file) {
			t.Errorf("after %d steps and a second try events are lost, or were not archived", steps)
		}
	}
}

var archiveKills = flag.Int("archive-kills", 2, "how often to kill an archival")

func TestKillsDuringArchivalsLoseNothing(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(4, 2, 2, 1))
	took := 100 * time.Millisecond
	for round := range *archiveKills {
		last := s.cutAndRestore("spine1")
		until, file := fmt.Sprint(last), s.path(fmt.Sprint(round, ".log"))
		want := s.run("export", "-", "--until", until)
		if round%2 == 1 {
			s.server.Stop()
		}
		command := exec.Command("fabricctl", "archive", file, "--until", until, "--data", s.path("data"))
		archival := must(rig.Start(command))
		time.Sleep(rand.N(2 * took))
		s.server.Kill()
		archival.Kill()
		s.restart()
		began := time.Now()
		s.run("archive", file, "--until", until)
		took = time.Since(began)
		if s.run("export", "-", "--until", until) != want {
			t.Fatalf("in round %d events were lost", round)
		}
	}
	s.run("check")
}

func TestAnArchiveOfALogOnAnotherServer(t *testing.T) {
	t.Parallel()
	s, url := &site{TB: t, folder: t.TempDir()}, stockServer(t).ClientURL()
	serve := func() { s.server = serving(t, "--nats", url, "--data", s.path("data")) }
	serve()
	s.run("archive", s.path("one.log"), "--until", "now", "--nats", url)
	s.run("sim", "cut", "spine0", "--wait", "--nats", url)
	s.server.Stop()
	s.run("archive", s.path("two.log"), "--until", "now", "--nats", url)
	conn := must(nats.Connect(url))
	defer conn.Close()
	var seq events.Seq
	for event, err := range must(events.Open(t.Context(), conn, events.DefaultFabric)).History(t.Context(), 0) {
		if seq++; must(event, err).Seq != seq {
			t.Fatalf("a new reader gets event %d in the place of %d", event.Seq, seq)
		}
	}
	s.check(errors.Join(os.Remove(s.path("one.log")), os.Remove(s.path("two.log")), os.RemoveAll(s.path("data"))))
	serve() // as a new standby on a machine without the files
	s.run("sim", "cut", "leaf1:6", "--wait", "--nats", url)
}

func TestADirectoryOfTheLastReleaseCanBeArchived(t *testing.T) {
	t.Parallel()
	s := &site{TB: t, folder: t.TempDir()}
	s.check(exec.Command("tar", "-xzf", "testdata/released/tree.tar.gz", "-C", s.folder).Run())
	want := s.run("incidents", "--all", "--json")
	s.run("archive", s.path("old.log"), "--until", "now")
	s.check(os.RemoveAll(s.path("data/pebble")))
	if s.run("incidents", "--all", "--json") != want || !strings.Contains(s.run("check"), "old.log") {
		t.Error("the history reads otherwise, or was not archived")
	}
}
