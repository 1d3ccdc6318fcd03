package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

func sharedLog(t *testing.T, cluster *rig.Cluster) *stream.Log {
	conn := must(nats.Connect(cluster.URL(), stream.AlwaysReconnect))
	t.Cleanup(conn.Close)
	return must(stream.Create(t.Context(), conn, events.DefaultFabric)).Shared()
}

// numbered returns the nth event of a test. Some need several messages.
func numbered(n int) *events.Plan {
	plan := &events.Plan{Reason: fmt.Sprint(n)}
	if n%25 == 24 {
		plan.Notes = []string{strings.Repeat("a", 600<<10), strings.Repeat("b", 600<<10)}
	}
	return plan
}

func TestWriterAndFollowerOutliveTheLeader(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Timeout)
	defer cancel()
	cluster := must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	first, second := sharedLog(t, cluster), sharedLog(t, cluster)
	old := must(first.Writer(ctx, events.ByRouter))
	writer := must(second.Writer(ctx, events.ByRouter))
	if _, err := old.Append(ctx, time.Now(), 0, numbered(0)); !errors.Is(err, stream.ErrFenced) {
		t.Fatalf("the older writer got %v", err)
	}
	leader := must(cluster.Leader(events.DefaultFabric))

	const total = 100
	acknowledged := make(chan events.Seq, total)
	go func() {
		defer close(acknowledged)
		for n := range total {
			began := time.Now()
			seq, err := writer.Append(ctx, began, 0, numbered(n))
			acknowledged <- seq
			if err != nil {
				return
			}
			if took := time.Since(began); took > time.Second {
				t.Logf("event %d took %v", n, took)
			}
		}
	}()
	n := 0
	for event, err := range first.Follow(ctx, 2) {
		if err != nil {
			t.Fatal(err)
		}
		if seq := <-acknowledged; event.Seq != seq || event.Body.(*events.Plan).Reason != fmt.Sprint(n) {
			t.Fatalf("event %d was acknowledged as %d, and the follower has %d", n, seq, event.Seq)
		}
		n++
		if n == total/5 {
			leader.Kill()
		} else if n == total {
			break
		}
	}
	if err := leader.Start(); err != nil {
		t.Fatal(err)
	}
	must(cluster.Leader(events.DefaultFabric))
}
