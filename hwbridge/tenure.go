package hwbridge

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// Lease is a manager's turn at a log that several share. Only the master writes to it.
type Lease interface {
	// Held says whether the manager that had the last turn is still alive and writing.
	Held() bool
	// Begin starts a turn, and returns the log's latest sequence. The first event fences off the turn before.
	// It waits for the log until ctx ends.
	Begin(ctx context.Context) (events.Seq, error)
	// End ends the turn, if one has begun.
	End()

	// Connected says whether a server of the log was in reach a moment ago.
	Connected() bool
	// LastHeard returns when the manager at a port last said, during a turn of ours, that it uses this log.
	LastHeard(port events.GUID) time.Time
}

func (b *Bridge) writesLog() bool { return (b.Lease == nil || b.tenured) && !b.logWait.behind }

// sharesLog says whether another manager uses our log, through servers that we reach too.
func (b *Bridge) sharesLog(other events.GUID) bool {
	return b.Lease != nil && b.Now().Sub(b.Lease.LastHeard(other)) < max(b.MasterTimeout/2, 4*pulse)
}

// keptOut says whether the log stays with another manager.
//
// SMInfo has chosen us, but it cannot choose between managers that are cut off from each other. Each then
// thinks itself master, and the log goes to the one that sees more of the fabric.
func (b *Bridge) keptOut() (bool, error) {
	logged := b.State.Topology
	outweighed := b.view.devices[logged.Origin.Node] == nil && len(b.view.devices) <= len(logged.Nodes)
	if b.Lease == nil || b.tenured || b.logWait.behind || !outweighed {
		return false, nil
	}
	var held bool
	err := b.attend(func() error {
		held = b.Lease.Held()
		return nil
	})
	if err != nil || !held {
		return false, err
	}
	b.Logger.Warn("a manager that cannot be reached from this port sees more of the fabric, and keeps the log")
	b.nextSweep = b.Now().Add(min(b.SweepInterval, 4*pulse))
	return true, nil
}

// joinLog waits until a new master can write to the log, and has all that it holds.
func (b *Bridge) joinLog() error {
	if b.writesLog() {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel() // if we give up, a late claim must not fence off the next master
	var last events.Seq
	err := b.attend(func() (err error) {
		last = events.Seq(b.logWait.stored.Load())
		if b.Lease != nil {
			last, err = b.Lease.Begin(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	b.logWait.behind = false
	err = b.catchUp(last)
	b.tenured = b.Lease != nil
	return err
}

func (b *Bridge) leaveLog() {
	if b.tenured {
		b.tenured, b.requests = false, nil
		b.Lease.End()
	}
}
