package e2e

import (
	"flag"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

var kills = flag.Int("kills", 4, "how often TestKillsLoseNothing kills a running manager")

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	s := newIbsimSite(t, enduranceTree())
	midPlan, midStart, startTime := 0, 0, 150*time.Millisecond
	for round := 0; ; round++ {
		if s.random.IntN(4) == 0 { // and sometimes also while it starts
			starting := s.launch("host00000", s.serveArgs("--umad")...)
			must(starting.Await("attached as client"))
			time.Sleep(time.Duration(s.random.Int64N(int64(startTime))))
			s.check(s.ibsim.Crash(starting))
			midStart++
		}
		s.server = s.launch("host00000", s.serveArgs("--umad", "--sweep", "1s")...)
		must(s.server.Await("attached as client"))
		began := time.Now()
		must(s.server.Await("SUBNET UP"))
		startTime = time.Since(began)
		log, disconnect := s.ownLog()
		stop := s.follow(log)
		last := must(log.Last(t.Context()))
		s.await(s.reached(last))
		s.await(s.spotChecked)
		if round == *kills {
			s.await(s.verified)
			stop()
			s.requireKept(log)
			s.run("check")
			t.Logf("%d kills of a running manager, %d of them in the middle of a plan, and %d more during a start",
				round, midPlan, midStart)
			return
		}
		s.changeAndCrash()
		stop()
		disconnect()
		if s.state.Plan.Live {
			midPlan++
		}
		if round%20 == 19 {
			t.Logf("%d kills", round+1)
		}
	}
}

// changeAndCrash kills the manager a moment after a change, or after one of the events that follow from it.
func (s *ibsimSite) changeAndCrash() {
	due, left := make(chan struct{}), s.random.IntN(5)
	s.mu.Lock()
	s.onEvent = func(events.Event) {
		left--
		if left == 0 {
			close(due)
		}
	}
	timeout := time.Duration(min(left, 1)) * time.Second // a change may bring fewer events
	s.mu.Unlock()
	s.changeAnything()
	select {
	case <-due:
	case <-time.After(timeout):
	}
	time.Sleep(time.Duration(s.random.Int64N(int64(2 * time.Millisecond))))
	s.check(s.ibsim.Crash(s.server))
}
