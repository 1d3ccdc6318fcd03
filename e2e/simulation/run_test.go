package simulation

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A sharedLog is a world's log and router for a bridge with goroutines.
type sharedLog struct {
	mu    sync.Mutex
	w     *world
	stall atomic.Int64 // for so long the next read keeps the loop busy, as folding a large plan does
}

func (l *sharedLog) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.w.now = at
	return l.w.Append(at, cause, body)
}

func (l *sharedLog) Next(wait time.Duration) (events.Event, bool, error) {
	time.Sleep(time.Duration(l.stall.Swap(0)))
	l.mu.Lock()
	event, came, err := l.w.manager.Next(0)
	l.mu.Unlock()
	if !came {
		time.Sleep(wait)
	}
	return event, came, err
}

func TestHostsNeverWaitForTheLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, shapes.Tree2(3, 2, 2, 1), events.Auto, 1)
		w.devices.SetClock(nil)
		w.devices.SetConditions(func(c *sim.Conditions) { c.AfterSet = nil })
		log, gauges := &sharedLog{w: w}, new(hwbridge.Gauges)
		bridge := hwbridge.New(hwbridge.Options{
			Transport: w.devices.SMPort, Log: log, Now: time.Now, State: projector.NewState(), Gauges: gauges,
			Logger: slog.New(slog.DiscardHandler), Window: 4, SweepInterval: sweep, OnUp: func(*projector.State) {},
		})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { _ = bridge.Run(ctx) }) // an early end shows as a missing answer
		defer running.Wait()
		defer cancel()
		time.Sleep(time.Second)

		s := &story{t: t, w: w}
		from, to := s.node("host00001"), s.node("host00004")
		ask := func(query mad.MAD, within time.Duration) {
			t.Helper()
			w.devices.Port(from).Ask(query)
			time.Sleep(within)
			answer := w.devices.Port(from).NextAnswer()
			if answer == nil || answer.Status() != mad.OK {
				t.Fatalf("attribute %#x has no good answer within %v: %v", query.Attribute(), within, answer)
			}
		}
		ask(membershipRequest(w, mad.Set, from, someGroup(1), events.FullMember), 100*time.Millisecond)

		log.stall.Store(int64(500 * time.Millisecond))
		time.Sleep(100 * time.Millisecond)
		ask(pathRequest(w, from, to), time.Millisecond)
		time.Sleep(time.Second)

		w.devices.Node(s.node("leaf1").Node).SetFault(sim.Unresponsive)
		_, _ = log.Append(time.Now(), 0, &events.Sweep{})
		time.Sleep(50 * time.Millisecond)
		ask(pathRequest(w, from, to), time.Millisecond)
		ask(membershipRequest(w, mad.Set, from, someGroup(2), events.FullMember), 100*time.Millisecond)
		lost := gauges.Lost.Load()
		time.Sleep(time.Second)
		if gauges.Lost.Load() == lost {
			t.Error("the bridge was not waiting for an SMP")
		}
	})
}
