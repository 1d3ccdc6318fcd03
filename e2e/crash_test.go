package e2e

import (
	"flag"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var kills = flag.Int("kills", 4, "how often TestKillsLoseNothing kills a running manager")

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	o := newOrdeal(t, shapes.Tree3(4, 3))
	midPlan, midStart := 0, 0
	for round := 0; ; round++ {
		if o.random.IntN(4) == 0 { // and sometimes also while it starts
			starting := o.launch("host00000", o.serveArgs("--umad")...)
			must(starting.Await("attached as client"))
			time.Sleep(time.Duration(o.random.Int64N(int64(150 * time.Millisecond))))
			o.check(o.ibsim.Crash(starting))
			midStart++
		}
		o.server = o.launch("host00000", o.serveArgs("--umad", "--sweep", "1s")...)
		must(o.server.Await("SUBNET UP"))
		log, hangUp := o.ownLog()
		stop := o.witness(log)
		last := must(log.Last(t.Context()))
		o.await(o.reached(last))
		o.await(o.truthful)
		if round == *kills {
			stop()
			o.requireKept(log)
			o.run("check")
			t.Logf("%d kills of a running manager, %d of them in the middle of a plan, and %d more during a start", round, midPlan, midStart)
			return
		}
		o.stirAndCrash()
		stop()
		hangUp()
		if o.state.Plan.Live {
			midPlan++
		}
	}
}

// stirAndCrash kills the manager a moment after a change, or after one of the events that follow from it.
func (o *ordeal) stirAndCrash() {
	due, left := make(chan struct{}), o.random.IntN(5)
	o.mu.Lock()
	o.heard = func(events.Event) {
		left--
		if left == 0 {
			close(due)
		}
	}
	patience := time.Duration(min(left, 1)) * time.Second // a change may bring fewer events
	o.mu.Unlock()
	o.stir()
	select {
	case <-due:
	case <-time.After(patience):
	}
	time.Sleep(time.Duration(o.random.Int64N(int64(2 * time.Millisecond))))
	o.check(o.ibsim.Crash(o.server))
}
