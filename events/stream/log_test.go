package stream_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

var noon = time.Date(2026, 5, 17, 12, 0, 0, 0, time.UTC)

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func emptyServer(t *testing.T) *nats.Conn {
	dir := embedded.Dir(t.TempDir())
	server := ok(embedded.Serve(dir, events.DefaultFabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	return server.Conn
}

func emptyLog(t *testing.T) (*stream.Log, *nats.Conn) {
	conn := emptyServer(t)
	return ok(stream.Create(t.Context(), conn, events.DefaultFabric)), conn
}

func history(t *testing.T, log *stream.Log, after events.Seq) (all []events.Event, err error) {
	for event, err := range log.History(t.Context(), after) {
		if err != nil {
			return all, err
		}
		all = append(all, event)
	}
	return all, nil
}

// largePlan does not compress, so it needs several messages.
func largePlan() *events.Plan {
	random, plan := rand.New(rand.NewPCG(1, 1)), &events.Plan{Reason: "large", Waves: []events.Step{events.WriteLFTs}}
	for guid := range events.GUID(30) {
		ports := make([]events.Port, 40_000)
		for i := range ports {
			ports[i] = events.Port(random.Uint32())
		}
		runs := events.Runs{{First: 1, Ports: ports}}
		plan.Tables = append(plan.Tables, events.TableChange{Switch: guid, Wave: 1, Runs: runs})
	}
	return plan
}

func TestALargeEventIsReadWholeFromAnywhereInIt(t *testing.T) {
	log, conn := emptyLog(t)
	writer, plan := ok(log.Writer(t.Context(), events.ByRouter)), largePlan()
	last := ok(writer.Append(t.Context(), noon, 7, plan))
	if last < 3 {
		t.Fatalf("the plan took %d messages", last)
	}
	for after := range last {
		read := ok(history(t, log, after))
		if len(read) != 1 {
			t.Fatalf("after %d there are %d events", after, len(read))
		}
		got := read[0]
		if got.Seq != last || got.Cause != 7 || !got.Time.Equal(noon) || !reflect.DeepEqual(got.Body, plan) {
			t.Errorf("after %d the plan did not come back as it was", after)
		}
		stored := ok(ok(jetstream.New(conn)).Stream(t.Context(), events.DefaultFabric.Stream()))
		part := ok(stored.GetMsg(t.Context(), uint64(after+1)))
		if !json.Valid(part.Data) || part.Subject != "fabric.default.router.decided.plan" {
			t.Errorf("message %d on %s is not JSON that stands alone", after+1, part.Subject)
		}
	}
}

func TestAStaleWriterIsFencedOffAndStoresNothing(t *testing.T) {
	log, _ := emptyLog(t)
	stale, fresh := ok(log.Writer(t.Context(), events.ByRouter)), ok(log.Writer(t.Context(), events.ByRouter))
	other := ok(log.Writer(t.Context(), events.ByServer))
	ok(fresh.Append(t.Context(), noon, 0, &events.Plan{}))
	ok(other.Append(t.Context(), noon, 0, &events.Rebalance{}))
	for _, plan := range []*events.Plan{{}, largePlan()} {
		if _, err := stale.Append(t.Context(), noon, 0, plan); !errors.Is(err, stream.ErrFenced) {
			t.Errorf("the stale writer got %v", err)
		}
	}
	if seq := ok(fresh.Append(t.Context(), noon, 0, &events.Plan{})); seq != 3 {
		t.Errorf("the next event is %d", seq)
	}
}

func TestAHeadRevealsALostTail(t *testing.T) {
	log, _ := emptyLog(t)
	ok(ok(log.Writer(t.Context(), events.ByServer)).Append(t.Context(), noon, 0, &events.Rebalance{}))
	sum := ok(history(t, log, 0))[0].Sum
	for head, whole := range map[stream.Head]bool{
		{}: true, {Seq: 1, Sum: sum}: true, {Seq: 1, Sum: "other"}: false, {Seq: 2, Sum: sum}: false,
	} {
		if err := log.Holds(t.Context(), head); errors.As(err, new(*events.Damage)) == whole {
			t.Errorf("%v: %v", head, err)
		}
	}
}

// exported returns the lines of a log of four events by two authors.
func exported(t *testing.T) []string {
	log, _ := emptyLog(t)
	for i, author := range []events.Author{events.ByServer, events.ByBridge, events.ByServer, events.ByServer} {
		writer := ok(log.Writer(t.Context(), author))
		ok(writer.Append(t.Context(), noon, 0, &events.Rebalance{User: fmt.Sprint("user", i)}))
	}
	var file bytes.Buffer
	ok(log.Export(t.Context(), &file))
	return slices.Collect(strings.Lines(file.String()))
}

func replay(t *testing.T, text string) (string, error) {
	dir := embedded.Dir(t.TempDir())
	if err := dir.Replay(t.Context(), "log", strings.NewReader(text), func(events.Event) {}); err != nil {
		return "", err
	}
	stored := ok(embedded.OpenFiles(dir, events.DefaultFabric))
	defer stored.Close()
	var again strings.Builder
	_, err := stream.OpenFiles(events.DefaultFabric, stored).Export(t.Context(), &again)
	return again.String(), err
}

func TestAnExportReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := strings.Join(exported(t), "")
	for name, text := range map[string]string{
		"clean":        clean,
		"from Windows": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"captured":     "$ fabricctl export -\n\n" + strings.ReplaceAll(clean, "\n", "\n\n") + "$ ",
	} {
		if again, err := replay(t, text); err != nil || again != clean {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDamageToAnExportIsNamed(t *testing.T) {
	lines := exported(t)
	whole := strings.Join(lines, "")
	without := func(i int) string { return strings.Join(slices.Delete(slices.Clone(lines), i, i+1), "") }
	renumbered := strings.ReplaceAll(without(3), `"seq":4`, `"seq":3`)
	for text, want := range map[string]string{
		strings.Replace(whole, "user1", "user9", 1): "log:3: the log is damaged: event 2 does not match",
		without(2):                  "log:3: the log is damaged: event 2 is missing",
		renumbered:                  "event 3 does not follow",
		strings.Join(lines[:4], ""): "cut short",
		without(4):                  "the closing line says otherwise",
		strings.Replace(whole, `"version":1`, `"version":4`, 1): "upgrade",
		whole + whole: "more behind the closing line",
		"":            "not a log",
	} {
		if _, err := replay(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
}
