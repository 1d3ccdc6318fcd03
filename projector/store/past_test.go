package store

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/statetest"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var logStart = time.Date(2026, 5, 17, 3, 0, 0, 0, time.UTC)

// rewrites returns a log in which random LFTs are written again and again, an event a second.
func rewrites(t *testing.T, plans int, seed uint64) *stream.Log {
	return rewritesOf(t, plans, 20_000, seed)
}

func rewritesOf(t *testing.T, plans, entries int, seed uint64) *stream.Log {
	dir := embedded.Dir(t.TempDir())
	server := sure(embedded.Serve(dir, events.DefaultFabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	log := sure(stream.Create(t.Context(), server.Conn, events.DefaultFabric))
	writer, random, seq := sure(log.Writer(t.Context(), events.ByBridge)), rand.New(rand.NewPCG(seed, 0)), events.Seq(0)
	add := func(body events.Body) {
		seq = sure(writer.Append(t.Context(), logStart.Add(time.Duration(seq+1)*time.Second), seq, body))
	}
	topology := shapes.Shuffle(shapes.Tree2(1, 1, 1, 1), seed)
	add(topology.Observation())
	for range plans {
		ports := make([]events.Port, entries)
		for i := range ports {
			ports[i] = events.Port(random.Uint32())
		}
		runs := events.Runs{{First: 1, Ports: ports}}
		change := events.TableChange{Switch: sure(topology.Find("leaf0")).GUID, Wave: 1, Runs: runs}
		add(&events.Observation{})
		add(&events.Plan{Basis: seq, Waves: []events.Step{events.WriteLFTs}, Tables: []events.TableChange{change}})
		add(&events.Applied{Plan: seq, Wave: 1})
	}
	return log
}

func project(t *testing.T, folder string, log *stream.Log) *Projection {
	return sure(Open(t.Context(), folder, log, func(stream.Head) error { return nil }, slog.New(slog.DiscardHandler)))
}

func requirePast(t *testing.T, ctx context.Context, p *Projection, log *stream.Log) {
	t.Helper()
	want := projector.NewState()
	for event, err := range log.History(ctx, 0) {
		want.Apply(sure(event, err))
		for _, when := range []projector.When{{Seq: event.Seq}, {Time: event.Time.Add(time.Millisecond)}} {
			got := sure(p.At(ctx, when))
			diff := statetest.Diff(want, got)
			if diff != "" {
				t.Fatalf("the state at %+v (+) is not the fold of the log (-):\n%s", when, diff)
			}
		}
	}
}

func TestEveryPastStateIsTheFoldOfTheLog(t *testing.T) {
	log := rewrites(t, 22, 1)
	p := project(t, t.TempDir(), log)
	defer p.Close()
	requirePast(t, t.Context(), p, log)
	if sure(p.store.floor(checkpointKey, 60)) == nil {
		t.Error("no checkpoint was written, so none was tested")
	}
	if before := sure(p.At(t.Context(), projector.When{Time: logStart})); before.Seq != 0 {
		t.Errorf("before the log began there is event %d", before.Seq)
	}
}

func TestACacheThatDoesNotFitIsBuiltAgain(t *testing.T) {
	folder, log := t.TempDir(), rewrites(t, 1, 2)
	for name, spoil := range map[string]func(){
		"of another log": func() { project(t, folder, rewrites(t, 1, 3)).Close() },
		"ahead of it":    func() { project(t, folder, rewrites(t, 2, 2)).Close() },
		"unreadable": func() {
			project(t, folder, log).Close()
			for _, manifest := range sure(filepath.Glob(folder + "/MANIFEST*")) {
				os.Remove(manifest)
			}
		},
	} {
		spoil()
		t.Log(name)
		p := project(t, folder, log)
		requirePast(t, t.Context(), p, log)
		p.Close()
	}
}

// Steps back and forth share LFTs between kept states, and must change none of them.
func TestStatesAreRightInWhateverOrderTheyAreRead(t *testing.T) {
	log, random := rewritesOf(t, 40, 200, 4), rand.New(rand.NewPCG(4, 0))
	p := project(t, t.TempDir(), log)
	defer p.Close()
	var want []*projector.State
	state := projector.NewState()
	for event, err := range log.History(t.Context(), 0) {
		state.Apply(sure(event, err))
		want = append(want, sure(projector.Restore(sure(state.Snapshot()))))
	}
	at, forked := len(want)-1, false
	for range 200 {
		at = (at + len(want) + random.IntN(12) - 8) % len(want)
		got := sure(p.At(t.Context(), projector.When{Seq: want[at].Seq}))
		if diff := statetest.Diff(want[at], got); diff != "" {
			t.Fatalf("the state after event %d (+) is not the fold of the log (-):\n%s", want[at].Seq, diff)
		}
		for _, lft := range got.LFTs {
			clear(lft) // it is the caller's
		}
		forked = forked || len(p.recent.forks) > 0
	}
	if !forked {
		t.Error("no fork was made, so none was tested")
	}
}
