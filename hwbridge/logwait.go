package hwbridge

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// standbyLogTimeout is how long a manager that is not master waits for the log, and so does not watch the master.
const standbyLogTimeout = 2 * time.Second

// logWait is how the log has been answering the bridge.
type logWait struct {
	delayed    time.Time     // since when the log has kept us waiting
	troubled   time.Time     // since when Options.Trouble has had something to say
	unreadable bool          // and we have said so
	stored     atomic.Uint64 // the latest event that we appended

	behind    bool       // we gave up a wait, and append nothing until the state has what came of it
	abandoned chan error // the outcome of that call, while it is under way
}

// failingFor says whether the log has taken no events for so long.
func (w *logWait) failingFor(d time.Duration, now time.Time) bool {
	long := func(since time.Time) bool { return !since.IsZero() && now.Sub(since) >= d }
	return long(w.delayed) || long(w.troubled)
}

// unfit says whether the log has been failing for longer than a change of its leader takes.
func (b *Bridge) unfit() bool { return b.logWait.failingFor(b.MasterTimeout/2, b.Now()) }

// lacksLog says whether this manager could make no repairs if it became master now.
func (b *Bridge) lacksLog() bool {
	return b.logWait.behind || !b.logWait.troubled.IsZero() || b.Lease != nil && !b.Lease.Connected()
}

func (b *Bridge) logTrouble() error {
	if b.LogError == nil {
		return nil
	}
	return b.LogError()
}

// mindLog notices when the log fails, and when it works again.
func (b *Bridge) mindLog() {
	w := &b.logWait
	trouble := b.logTrouble()
	if trouble == nil {
		w.troubled = time.Time{}
	} else if w.troubled.IsZero() {
		w.troubled = b.Now()
	}
	if stream.Unreadable(trouble) && !w.unreadable {
		w.unreadable = true
		b.Logger.Error(trouble.Error())
	}
	if !w.behind || b.rules() { // a master waits in joinLog
		return
	}
	select {
	case <-w.abandoned:
		b.forgetAbandoned()
	default:
	}
	if w.abandoned == nil && b.State.Seq >= events.Seq(w.stored.Load()) {
		w.behind, w.delayed, b.stale = false, time.Time{}, true // the log is told what it has missed
	}
}

// forgetAbandoned follows the end of such a call. If it began a turn at the log, that is no longer ours to take.
func (b *Bridge) forgetAbandoned() {
	b.logWait.abandoned = nil
	if b.Lease != nil && !b.tenured {
		b.Lease.End()
	}
}

// attend does something that needs the log, and answers hosts and other managers for as long as that takes. If we
// are not master, it may end with errDeposed while work goes on.
func (b *Bridge) attend(work func() error) error {
	if !b.running {
		return work()
	}
	if earlier := b.logWait.abandoned; earlier != nil {
		if err := b.awaitLog(earlier); err != nil {
			return err
		}
		b.forgetAbandoned()
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	if err := b.awaitLog(done); err != nil {
		b.logWait.abandoned = done
		return err
	}
	b.logWait.delayed = time.Time{}
	return <-done
}

// awaitLog returns when a call has ended, and leaves its outcome in the channel.
func (b *Bridge) awaitLog(done chan error) error {
	const prompt = 50 * time.Millisecond
	for pause := prompt; ; pause = planWait {
		select {
		case outcome := <-done:
			done <- outcome
			return nil
		case <-time.After(pause):
		}
		if err := b.meanwhile(); err != nil {
			return err
		}
	}
}

// meanwhile answers the port while the log keeps us waiting. It returns errDeposed when the wait must be given up.
func (b *Bridge) meanwhile() error {
	w := &b.logWait
	if w.delayed.IsZero() {
		w.delayed = b.Now()
	}
	err := b.exchange.listen(0)
	if err == nil {
		b.updateSA()
		err = b.mindManagers()
	}
	if errors.Is(err, errDeposed) {
		b.exchange.drop()
	} else if err != nil {
		return err
	}
	if b.rules() || b.Observe || b.Now().Sub(w.delayed) < standbyLogTimeout {
		return nil
	}
	w.behind, b.stale = true, b.stale || b.rival == nil
	return errDeposed
}
