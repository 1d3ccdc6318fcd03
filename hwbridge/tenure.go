package hwbridge

import "github.com/fabricctl/fabricctl/events"

// Tenure is a manager's turn at a log that several share. Only the master writes to it.
type Tenure interface {
	// Held says whether the manager that had the last turn is still alive and writing.
	Held() bool
	// Begin starts a turn, and returns the log's latest sequence. The first event fences off the turn before.
	Begin() (events.Seq, error)
	End()
}

func (b *Bridge) writesLog() bool { return b.Tenure == nil || b.tenured }

// joinLog begins our turn at the log, and says whether it did.
//
// SMInfo has chosen us, but it cannot choose between managers that are cut off from each other. Each then
// thinks itself master, and the log goes to the one that sees more of the fabric.
func (b *Bridge) joinLog() (joined bool, err error) {
	if b.writesLog() {
		return true, nil
	}
	logged := b.State.Topology
	outweighed := b.view.devices[logged.Origin.Node] == nil && len(b.view.devices) <= len(logged.Nodes)
	var last events.Seq
	err = b.attend(func() (err error) {
		if joined = !outweighed || !b.Tenure.Held(); joined {
			last, err = b.Tenure.Begin()
		}
		return err
	})
	if err != nil {
		return false, err
	}
	if !joined {
		b.Logger.Warn("a manager that cannot be reached from this port sees more of the fabric, and keeps the log")
		b.nextSweep = b.Now().Add(min(b.Sweep, 4*pulse))
		return false, nil
	}
	err = b.catchUp(last)
	b.tenured = true
	return err == nil, err
}

func (b *Bridge) leaveLog() {
	if b.tenured {
		b.tenured, b.requests = false, nil
		b.Tenure.End()
	}
}
