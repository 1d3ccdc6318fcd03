package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// BenchmarkStorm times the healing of a cut with and without 10,000 traps a second from one port, turn by turn so
// that both meet the same machine. The bridge and the router share a real log on disk. Run it with -benchtime 1x.
func BenchmarkStorm(b *testing.B) {
	for _, trap := range []events.TrapNumber{events.TrapLinkState, events.TrapLinkIntegrity} {
		b.Run(fmt.Sprint("trap", trap), func(b *testing.B) {
			s := newStormSite(b, trap)
			for _, cut := range []struct{ name, place string }{{"elsewhere", "leaf1:19"}, {"same-switch", "leaf2:19"}} {
				const turns = 21
				var quiet, stormy []time.Duration
				for range turns {
					quiet = append(quiet, s.heal(cut.place))
					s.during(func() { stormy = append(stormy, s.heal(cut.place)) })
				}
				slices.Sort(quiet)
				slices.Sort(stormy)
				b.ReportMetric(quiet[turns/2].Seconds()*1000, cut.name+"-quiet-ms")
				b.ReportMetric(stormy[turns/2].Seconds()/quiet[turns/2].Seconds(), cut.name+"-ratio")
			}
			s.during(s.endure)
		})
	}
}

type stormSite struct {
	*testing.B
	trap    events.TrapNumber
	devices *sim.Fabric
	log     *events.Log
	gauges  hwbridge.Gauges
	up      chan struct{}
}

func newStormSite(b *testing.B, trap events.TrapNumber) *stormSite {
	ctx, logger := b.Context(), slog.New(slog.DiscardHandler)
	server := must(embedded.Dir(b.TempDir()).Serve(events.DefaultFabric, "127.0.0.1:0", logger))
	s := &stormSite{B: b, trap: trap, devices: must(sim.New(shapes.Tree2(36, 18, 18, 1))), up: make(chan struct{}, 1)}
	s.log = must(events.Create(ctx, server.Conn, events.DefaultFabric))
	must(must(s.log.Writer(ctx, events.ByServer)).Append(ctx, time.Now(), 0, &events.Config{Source: events.FromSim, Engine: events.Auto}))
	bridge := hwbridge.New(hwbridge.Options{
		Transport: s.devices, Log: must(hwbridge.Attach(ctx, s.log, 0)), Now: time.Now, State: projector.NewState(), Logger: logger,
		Window: 4, Sweep: 10 * time.Second, Gauges: &s.gauges, OnUp: func(*projector.State) { s.up <- struct{}{} },
	})
	var parts sync.WaitGroup
	run := func(part func(context.Context) error) {
		parts.Go(func() {
			if err := part(ctx); ctx.Err() == nil {
				panic(err)
			}
		})
	}
	run(bridge.Run)
	run(func(ctx context.Context) error { return router.Serve(ctx, s.log, projector.NewState(), logger) })
	b.Cleanup(func() { parts.Wait(); server.Close() })
	<-s.up
	return s
}

// heal returns the time from a cut until the subnet is up, and restores the cable.
func (s *stormSite) heal(place string) time.Duration {
	time.Sleep(30 * time.Millisecond)
	cables, began := must(s.devices.Cables(place)), time.Now()
	s.devices.SetCut(cables, true)
	<-s.up
	took := time.Since(began)
	s.devices.SetCut(cables, false)
	<-s.up
	return took
}

func (s *stormSite) during(do func()) {
	ctx, stop := context.WithCancel(s.Context())
	var storm sync.WaitGroup
	storm.Go(func() { s.devices.Storm(ctx, must(s.devices.Ports("leaf2:1"))[0], s.trap, 10_000) })
	do()
	stop()
	storm.Wait()
}

// endure reports what a storm alone adds to the heap and the log.
func (s *stormSite) endure() {
	const span = 4 * time.Second
	sample := func() (heap, traps, logged float64) {
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools too
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc), float64(s.gauges.Traps.Load()), float64(must(s.log.Last(s.Context())))
	}
	heap, traps, logged := sample()
	time.Sleep(span)
	heapAfter, trapsAfter, loggedAfter := sample()
	s.ReportMetric((heapAfter-heap)/1024, "heap-growth-KiB")
	s.ReportMetric((trapsAfter-traps)/span.Seconds(), "traps/s")
	s.ReportMetric((loggedAfter-logged)/span.Seconds(), "events/s")
}
