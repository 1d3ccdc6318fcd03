package e2e

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// BenchmarkStorm times the healing of a cut with and without 10,000 traps a second from one port, turn by turn so
// that both meet the same machine. The bridge and the router share a real log on disk. Run it with -benchtime 1x.
func BenchmarkStorm(b *testing.B) {
	for _, trap := range []events.TrapNumber{events.TrapLinkState, events.TrapLinkIntegrity} {
		b.Run(fmt.Sprint("trap", trap), func(b *testing.B) {
			s := &stormSite{newLiveSite(b, shapes.Tree2(36, 18, 18, 1)), trap}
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
			s.during(s.measureAlone)
		})
	}
}

type stormSite struct {
	*liveSite
	trap events.TrapNumber
}

func (s *stormSite) during(do func()) {
	ctx, stop := context.WithCancel(s.Context())
	var storm sync.WaitGroup
	storm.Go(func() { s.devices.Port(must(s.devices.Ports("leaf2:1"))[0]).Storm(ctx, s.trap, 10_000) })
	do()
	stop()
	storm.Wait()
}

// measureAlone reports what a storm alone adds to the heap and the log.
func (s *stormSite) measureAlone() {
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
