package e2e

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router"
)

// A liveSite is the bridge and the router on the built-in fabric, by the real clock and with a real log on disk.
type liveSite struct {
	*testing.B
	devices *sim.Fabric
	log     *stream.Log
	gauges  hwbridge.Gauges
	up      chan struct{}
	stop    func() // the bridge and the router
}

func newLiveSite(b *testing.B, cabling *fabric.Topology, changes ...func(*hwbridge.Options)) *liveSite {
	ctx, cancel := context.WithCancel(b.Context())
	logger := slog.New(slog.DiscardHandler)
	dir := embedded.Dir(b.TempDir())
	server := must(embedded.Serve(dir, events.DefaultFabric, "127.0.0.1:0", logger))
	s := &liveSite{B: b, devices: must(sim.New(cabling)), up: make(chan struct{}, 1)}
	s.log = must(stream.Create(ctx, server.Conn, events.DefaultFabric))
	config := &events.Config{Source: events.FromSim, Engine: events.Auto}
	must(must(s.log.Writer(ctx, events.ByServer)).Append(ctx, time.Now(), 0, config))
	options := hwbridge.Options{
		Transport: s.devices.SMPort, Log: must(hwbridge.Attach(ctx, s.log, 0)), Now: time.Now,
		State: projector.NewState(), Logger: logger,
		Window: 4, SweepInterval: 10 * time.Second, Gauges: &s.gauges,
		OnUp: func(*projector.State) { s.up <- struct{}{} },
	}
	for _, change := range changes {
		change(&options)
	}
	bridge := hwbridge.New(options)
	var parts sync.WaitGroup
	run := func(part func(context.Context) error) {
		parts.Go(func() {
			if err := part(ctx); ctx.Err() == nil {
				panic(err)
			}
		})
	}
	run(bridge.Run)
	run(func(ctx context.Context) error { return router.Serve(ctx, s.log, projector.NewState(), 0, logger) })
	s.stop = func() { cancel(); parts.Wait() }
	b.Cleanup(func() { s.stop(); server.Close() })
	<-s.up
	return s
}

// heal returns the time from a cut until the subnet is up, and restores the cable.
func (s *liveSite) heal(place string) time.Duration {
	time.Sleep(30 * time.Millisecond)
	defer s.setCut(place, false)
	return s.setCut(place, true)
}

// setCut cuts or restores a cable, and returns the time until the subnet is up.
func (s *liveSite) setCut(place string, cut bool) time.Duration {
	cables, began := must(s.devices.Cables(place)), time.Now()
	s.devices.SetCut(cables, cut)
	<-s.up
	return time.Since(began)
}
