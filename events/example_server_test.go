package events_test

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

// serveOneRepair stands in for a manager that moved one route, and failed to move another.
func serveOneRepair() (url, keyFile string, stop func()) {
	ctx, dir := context.Background(), embedded.Dir(ok(os.MkdirTemp("", "example-")))
	server := ok(embedded.Serve(dir, events.DefaultFabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
	writer := ok(ok(stream.Create(ctx, server.Conn, events.DefaultFabric)).Writer(ctx, events.ByBridge))
	waves := []events.Step{events.WriteLFTs}
	failed := events.Exception{PortID: events.PortID{Node: 0xa1}, Blocks: []events.LFTBlock{1}}
	for _, body := range []events.Body{
		&events.Observation{Tables: []events.TableChange{{Switch: 0xa1, Runs: events.Runs{}.Add(7, 1)}}},
		&events.Plan{Basis: 1, Reason: "a link went down", Waves: waves, Tables: []events.TableChange{
			{Switch: 0xa1, Wave: 1, Runs: events.Runs{}.Add(7, 2).Add(70, 2)},
		}},
		&events.Applied{Plan: 2, Wave: 1, Exceptions: []events.Exception{failed}},
	} {
		ok(writer.Append(ctx, time.Now(), 0, body))
	}
	return server.URL(), dir.KeyPath(embedded.Reader), func() {
		server.Close()
		os.RemoveAll(string(dir))
	}
}
